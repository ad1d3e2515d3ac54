# SPDX-License-Identifier: MIT
"""Finds the migrations that a database lacks, and applies them.

A migration is a file `NNNN_name.sql` in this folder, and runs as one transaction. Slow work on a
big table goes in further steps, each of which begins with a `-- step:` line:

    ALTER TABLE mailing.contacts ADD COLUMN domain text;

    -- step: batches of 10000 over mailing.contacts.id
    UPDATE mailing.contacts SET domain = split_part(email, '@', 2) WHERE id BETWEEN $1 AND $2;

    -- step: index
    CREATE INDEX CONCURRENTLY contacts_by_domain ON mailing.contacts (domain);

    -- step: transaction
    ALTER TABLE mailing.contacts ALTER domain SET NOT NULL;

`batches` is one statement, run in a transaction for each range of an integer column that leads an
index. $1 and $2 are the range's first and last value. `index` is one statement, without IF NOT
EXISTS, run outside any transaction. Each step and each batch is recorded as it commits, so an
interrupted upgrade resumes where it stopped, and no SQL needs to be idempotent.

Replicas that start together take turns, a step or a batch at a time.
"""

import asyncio
from dataclasses import dataclass, replace
from importlib.resources import files
from textwrap import dedent
from typing import Any, TypeAlias

import asyncpg

from newsletter_service.schema import turns
from newsletter_service.schema.steps import Batches, Index, Step, Transaction, split

_Connection: TypeAlias = "asyncpg.Connection[Any]"

# Replaces the pool's command timeout, which asyncpg cannot turn off for one statement.
_LONGEST_STEP_SECONDS = 24 * 3600
_BEFORE_ANY_KEY = -(2**63) + 1

_BOOKKEEPING = """\
CREATE SCHEMA IF NOT EXISTS mailing;
CREATE TABLE IF NOT EXISTS mailing.migrations (
    name       text PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);
-- How far an unfinished migration has come.
CREATE TABLE IF NOT EXISTS mailing.migration_progress (
    name       text PRIMARY KEY,
    steps_done integer NOT NULL,
    last_key   bigint NOT NULL
);
"""


@dataclass(frozen=True)
class Migration:
    name: str
    steps: list[Step]
    steps_done: int = 0
    last_key: int = _BEFORE_ANY_KEY
    """The highest key that the current step's batches have covered."""


def known() -> list[Migration]:
    scripts = (file for file in files(__package__).iterdir() if file.name.endswith(".sql"))
    return [
        Migration(file.name.removesuffix(".sql"), split(file.read_text("utf-8")))
        for file in sorted(scripts, key=lambda file: file.name)
    ]


async def pending(conn: _Connection, wanted: list[Migration] | None = None) -> list[Migration]:
    """The migrations that are not finished, each with its progress."""
    applied = {row["name"] for row in await _rows(conn, "migrations")}
    progress = {row["name"]: dict(row) for row in await _rows(conn, "migration_progress")}
    return [
        replace(migration, **progress.get(migration.name, {}))
        for migration in wanted or known()
        if migration.name not in applied
    ]


async def from_a_later_release(conn: _Connection) -> list[str]:
    """The names of finished or begun migrations that this release does not have."""
    rows = await _rows(conn, "migrations") + await _rows(conn, "migration_progress")
    return sorted({row["name"] for row in rows} - {migration.name for migration in known()})


async def apply(
    conn: _Connection, builder: _Connection, wanted: list[Migration] | None = None
) -> list[Migration]:
    """Returns the migrations that were pending. Other replicas may have run some of their steps.

    `builder` is a second connection, which builds indexes while `conn` keeps the turn.
    """
    plan = await pending(conn, wanted)
    if plan:
        async with turns.take(conn):
            await _execute(conn, _BOOKKEEPING)
    for migration in plan:
        while await pending(conn, [migration]):
            async with turns.take(conn):
                for unfinished in await pending(conn, [migration]):
                    await _advance(conn, builder, unfinished)
    return plan


def script(migrations: list[Migration]) -> str:
    """What `apply` would run, for an operator to run with psql."""
    parts = [
        "\\set ON_ERROR_STOP on\nSET statement_timeout = 0;\n",
        f"BEGIN;\n{turns.TAKE_IN_SCRIPT}{_BOOKKEEPING}COMMIT;\n",
    ]
    for migration in migrations:
        while migration.steps_done < len(migration.steps):
            parts.append(_script_of_step(migration))
            migration = Migration(migration.name, migration.steps, migration.steps_done + 1)
    return "\n".join(parts)


async def _advance(conn: _Connection, builder: _Connection, migration: Migration) -> None:
    """Runs the migration's next step or batch."""
    match step := migration.steps[migration.steps_done]:
        case Transaction():
            await _execute(conn, f"{step.sql}\n{_step_done(migration)}")
        case Batches():
            await _run_batch(conn, migration, step)
        case Index():
            await turns.keep_during(conn, lambda: _build(builder, step))
            await conn.execute(_step_done(migration))


async def _run_batch(conn: _Connection, migration: Migration, step: Batches) -> None:
    [(first, last)] = await conn.fetch(step.next_range(after="$1::bigint"), migration.last_key)
    if last is None:
        await conn.execute(_step_done(migration))
    else:
        await _execute(conn, step.sql, first, last)
        await conn.execute(_progress(migration.name, migration.steps_done, last))


async def _build(conn: _Connection, index: Index) -> None:
    while await _any_index_being_built(conn):
        await asyncio.sleep(turns.POLL_SECONDS)
    if not await _is_valid(conn, index):
        await _execute(conn, _drop(index))
        await _execute(conn, index.sql)


async def _any_index_being_built(conn: _Connection) -> bool:
    """Postgres goes on with a build after the replica that began it has been killed."""
    building = "SELECT FROM pg_stat_progress_create_index WHERE datname = current_database()"
    return bool(await conn.fetch(building))


async def _is_valid(conn: _Connection, index: Index) -> bool:
    valid = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass($1)"
    return bool(await conn.fetchval(valid, f"mailing.{index.name}"))


def _drop(index: Index) -> str:
    """An interrupted build leaves an invalid index under the same name."""
    return f"DROP INDEX IF EXISTS mailing.{index.name};\n"


def _step_done(migration: Migration) -> str:
    name, steps_done = migration.name, migration.steps_done + 1
    if steps_done < len(migration.steps):
        return _progress(name, steps_done, _BEFORE_ANY_KEY)
    return (
        f"DELETE FROM mailing.migration_progress WHERE name = '{name}';\n"
        f"INSERT INTO mailing.migrations (name) VALUES ('{name}');\n"
    )


def _progress(name: str, steps_done: int, last_key: int | str) -> str:
    return (
        f"INSERT INTO mailing.migration_progress VALUES ('{name}', {steps_done}, {last_key}) "
        "ON CONFLICT (name) DO UPDATE "
        "SET steps_done = excluded.steps_done, last_key = excluded.last_key;\n"
    )


def _script_of_step(migration: Migration) -> str:
    done = _step_done(migration)
    match step := migration.steps[migration.steps_done]:
        case Transaction():
            return f"BEGIN;\n{turns.TAKE_IN_SCRIPT}{step.sql}\n{done}COMMIT;\n"
        case Index():
            return f"{_drop(step)}{step.sql}\nBEGIN;\n{done}COMMIT;\n"
        case Batches():
            loop = dedent("""\
                DO $batches$
                DECLARE
                    batch_start bigint;
                    batch_end bigint := {last_key};
                BEGIN
                    LOOP
                        {next_range} INTO batch_start, batch_end;
                        EXIT WHEN batch_end IS NULL;
                        EXECUTE $batch${sql}$batch$ USING batch_start, batch_end;
                        {progress}
                        COMMIT;
                    END LOOP;
                {done}END $batches$;
                """)
            return loop.format(
                last_key=migration.last_key,
                next_range=step.next_range(after="batch_end"),
                sql=step.sql,
                progress=_progress(migration.name, migration.steps_done, "batch_end").strip(),
                done=done,
            )


async def _execute(conn: _Connection, sql: str, *arguments: int) -> None:
    await conn.execute(sql, *arguments, timeout=_LONGEST_STEP_SECONDS)


async def _rows(conn: _Connection, table: str) -> list[asyncpg.Record]:
    # pg_tables is read afresh, where to_regclass may answer from before the lock was taken.
    exists = "SELECT true FROM pg_tables WHERE (schemaname, tablename) = ('mailing', $1)"
    if not await conn.fetchval(exists, table):
        return []
    return await conn.fetch(f"SELECT * FROM mailing.{table}")
