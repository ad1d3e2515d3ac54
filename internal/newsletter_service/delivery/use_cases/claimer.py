# SPDX-License-Identifier: MIT
"""One send's turn: claims its rows, and submits the messages that may leave."""

import time
from collections.abc import Mapping
from uuid import UUID, uuid4

from newsletter_api.errors import InvalidRequest
from newsletter_api.states import Reason
from newsletter_service.contacts.sql import eligibility
from newsletter_service.core.bounded import BoundedDict
from newsletter_service.core.database import Database
from newsletter_service.core.keys import KeyRing
from newsletter_service.core.template import Reader
from newsletter_service.delivery.rules.judge import Pace
from newsletter_service.delivery.rules.ledger import SendKind, may_resend
from newsletter_service.delivery.rules.provider import RELEASED, EncodedMail, Outcome, Verdict
from newsletter_service.delivery.sql import claims, sends
from newsletter_service.delivery.use_cases.active_sends import ActiveSend
from newsletter_service.delivery.use_cases.batches import Batches, Request
from newsletter_service.delivery.use_cases.couriers import Courier
from newsletter_service.delivery.use_cases.lease import Lease
from newsletter_service.delivery.use_cases.pacing import Permits
from newsletter_service.delivery.use_cases.recorder import Recorder
from newsletter_service.delivery.use_cases.window import Window

_STARTS_KEPT = 10_000


class Claimer:
    def __init__(
        self,
        db: Database,
        couriers: Mapping[SendKind, Courier],
        keys: KeyRing,
        *,
        window: Window,
        permits: Permits,
        lease: Lease,
        recorder: Recorder,
        batches: Batches | None,
        idempotency_seconds: float,
    ) -> None:
        self._db = db
        self._couriers = couriers
        self._hash_keys = eligibility.hash_keys(keys)
        self._window = window
        self._permits = permits
        self._lease = lease
        self._recorder = recorder
        self._batches = batches
        self._idempotency_seconds = idempotency_seconds
        self._untried_from: BoundedDict[int, int] = BoundedDict(_STARTS_KEPT)
        self.in_doubt = False
        """A claim may have taken rows that this worker has not seen."""
        self.recent_claims: list[tuple[int, int]] = []
        """One delivery id and attempt from each claim. The watch for restores empties it."""

    async def take_turn(self, active: ActiveSend, worker_id: int) -> bool:
        """True if the send should have another turn before the next poll."""
        send = active.send
        if not self._allowance(active):
            return False
        try:
            encoded = await self._couriers[send.kind].encoded(send)
        except InvalidRequest:
            async with self._db.connection() as conn:
                pause = active.policy.pausable
                await sends.note_trouble(conn, send.id, Reason.INVALID_MESSAGE, pause)
            return False
        if encoded is None:
            return False
        batches = None if active.policy.urgent else self._batches
        if batches and await self._repeat(active, encoded, worker_id, batches):
            return True
        wanted = self._allowance(active)
        if batches:
            wanted = min(wanted, batches.room(encoded), active.batch_limit.messages)
        elif self._batches:
            wanted = min(wanted, self._batches.sender.free_requests())
        limit = await self._permits.take(wanted, for_a_batch=bool(batches)) if wanted else 0
        return not limit or await self._claim(active, encoded, worker_id, limit, batches)

    async def release_unseen(self) -> None:
        """Gives back the rows of a claim whose reply was lost."""
        if self.in_doubt:
            held = self._window.in_flight.keys() | self._recorder.unwritten_ids()
            await self._lease.release_all_but(held)
            self.in_doubt = False

    def forget_positions(self) -> None:
        self._untried_from.clear()

    def _allowance(self, active: ActiveSend) -> int:
        """How many rows the send's next claim may take."""
        pace = active.judge.pace(time.monotonic())
        if pace is Pace.WAIT or (pace is Pace.PROBE and active.in_flight):
            return 0
        free = self._window.free_slots()
        return free if pace is Pace.FULL else min(1, free)

    async def _claim(
        self,
        active: ActiveSend,
        encoded: EncodedMail,
        worker_id: int,
        limit: int,
        batches: Batches | None,
    ) -> bool:
        """Claims rows and submits their messages. False if the send has nobody else due."""
        send, began = active.send, time.monotonic()
        batch_id = uuid4() if batches else None
        claimed = await self._claim_rows(active, worker_id, limit, batch_id)
        on_detour = active.detour is not None
        filled = len(claimed.readers) == limit
        if not on_detour:
            self._untried_from[send.id] = claimed.untried_from
        elif filled:
            active.detour = claimed.untried_from
        else:
            active.detour = None

        readers = self._filter(active, claimed)
        request = None
        try:
            withheld = await self._couriers[send.kind].address(send, readers) if readers else {}
            if batches and batch_id:
                # A message in doubt that first went singly must keep its own idempotency key.
                members = [
                    reader
                    for reader in readers
                    if reader.doubted_for is None and reader.delivery_id not in withheld
                ]
                if members:
                    request = await batches.record(batch_id, send, encoded, members, worker_id)
                if request is None:
                    withheld |= {reader.delivery_id: RELEASED for reader in members}
        except Exception:
            for reader in readers:
                self._window.note(active, reader, RELEASED)
            raise
        if self._may_have_been_recovered(began):
            withheld = dict.fromkeys((reader.delivery_id for reader in readers), RELEASED)
            request = None
        for reader in readers:
            if reader.delivery_id in withheld:
                self._window.note(active, reader, withheld[reader.delivery_id])
        leaving = [reader for reader in readers if reader.delivery_id not in withheld]
        active.judge.note_claim(more_due=filled or on_detour)
        report = self._window.admit(active, leaving)
        if batches and request:
            batches.submit(request, active.batch_limit, report)
            await encoded.submit([each for each in leaving if each.doubted_for is not None], report)
        else:
            await encoded.submit(leaving, report)
        await self._permits.spend(len(leaving))
        return filled or on_detour

    async def _repeat(
        self, active: ActiveSend, encoded: EncodedMail, worker_id: int, batches: Batches
    ) -> bool:
        """Sends again a batch that is in doubt. True if that has used up the send's turn."""
        batch = await batches.due(active.send)
        if batch is None:
            return False
        size = len(batch.delivery_ids)
        may_leave = size <= self._permits.most_at_once  # SEND_RATE may have been lowered.
        if may_leave and not await self._permits.take_all(size):
            return True
        began, self.in_doubt = time.monotonic(), True
        claimed = await batches.claim(batch, active.send, encoded, worker_id, may_leave=may_leave)
        self.in_doubt = False
        if isinstance(claimed, Request) and self._may_have_been_recovered(began):
            claimed = [(reader, RELEASED) for reader in claimed.readers]
        if not isinstance(claimed, Request):
            for reader, outcome in claimed:
                self._window.note(active, reader, outcome)
            await self._permits.spend(0)
            return False
        self.recent_claims += [(each.delivery_id, each.attempt) for each in claimed.readers[:1]]
        batches.submit(claimed, active.batch_limit, self._window.admit(active, claimed.readers))
        await self._permits.spend(size)
        return True

    def _may_have_been_recovered(self, claimed_at: float) -> bool:
        """Whether the worker was frozen past its lease since it began a claim."""
        return time.monotonic() - claimed_at >= self._lease.seconds

    async def _claim_rows(
        self, active: ActiveSend, worker_id: int, limit: int, batch_id: UUID | None
    ) -> claims.Claimed:
        send, start = active.send, self._untried_from.get(active.send.id, 0)
        self.in_doubt = True
        async with self._db.connection() as conn:
            if active.judge.searching:
                active.detour = await claims.random_untried(conn, send, start)
            elif not active.judge.may_detour(time.monotonic()):
                active.detour = None
            claimed = await claims.claim(
                conn,
                send,
                self._hash_keys,
                worker_id,
                limit,
                active.detour or start,
                asks_for_consent=active.policy.asks_for_consent,
                repeats=active.detour is None and active.judge.may_repeat(time.monotonic()),
                batch_id=batch_id,
            )
            self.recent_claims += [(r.delivery_id, r.attempt) for r in claimed.readers[:1]]
        self.in_doubt = False
        return claimed

    def _filter(self, active: ActiveSend, claimed: claims.Claimed) -> list[Reader]:
        """Records those who must not be mailed now after all, and returns the others."""
        idempotency, readers = self._idempotency_seconds, []
        judge, policy = active.judge, active.policy
        for reader in claimed.readers:
            reason = claimed.refusals.get(reader.delivery_id)
            if reason and (policy.to_readers or not reader.email):
                self._window.note(active, reader, Outcome(Verdict.SKIPPED, reason))
            elif reader.doubted_for is not None and not may_resend(reader, policy, idempotency):
                self._window.note(active, reader, Outcome(Verdict.UNKNOWN, Reason.TIMEOUT))
            elif not judge.calm and (deferral := judge.deferral(reader, time.monotonic())):
                self._window.note(active, reader, deferral)
            else:
                readers.append(reader)
        return readers
