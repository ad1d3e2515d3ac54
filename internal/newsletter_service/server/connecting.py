# SPDX-License-Identifier: MIT
"""Opens the database, with failures that name the setting to look at."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import asyncpg

from newsletter_service.core.database import Connection, Database, open_database, settings_lacking
from newsletter_service.core.errors import SetupError
from newsletter_service.core.settings import DatabaseSettings
from newsletter_service.schema import migrations, releases


@asynccontextmanager
async def connect(
    settings: DatabaseSettings, size: int, planner: dict[str, str] | None = None
) -> AsyncIterator[Database]:
    async with AsyncExitStack() as stack:
        try:
            db = await stack.enter_async_context(
                open_database(
                    settings.database_url,
                    size,
                    planner=planner,
                    behind_pooler=settings.database_pgbouncer,
                )
            )
        except (OSError, asyncpg.PostgresError) as error:
            why = str(error) or type(error).__name__
            if "unsupported startup parameter" in why:
                why += "; behind PgBouncer, set DATABASE_PGBOUNCER=true"
            raise SetupError(f"DATABASE_URL: cannot connect to Postgres: {why}") from None
        except ValueError:  # Its text may quote the password.
            raise SetupError("DATABASE_URL: is not a Postgres URL") from None
        if planner and settings.database_pgbouncer:
            async with db.connection() as conn:
                if lacking := await settings_lacking(conn):
                    raise SetupError(
                        f"DATABASE_PGBOUNCER: its connect_query must run: {'; '.join(lacking)}"
                    )
        try:
            yield db
        except asyncpg.PostgresError as error:
            raise SetupError(f"Postgres refused: {describe_refusal(error)}") from None


def describe_refusal(error: asyncpg.PostgresError) -> str:
    """Only the text of an error about rights or names is sure to quote no row."""
    harmless = isinstance(error, asyncpg.SyntaxOrAccessError)
    return str(error.args[0]) if harmless else type(error).__name__


async def require_current_schema(db: Database, settings: DatabaseSettings) -> None:
    async with db.connection() as conn:
        if not await missing_migrations(conn):
            return
        if not settings.schema_bootstrap:
            raise SetupError(
                "SCHEMA_BOOTSTRAP is false and the schema is outdated: run `newsletter migrate`"
            )
        await upgrade(conn, settings)


async def missing_migrations(conn: Connection) -> list[migrations.Migration]:
    if later := await migrations.from_a_later_release(conn):
        raise SetupError(
            f"a later release has migrated this database ({later[-1]}): "
            "run that release, or restore a backup from before the upgrade"
        )
    return await migrations.pending(conn)


async def upgrade(conn: Connection, settings: DatabaseSettings) -> list[migrations.Migration]:
    if await releases.another_is_running(conn, behind_pooler=settings.database_pgbouncer):
        raise SetupError(
            "another release is running on this database: stop all of its replicas, then upgrade"
        )
    async with connect(settings, size=1) as db, db.connection() as builder:
        if not settings.database_pgbouncer:  # A pooler would hand the setting to other clients.
            await builder.execute("SET statement_timeout = 0")
        return await migrations.apply(conn, builder)
