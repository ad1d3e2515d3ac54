# SPDX-License-Identifier: MIT
"""The lock by which replicas take turns to migrate. It lasts one transaction, as PgBouncer needs.

A concurrent index build waits for every transaction with an older snapshot. It would deadlock with
a lock holder that keeps one, and with a replica that waits for the lock inside a query.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

import asyncpg

POLL_SECONDS = 0.2
# Not the Go service's lock: the two may start at once on one database.
_LOCK = 7_301_554_820_119_004_417
_LIMITS = "SET LOCAL statement_timeout = 0;\nSET LOCAL lock_timeout = '60s';\n"
# psql cannot poll, so the lock timeout ends its wait.
TAKE_IN_SCRIPT = f"{_LIMITS}SELECT pg_advisory_xact_lock({_LOCK});\n"


@asynccontextmanager
async def take(conn: "asyncpg.Connection[Any]") -> AsyncIterator[None]:
    """A transaction that holds the lock."""
    while True:
        async with conn.transaction(isolation="read_committed"):
            if await conn.fetchval(f"SELECT pg_try_advisory_xact_lock({_LOCK})"):
                await conn.execute(_LIMITS)
                yield
                return
        await asyncio.sleep(POLL_SECONDS)


async def keep_during(
    conn: "asyncpg.Connection[Any]", work: Callable[[], Coroutine[Any, Any, None]]
) -> None:
    """Keeps the turn while `work` runs on another connection.

    SET takes no snapshot, and drops the last query's. Repeating it holds off the timeout for idle
    transactions, which still ends the turn of a frozen replica.
    """
    await conn.execute(_LIMITS)
    working = asyncio.create_task(work())
    try:
        while not working.done():
            await asyncio.wait([working], timeout=POLL_SECONDS)
            await conn.execute(_LIMITS)
    finally:
        working.cancel()
        await asyncio.gather(working, return_exceptions=True)
    working.result()
