# SPDX-License-Identifier: MIT
"""One mail, and the group that its messages are filed under.

The second generation refuses our UUIDs and issues handles, one for each request that names no
group. So a single request goes ahead to fetch a handle while the others wait for it.
"""

import asyncio
from collections.abc import Sequence
from itertools import groupby

from opentelemetry import trace

from newsletter_api.errors import FieldCode, InvalidRequest
from newsletter_api.states import Reason
from newsletter_service.core.bus import Bus, trace_headers
from newsletter_service.core.mail import Mail
from newsletter_service.core.template import LONGEST_READER, Field, Reader, Slot, Stencil
from newsletter_service.delivery.rules.ledger import position_of
from newsletter_service.delivery.rules.provider import OnOutcome, Outcome, Probe, Verdict
from newsletter_service.providers.email_service.groups import GROUP_SIZE, nth_group
from newsletter_service.providers.email_service.inbox import Inbox, Request
from newsletter_service.providers.email_service.replies import Redo
from newsletter_service.providers.json_stencil import json_stencil
from newsletter_service.providers.tasks import Tasks

# The client writes each run of messages while they are still in the processor's cache.
_RUN_BYTES = 512 * 1024
_STENCILS_KEPT = 4


class GroupedMail:
    def __init__(self, bus: Bus, inbox: Inbox, mail: Mail, reply_to: str | None) -> None:
        self._bus = bus
        self._inbox = inbox
        self._mail = mail
        self._reply_to = reply_to
        self._headers = trace_headers() or None
        self._sampled = trace.get_current_span().get_span_context().trace_flags.sampled
        self._stencils: dict[str | None, Stencil] = {}
        self._tasks = Tasks()
        self._by_handle = False
        self._handle: str | None = None
        self._fetching: Request | None = None
        self._parked: list[Request] = []
        size = len(self._stencil(mail.group_id).fill(LONGEST_READER))
        if size > bus.max_payload:
            raise InvalidRequest.about(
                "body_html",
                f"the message comes to {size} bytes, and NATS carries only {bus.max_payload}",
                FieldCode.TOO_LONG,
            )
        self._run_length = max(1, _RUN_BYTES // size)

    async def submit(self, readers: Sequence[Reader], report: OnOutcome) -> None:
        # Postgres can then work on the next claim while these are being written.
        self._tasks.start(self._send_all([Request(self, reader, report) for reader in readers]))

    async def probe(self, address: str) -> Probe:
        return Probe.IMPOSSIBLE

    async def redo(self, request: Request, how: Redo) -> None:
        if how is Redo.WITHOUT_REPLY_TO:
            self._reply_to = None
            self._stencils.clear()
        elif not self._by_handle or request.group == self._handle:
            self._by_handle, self._handle = True, None
        await self._send([request])

    async def finish(self, request: Request, outcome: Outcome) -> None:
        request.report(request.reader, outcome)
        if request is self._fetching:
            self._fetching, self._handle = None, outcome.group
            parked, self._parked = self._parked, []
            # Even if no handle came: waiting in turn for one could take many timeouts.
            await self._publish(parked, self._handle)

    async def _send_all(self, requests: list[Request]) -> None:
        for start in range(0, len(requests), self._run_length):
            await self._send(requests[start : start + self._run_length])
            await asyncio.sleep(0)

    async def _send(self, requests: list[Request]) -> None:
        if not self._by_handle:
            for number, alike in groupby(requests, _group_number):
                await self._publish(list(alike), nth_group(self._mail.group_id, number))
        elif self._handle is not None:
            await self._publish(requests, self._handle)
        elif self._fetching in (None, requests[0]):
            self._fetching = requests[0]
            self._parked += requests[1:]
            await self._publish(requests[:1], None)
        else:
            self._parked += requests

    async def _publish(self, requests: list[Request], group: str | None) -> None:
        stencil, by_handle, limit = self._stencil(group), self._by_handle, self._bus.max_payload
        for request in requests:
            request.group, request.by_handle = group, by_handle
            payload = stencil.fill(request.reader)
            if len(payload) > limit:
                await self.finish(request, Outcome(Verdict.REJECTED, Reason.INVALID_MESSAGE))
            else:
                # A header costs both sides a twentieth of their time. In a trace that nobody
                # records, the first rows are enough to tie the two services' logs together.
                traced = self._sampled or not _group_number(request)
                await self._inbox.publish(request, payload, self._headers if traced else None)

    def _stencil(self, group: str | None) -> Stencil:
        if group not in self._stencils:
            if len(self._stencils) > _STENCILS_KEPT:
                self._stencils.clear()
            mail = self._mail
            self._stencils[group] = json_stencil(
                {
                    "to": (Slot(Field.EMAIL),),
                    "subject": mail.subject,
                    "from": mail.sender.address,
                    "from_display_name": mail.sender.name,
                    "reply_to": self._reply_to,
                    "group_id": group,
                    "html": mail.html,
                    "text": mail.text,
                }
            )
        return self._stencils[group]


def _group_number(request: Request) -> int:
    return position_of(request.reader.delivery_id) // GROUP_SIZE
