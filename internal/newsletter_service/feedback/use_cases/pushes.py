# SPDX-License-Identifier: MIT
"""Gathers the events that a provider pushes, and records them in batches."""

import asyncio
from collections import deque
from itertools import islice

from newsletter_api.states import FeedbackType
from newsletter_service.core.flusher import Flusher
from newsletter_service.feedback.rules.feedback import ProviderEvent
from newsletter_service.feedback.rules.sync import ProviderRecords
from newsletter_service.feedback.use_cases.feedback import Feedback

_PUSHED_KEPT = 50_000
_PUSHED_AT_ONCE = 1000


class Pushes:
    def __init__(self, records: ProviderRecords, feedback: Feedback) -> None:
        self._records = records
        self._feedback = feedback
        self._pending: deque[ProviderEvent] = deque()

    async def run(self, stop: asyncio.Event) -> None:
        flusher, unsubscribed = Flusher(0.1, self._flush), asyncio.Event()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(flusher.run(unsubscribed))
            async with self._records.listening(self._on_event):
                await stop.wait()
            unsubscribed.set()

    def _on_event(self, event: ProviderEvent) -> None:
        # The sync makes up for a lost delivery or bounce, but cannot tell a complaint.
        room = _PUSHED_KEPT * (2 if event.type is FeedbackType.COMPLAINT else 1)
        if len(self._pending) < room:
            self._pending.append(event)

    async def _flush(self) -> None:
        for _ in range(0, len(self._pending), _PUSHED_AT_ONCE):
            batch = list(islice(self._pending, _PUSHED_AT_ONCE))
            await self._feedback.take(batch)
            for _ in batch:
                self._pending.popleft()
