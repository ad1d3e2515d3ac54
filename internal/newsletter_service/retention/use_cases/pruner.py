# SPDX-License-Identifier: MIT
"""Prunes the newsletters that have passed RETENTION.

Each step is one short transaction that takes its work with SKIP LOCKED, so any number of replicas
share it and a crash loses only the step under way.
"""

import asyncio

import structlog

from newsletter_service.analytics.sql import reports, tracking
from newsletter_service.core.background import wait, when_woken
from newsletter_service.core.database import Connection, Database, use_indexes_only
from newsletter_service.delivery.sql import sends
from newsletter_service.retention.sql import pruning

log = structlog.get_logger()

_ROWS_AT_ONCE = 1000
_HITS_AT_ONCE = 5000
_SECONDS_BETWEEN_STEPS = 0.05
_SECONDS_BETWEEN_LOOKS = 60
_SECONDS_AFTER_A_LOCKED_SEND = 1


class Pruner:
    def __init__(self, db: Database, seconds: float) -> None:
        self._db = db
        self._seconds = seconds

    async def run(self, stop: asyncio.Event) -> None:
        look_again = asyncio.Event()

        async def catch_up() -> None:
            async with self._db.connection() as conn:
                await pruning.advance_horizons(conn, self._seconds)
            for step in (self._mark_next, _remove_batch):
                while not stop.is_set() and await self._db.transaction(step):
                    await wait(stop, _SECONDS_BETWEEN_STEPS)
            # A send is passed over while its row is locked, as by the sync or a late bounce.
            async with self._db.connection() as conn:
                passed_over = await pruning.any_expired(conn, self._seconds)
            if passed_over:
                await wait(stop, _SECONDS_AFTER_A_LOCKED_SEND)
                look_again.set()

        await when_woken(look_again, catch_up, or_every=_SECONDS_BETWEEN_LOOKS)(stop)

    async def _mark_next(self, conn: Connection) -> bool:
        await use_indexes_only(conn)
        send_id = await pruning.lock_expired(conn, self._seconds)
        if send_id is None:
            return False
        await pruning.mark(conn, send_id, self._seconds, await reports.first_hours(conn, send_id))
        log.info("a newsletter is past RETENTION, and loses its per-reader detail", send=send_id)
        return True


async def _remove_batch(conn: Connection) -> bool:
    await use_indexes_only(conn)
    send_id = await pruning.lock_due(conn)
    if send_id is None:
        return False
    links = [link.target for link in await sends.tracked_links(conn, send_id)]
    if not await pruning.move_rows(conn, send_id, links, _ROWS_AT_ONCE):
        await tracking.lock_sends(conn, [send_id])
        if await pruning.sweep_hits(conn, send_id, _HITS_AT_ONCE):
            log.info("per-reader detail removed", send=send_id)
    return True
