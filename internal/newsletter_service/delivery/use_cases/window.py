# SPDX-License-Identifier: MIT
"""The messages that are with the provider: how many more may go, and where their outcomes go."""

import time
from collections.abc import Callable
from functools import partial

from newsletter_service.core.template import Reader
from newsletter_service.delivery.rules.ledger import decide
from newsletter_service.delivery.rules.provider import MailProvider, OnOutcome, Outcome, Verdict
from newsletter_service.delivery.use_cases.active_sends import ActiveSend, ActiveSends
from newsletter_service.delivery.use_cases.metrics import Stopwatch
from newsletter_service.delivery.use_cases.recorder import Recorder

# A crash leaves unwritten outcomes in doubt, so claims stop at the lower of these two limits.
_UNWRITTEN_WINDOWS = 4
_MOST_UNWRITTEN = 768
# A write starts at this share of the limit. The rest is room for what arrives during the write.
_GATHERED_SHARE = 5 / 8


class Window:
    def __init__(
        self,
        provider: MailProvider,
        concurrency: int,
        recorder: Recorder,
        active_sends: ActiveSends,
        on_room: Callable[[], None],
    ) -> None:
        self._provider = provider
        self._concurrency = concurrency
        self._recorder = recorder
        self._active_sends = active_sends
        self._on_room = on_room
        self._stopwatch = Stopwatch(provider.name)
        self._refill_at = 0
        self._write_at = 1
        self.size = 1
        self.in_flight: dict[int, Reader] = {}
        self.waits_for_writes = False

    @property
    def wants_more(self) -> bool:
        return len(self.in_flight) <= self._refill_at

    def free_slots(self) -> int:
        self.size = min(self._provider.window(), self._concurrency)
        unwritten, taken = self._recorder.backlog(), len(self.in_flight)
        if self._provider.window_covers_unwritten:
            # The provider is slow, so a write and a claim for every message cost little.
            self._refill_at, self._write_at, self.waits_for_writes = self.size - 1, 1, True
            return max(0, self.size - taken - unwritten)
        most_unwritten = min(_UNWRITTEN_WINDOWS * self.size, _MOST_UNWRITTEN)
        self._write_at = int(most_unwritten * _GATHERED_SHARE)
        # A claim has a fixed cost, so the next one waits until a third of the window is free.
        self._refill_at = self.size - max(1, self.size // 3)
        self.waits_for_writes = unwritten >= most_unwritten
        if self.waits_for_writes:
            self._recorder.hurry()
            return 0
        if batches := self._provider.batches:
            # Requests are scarce, so a claim waits for a free one and for room to fill it.
            self._refill_at = max(0, self.size - batches.max_messages)
            if taken > self._refill_at or not batches.free_requests():
                return 0
        return max(0, self.size - taken)

    def admit(self, active: ActiveSend, readers: list[Reader]) -> OnOutcome:
        """Counts the readers as in flight, and returns where their outcomes are to be reported."""
        for reader in readers:
            self.in_flight[reader.delivery_id] = reader
        active.in_flight += len(readers)
        self._stopwatch.start_one_of(readers)
        return partial(self._report, active, time.monotonic())

    def note(self, active: ActiveSend, reader: Reader, outcome: Outcome) -> None:
        """Records an outcome that needs no judgement."""
        change = decide(reader, outcome, active.policy, self._provider.idempotency_seconds)
        self._recorder.add(active.send, change)
        self._write_if_gathered()

    def _report(self, active: ActiveSend, began: float, reader: Reader, outcome: Outcome) -> None:
        """Called by the provider, and once more if an answer arrives late."""
        accepted = outcome.verdict is Verdict.ACCEPTED
        if accepted:
            self._active_sends.last_acceptance_began = began
        late = self.in_flight.get(reader.delivery_id) is not reader
        if not late:
            del self.in_flight[reader.delivery_id]
            active.in_flight -= 1
            if reader.delivery_id in self._stopwatch.started:
                self._stopwatch.stop(reader.delivery_id)
        if (accepted and active.judge.calm) or late:
            self.note(active, reader, outcome)
        else:
            rulings = active.judge.observe(reader, outcome, began, time.monotonic())
            self._active_sends.record(active, rulings)
            self._write_if_gathered()
        if self.wants_more:
            self._on_room()

    def _write_if_gathered(self) -> None:
        if self._recorder.gathered >= self._write_at:
            self._recorder.hurry()
