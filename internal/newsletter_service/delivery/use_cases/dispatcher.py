# SPDX-License-Identifier: MIT
"""The loop that keeps the provider's window full."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress

import structlog

from newsletter_api.errors import Unavailable
from newsletter_service.core.background import every, running, wait
from newsletter_service.core.database import Database
from newsletter_service.core.keys import KeyRing
from newsletter_service.core.limits.rate import Rate
from newsletter_service.delivery.rules.ledger import SendKind
from newsletter_service.delivery.rules.provider import MailProvider
from newsletter_service.delivery.use_cases.active_sends import ActiveSends
from newsletter_service.delivery.use_cases.batches import Batches
from newsletter_service.delivery.use_cases.claimer import Claimer
from newsletter_service.delivery.use_cases.couriers import Courier
from newsletter_service.delivery.use_cases.lease import Lease
from newsletter_service.delivery.use_cases.pacing import Permits
from newsletter_service.delivery.use_cases.recorder import OnBounces, Recorder
from newsletter_service.delivery.use_cases.settling import Settler
from newsletter_service.delivery.use_cases.turns import POLL_SECONDS, Turns
from newsletter_service.delivery.use_cases.window import Window

log = structlog.get_logger()

_LAST_WRITE_SECONDS = 20


class Dispatcher:
    def __init__(
        self,
        db: Database,
        provider: MailProvider,
        couriers: Mapping[SendKind, Courier],
        keys: KeyRing,
        *,
        concurrency: int,
        rate: Rate | None,
        lease_seconds: float,
        on_bounces: OnBounces,
    ) -> None:
        self._batches: Batches | None = None
        if provider.batches:
            self._batches = Batches(db, provider.batches, keys, provider.idempotency_seconds)
        self._wakeup = asyncio.Event()
        self._turns = Turns(couriers)
        self._permits = Permits(db, rate)
        self._lease = Lease(db, provider, couriers, lease_seconds)
        self._recorder = Recorder(db, couriers, on_bounces, self._on_progress)
        self._settler = Settler(db, couriers)
        self._active = ActiveSends(db, provider, couriers, self._recorder, self._wakeup.set)
        self._window = Window(provider, concurrency, self._recorder, self._active, self._wakeup.set)
        self._claimer = Claimer(
            db,
            couriers,
            keys,
            window=self._window,
            permits=self._permits,
            lease=self._lease,
            recorder=self._recorder,
            batches=self._batches,
            idempotency_seconds=provider.idempotency_seconds,
        )
        self.recent_claims = self._claimer.recent_claims

    def wake(self) -> None:
        """There is new work. Other replicas find it at their next poll."""
        self._turns.poll_soon()
        self._wakeup.set()

    def forget_positions(self) -> None:
        """A restore can put untried rows before the place where the next claim would start."""
        self._claimer.forget_positions()
        self._active.forget_all()

    def usage(self) -> dict[str, int]:
        in_flight, unwritten = len(self._window.in_flight), self._recorder.unwritten
        return {"size": self._window.size, "in_flight": in_flight, "unwritten": unwritten}

    async def run(self, stop: asyncio.Event) -> None:
        upkeep = [
            every(self._lease.seconds / 4, self._lease.renew),
            every(1, self._lease.recover_expired),
            every(1, self._settler.sweep),
            every(1, self._settler.finish_ledgers),
            every(1, self._settler.report_all_tried),
            every(5, self._settler.give_up_on_stalled),
        ]
        if self._batches:
            upkeep.append(every(1, self._batches.forget_finished))
        recording = asyncio.create_task(self._recorder.run())
        try:
            async with running(*upkeep):
                while not stop.is_set():
                    await self._step()
                await self._drain()
            if not self._has_unfinished_writes():
                with suppress(Unavailable):
                    await self._lease.retire()
        finally:
            recording.cancel()
            self._active.forget_all()

    async def _step(self) -> None:
        self._wakeup.clear()
        next_review_at = self._active.start_reviews()
        try:
            if await self._take_a_turn() and self._window.wants_more:
                return
        except Exception:
            log.exception("could not find mail to claim")
            await asyncio.sleep(1)
        if not self._window.in_flight:
            self._recorder.hurry()
        now = time.monotonic()
        next_request_at = self._batches.sender.next_request_at if self._batches else 0.0
        moments = (next_review_at, self._permits.next_at, next_request_at, now + POLL_SECONDS)
        await wait(self._wakeup, min(moment for moment in moments if moment > now) - now)

    async def _take_a_turn(self) -> bool:
        """False if there is nothing to do until something changes."""
        await self._claimer.release_unseen()
        if not self._window.free_slots() or self._lease.worker_id is None:
            return False
        if self._permits.next_at > time.monotonic():
            return False
        if self._turns.start_poll():
            self._turns.line_up(await self._active.poll())
        send = self._turns.next(self._active.in_flight_by_project())
        if send is not None and send.id not in self._recorder.held_up:
            try:
                if await self._claimer.take_turn(self._active.get(send), self._lease.worker_id):
                    self._turns.again(send)
            except Exception:
                log.exception("could not claim", send=send.id)
                self._turns.rest(send)
        return send is not None

    def _on_progress(self) -> None:
        if self._window.waits_for_writes:
            self._wakeup.set()

    def _has_unfinished_writes(self) -> bool:
        return bool(self._recorder.unwritten) or self._claimer.in_doubt

    async def _drain(self) -> None:
        """Waits for every reply, which the provider bounds, and then for the last write."""
        while self._window.in_flight:
            await asyncio.sleep(0.02)
        deadline = time.monotonic() + _LAST_WRITE_SECONDS
        while self._has_unfinished_writes() and time.monotonic() < deadline:
            with suppress(Exception):
                await self._claimer.release_unseen()
            await asyncio.sleep(0.02)
        if self._recorder.unwritten:
            log.error("stopping with outcomes unwritten", count=self._recorder.unwritten)
