# SPDX-License-Identifier: MIT
"""Copies a provider's records into the ledger, for whatever it has not pushed."""

import asyncio
import time
from contextlib import aclosing

import structlog

from newsletter_api.errors import Unavailable
from newsletter_api.states import FeedbackType
from newsletter_service.core.background import every, unless_stopped
from newsletter_service.core.database import Database
from newsletter_service.delivery.rules.evidence import EvidenceOfDelivery
from newsletter_service.feedback.rules.sync import ProviderRecords, Record
from newsletter_service.feedback.sql import sync
from newsletter_service.feedback.sql.sync import Turn
from newsletter_service.feedback.use_cases.feedback import Feedback, Matched

log = structlog.get_logger()

_ROWS_PER_TURN = 10_000
_NEIGHBOURS = 1000
_LEASE_SECONDS = 60
_PUSH_SECONDS = 2


class Sync:
    def __init__(self, db: Database, records: ProviderRecords, feedback: Feedback) -> None:
        self._db = db
        self._records = records
        self._feedback = feedback

    async def run(self, stop: asyncio.Event) -> None:
        async def take_turns() -> None:
            while not stop.is_set():
                async with self._db.connection() as conn:
                    turn = await sync.take_turn(conn, self._records.provider, _LEASE_SECONDS)
                if turn is None:
                    return
                await self._take(turn, stop)

        await every(0.5, take_turns)(stop)

    async def _take(self, turn: Turn, stop: asyncio.Event) -> None:
        answered = True
        failures: list[Matched] = []
        try:
            # Stop reading at shutdown: the turn is repeated, and a silent peer would delay it.
            await unless_stopped(stop, self._read(turn, failures))
        except Unavailable as error:
            # The next turn still moves on, so that one bad group cannot block the later ones.
            log.warning("could not read the provider's records", exc_info=error)
            answered = False
        if failures:
            await unless_stopped(stop, self._apply_bounces(failures))
        following = turn.start + _ROWS_PER_TURN
        async with self._db.connection() as conn:
            if stop.is_set():
                await sync.postpone(conn, turn.send_id, turn.start, 0)
            elif following >= turn.size:
                await sync.back_off(conn, turn.send_id, 0)
            elif answered:
                await sync.postpone(conn, turn.send_id, following, 0.1)
            else:
                await sync.back_off(conn, turn.send_id, following)

    async def _read(self, turn: Turn, failures: list[Matched]) -> None:
        async with self._db.connection() as conn:
            rows = await sync.undecided(conn, turn.send_id, turn.start, _ROWS_PER_TURN)
            if not rows:
                return
            around = turn.start - _NEIGHBOURS, _ROWS_PER_TURN + 2 * _NEIGHBOURS
            handles = await sync.handles(conn, turn.send_id, *around)
        renewed = began = time.monotonic()
        async with aclosing(self._records.read(turn.group_id, rows, handles)) as pages:
            async for records in pages:
                await self._apply_deliveries(records)
                failures += _matched(records, FeedbackType.SOFT_BOUNCE)
                # Sleep three times as long as the page took, to spare the peer and Postgres.
                await asyncio.sleep(min(3 * (time.monotonic() - began), 2))
                began = time.monotonic()
                if began - renewed > _LEASE_SECONDS / 3:
                    renewed = began
                    async with self._db.connection() as conn:
                        await sync.postpone(conn, turn.send_id, turn.start, _LEASE_SECONDS)

    async def _apply_deliveries(self, records: list[Record]) -> None:
        await self._feedback.apply(
            _matched(records, FeedbackType.DELIVERED),
            [
                EvidenceOfDelivery(row.delivery_id, message_id=message_id)
                for row, message_id, _ in records
                if row.message_id is None
            ],
        )

    async def _apply_bounces(self, failures: list[Matched]) -> None:
        """A record shows a complaint as a failure too, and may be read before it is pushed."""
        await asyncio.sleep(_PUSH_SECONDS)
        async with self._db.connection() as conn:
            complained = await sync.complained(conn, [row_id for row_id, _ in failures])
        await self._feedback.apply(
            [(row_id, event) for row_id, event in failures if row_id not in complained]
        )


def _matched(records: list[Record], kind: FeedbackType) -> list[Matched]:
    return [
        (row.delivery_id, event)
        for row, _, events in records
        for event in events
        if event.type is kind
    ]
