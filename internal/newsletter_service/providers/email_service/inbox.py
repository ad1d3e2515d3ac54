# SPDX-License-Identifier: MIT
"""Publishes `send_email` requests, and matches their replies in one inbox for every message."""

import asyncio
import itertools
import time
from typing import Protocol

import msgspec
import nats
from nats.aio.client import Client
from nats.aio.msg import Msg

from newsletter_api.states import Reason
from newsletter_service.core.template import Reader
from newsletter_service.delivery.rules.provider import OnOutcome, Outcome, Verdict
from newsletter_service.providers.email_service.replies import Redo, classify
from newsletter_service.providers.recent_replies import RecentReplies

SEND_EMAIL = "lfx.email-service.send_email"

_LATE_REPLY_SECONDS = 600
_MOST_REDOS = 4
_DOWN = Outcome(Verdict.OUTAGE, Reason.PROVIDER_DOWN)
_SERVED = (Verdict.ACCEPTED, Verdict.SKIPPED)


class Sender(Protocol):
    async def redo(self, request: "Request", how: Redo) -> None: ...

    async def finish(self, request: "Request", outcome: Outcome) -> None: ...


class Request(msgspec.Struct, eq=False):
    sender: Sender
    reader: Reader
    report: OnOutcome
    group: str | None = None
    by_handle: bool = False
    sent_at: float = 0.0
    redone: int = 0


class Inbox:
    def __init__(self, client: Client, reply_seconds: float, served: RecentReplies) -> None:
        self._client = client
        self._reply_seconds = reply_seconds
        self._served = served
        self._prefix = client.new_inbox()
        self._numbers = itertools.count()
        self._waiting: dict[str, Request] = {}
        self._overdue: dict[str, Request] = {}

    async def open(self) -> None:
        await self._client.subscribe(f"{self._prefix}.*", cb=self._on_reply)
        self._watching = asyncio.create_task(self._watch_the_clock())

    def close(self) -> None:
        self._watching.cancel()

    async def publish(
        self, request: Request, payload: bytes, headers: dict[str, str] | None
    ) -> None:
        # While it reconnects, the client would hold the message and send it at any later time.
        if not self._client.is_connected:
            await request.sender.finish(request, _DOWN)
            return
        subject = f"{self._prefix}.{next(self._numbers)}"
        request.sent_at = time.monotonic()
        self._waiting[subject] = request
        try:
            await self._client.publish(SEND_EMAIL, payload, subject, headers)
        except nats.errors.Error:  # These are raised before anything is buffered.
            del self._waiting[subject]
            await request.sender.finish(request, _DOWN)

    async def _on_reply(self, message: Msg) -> None:
        request = self._waiting.pop(message.subject, None)
        late = request is None
        if request is None and (request := self._overdue.pop(message.subject, None)) is None:
            return
        now = time.monotonic()
        if not message.data and message.headers and message.headers.get("Status") == "503":
            answer: Outcome | Redo = _DOWN
        else:
            asked = None if request.by_handle else request.group
            answer = classify(message.data, now - request.sent_at, asked)
        if isinstance(answer, Outcome):
            if answer.verdict in _SERVED and not late:
                self._served.add(now)
            await request.sender.finish(request, answer)
        elif late or request.redone >= _MOST_REDOS:
            await request.sender.finish(request, Outcome(Verdict.RETRY, Reason.TEMPORARY_FAILURE))
        else:
            request.redone += 1
            await request.sender.redo(request, answer)

    async def _watch_the_clock(self) -> None:
        while True:
            await asyncio.sleep(min(1, self._reply_seconds / 4))
            now = time.monotonic()
            for subject in _sent_before(self._overdue, now - _LATE_REPLY_SECONDS):
                del self._overdue[subject]
            for subject in _sent_before(self._waiting, now - self._reply_seconds):
                if request := self._waiting.pop(subject, None):
                    self._overdue[subject] = request
                    await request.sender.finish(request, Outcome(Verdict.UNKNOWN, Reason.TIMEOUT))


def _sent_before(requests: dict[str, Request], moment: float) -> list[str]:
    return list(itertools.takewhile(lambda subject: requests[subject].sent_at < moment, requests))
