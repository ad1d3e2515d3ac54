# SPDX-License-Identifier: MIT
"""The `resend` provider: batches and single messages, each request under an idempotency key."""

import asyncio
import hmac
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

import httpx
import structlog
from msgspec.structs import replace

from newsletter_api.states import Reason
from newsletter_service.core.errors import SetupError
from newsletter_service.core.http_client import HttpClient
from newsletter_service.core.loopback import is_loopback
from newsletter_service.core.mail import Mail
from newsletter_service.core.template import Field, Reader, Slot, Stencil
from newsletter_service.delivery.rules.provider import (
    RELEASED,
    BatchableMail,
    BatchAnswer,
    OnOutcome,
    Outcome,
    Probe,
    Verdict,
)
from newsletter_service.providers.json_stencil import json_stencil
from newsletter_service.providers.mail_headers import TAG_NAME, list_headers, one_line, quoted
from newsletter_service.providers.rate_limit_headers import MAX_WAIT_SECONDS, Allowance
from newsletter_service.providers.resend_replies import Answer, classify, classify_batch
from newsletter_service.providers.tasks import INTERRUPTED, Tasks, log_unexpected

log = structlog.get_logger()

_NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_CONNECTIONS = 10
_Result = TypeVar("_Result")


class ResendProvider:
    name = "resend"
    # Resend keeps a key for 24 hours. The hour in hand covers a request's own time.
    idempotency_seconds = 23 * 3600.0
    window_covers_unwritten = False
    max_messages = 100

    def __init__(
        self,
        api_key: str,
        *,
        base_url: str = "https://api.resend.com",
        timeout: float = 30.0,
    ) -> None:
        if not re.fullmatch(r"[!-~]+", api_key.strip()):
            raise SetupError("RESEND_API_KEY: must be one word of ASCII")
        self.max_bytes = 16 << 20
        """Resend states no limit for a batch. A 413 lowers this one."""
        self._account = f"{base_url} {api_key.strip()}".encode()
        self._tasks = Tasks()
        self._waiting = 0
        self._under_way = 0
        self._taken_at = -MAX_WAIT_SECONDS
        self._allowance = Allowance()
        self._timeout = timeout
        self._http = HttpClient(
            base_url=_checked(base_url),
            headers={
                "Authorization": f"Bearer {api_key.strip()}",
                "Content-Type": "application/json",
                "User-Agent": "lfx-newsletter",
            },
            limits=httpx.Limits(max_connections=_CONNECTIONS),
            # Connecting gives up first, because that failure is known not to have sent anything.
            timeout=httpx.Timeout(None, connect=timeout / 3),
        )

    @property
    def batches(self) -> Self:
        return self

    @property
    def next_request_at(self) -> float:
        return self._allowance.period_ends

    def window(self) -> int:
        return _CONNECTIONS * self.max_messages

    def free_requests(self) -> int:
        free = min(self._allowance.free(), _CONNECTIONS - self._under_way)
        return max(0, free - self._waiting)

    def encode(self, mail: Mail) -> BatchableMail:
        sender = mail.sender
        name = one_line(sender.name)
        stencil = json_stencil(
            {
                "from": f"{quoted(name)} <{sender.address}>" if name else sender.address,
                "to": [(Slot(Field.EMAIL),)],
                "reply_to": sender.reply_to,
                "subject": mail.subject,
                "html": mail.html,
                "text": mail.text,
                "headers": list_headers(mail),
                "tags": [{"name": TAG_NAME, "value": (Slot(Field.TRACKING_TOKEN),)}],
            }
        )
        return _ResendMail(self, stencil, mail.group_id)

    def body(self, items: Sequence[bytes]) -> bytes:
        return b"[%b]" % b",".join(items)

    def fingerprint(self, body: bytes) -> bytes:
        """Covers the API key, since another one may belong to a team that never saw the batch."""
        return hmac.digest(self._account, body, "sha256")

    def submit(
        self, key: str, body: bytes, size: int, on_answer: Callable[[BatchAnswer], None]
    ) -> None:
        def read(status: int, answer: Answer) -> BatchAnswer:
            if status == 413 and size > 1:
                self.max_bytes = min(self.max_bytes, len(body) // 2)
            return classify_batch(status, answer, size)

        # Without this header, one invalid address fails the whole batch.
        headers = {"Idempotency-Key": key, "x-batch-validation": "permissive"}
        self._start("/emails/batch", body, headers, read, on_answer)

    def submit_one(self, key: str, body: bytes, on_answer: Callable[[Outcome], None]) -> None:
        self._start("/emails", body, {"Idempotency-Key": key}, classify, on_answer)

    async def close(self) -> None:
        await self._tasks.cancel()
        await self._http.aclose()

    def _start(
        self,
        path: str,
        body: bytes,
        headers: dict[str, str],
        read: Callable[[int, Answer], _Result],
        on_answer: Callable[[_Result | Outcome], None],
    ) -> None:
        async def request() -> None:
            result: _Result | Outcome = RELEASED
            try:
                try:
                    wait = await self._allowance.take()
                finally:
                    self._waiting -= 1
                if wait:
                    result = Outcome(Verdict.OUTAGE, Reason.THROTTLED, retry_after=wait)
                else:
                    result = INTERRUPTED
                    result = await self._post(path, body, headers, read)
            except Exception as error:
                log_unexpected(error)
            finally:
                on_answer(result)

        self._waiting += 1
        self._tasks.start(request())

    async def _post(
        self,
        path: str,
        body: bytes,
        headers: dict[str, str],
        read: Callable[[int, Answer], _Result],
    ) -> _Result | Outcome:
        sent_at = time.monotonic()
        self._under_way += 1
        try:
            async with asyncio.timeout(self._timeout):
                response = await self._http.post(path, content=body, headers=headers)
        except _NEVER_LEFT:
            return Outcome(Verdict.OUTAGE, Reason.PROVIDER_DOWN)
        except TimeoutError:
            return Outcome(Verdict.UNKNOWN, Reason.TIMEOUT)
        except httpx.HTTPError:
            return Outcome(Verdict.UNKNOWN, Reason.CONNECTION_LOST)
        finally:
            self._under_way -= 1
        if response.is_success or "ratelimit-limit" in response.headers:
            self._allowance.observe(response.headers, sent_at)
        result = read(response.status_code, Answer.read(response.content))
        if response.is_success:
            self._taken_at = time.monotonic()
        elif isinstance(result, Outcome):
            if result.reason is Reason.THROTTLED:
                return self._throttled(result, self._allowance.back_off(response.headers))
            log.info("resend refusal", status=response.status_code, reason=result.reason)
        return result

    def _throttled(self, outcome: Outcome, seconds: float) -> Outcome:
        """Replicas share the allowance, so a short wait between successes is no outage."""
        if max(seconds, time.monotonic() - self._taken_at) < MAX_WAIT_SECONDS:
            return RELEASED
        return replace(outcome, retry_after=seconds)


@dataclass(frozen=True)
class _ResendMail:
    provider: ResendProvider
    stencil: Stencil
    group_id: str

    def batch_item(self, reader: Reader) -> bytes:
        return self.stencil.fill(reader)

    async def submit(self, readers: Sequence[Reader], report: OnOutcome) -> None:
        for reader in readers:
            body = self.stencil.fill(reader)
            self.provider.submit_one(self._key(reader), body, partial(report, reader))

    async def probe(self, address: str) -> Probe:
        return Probe.IMPOSSIBLE

    def _key(self, reader: Reader) -> str:
        # Each attempt at a confirmation has a new token, and Resend refuses a key's second payload.
        attempt = f"/{reader.attempt}" if reader.confirm_token else ""
        # Under a dropped message's key, Resend would repeat its receipt and send nothing.
        drops = f"/after-drop-{reader.drops}" if reader.drops else ""
        return f"{self.group_id}/{reader.delivery_id}{attempt}{drops}"


def _checked(base_url: str) -> httpx.URL:
    try:
        url = httpx.URL(base_url)
    except httpx.InvalidURL:
        url = httpx.URL()
    if not url.host or url.scheme not in (
        ("http", "https") if is_loopback(url.host) else ("https",)
    ):
        raise SetupError("RESEND_BASE_URL: must be https://, or http:// to a loopback address")
    return url
