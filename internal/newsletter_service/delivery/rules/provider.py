# SPDX-License-Identifier: MIT
"""The port that every mail provider fills, so that ledger, rate and retries exist once."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Protocol

import msgspec

from newsletter_api.states import Reason
from newsletter_service.core.mail import Mail
from newsletter_service.core.template import Reader

DISABLED_PROVIDER = "disabled"


class Verdict(Enum):
    ACCEPTED = auto()
    REJECTED = auto()
    """Refused for good, by an error that plainly concerns this one request."""
    REFUSED = auto()
    """Refused for good, in words that a provider may also use when it refuses everyone."""
    RETRY = auto()
    """Surely not sent; it costs an attempt once the trouble is known to be this reader's."""
    OUTAGE = auto()
    """Surely not sent; the provider is down or throttling, so it costs nothing."""
    BLOCKED = auto()
    """Surely not sent; the sender, credential, quota or size is refused for every reader alike."""
    UNKNOWN = auto()
    """May have been sent."""
    SKIPPED = auto()
    """The provider chose not to send."""
    DEFERRED = auto()
    """From the judge, never a provider: not sent, and to be tried later at no cost."""


class Probe(Enum):
    """What a relay said when it was asked whether it would take an address."""

    PASSED = auto()
    REFUSED = auto()
    UNANSWERED = auto()
    IMPOSSIBLE = auto()
    """The provider has no such question, or there was no address to ask about."""


class Outcome(msgspec.Struct, frozen=True, gc=False):
    verdict: Verdict
    reason: Reason | None = None
    message_id: str | None = None
    group: str | None = None
    """A group handle that the provider issued. It is a credential: never show it."""
    retry_after: float = 0.0
    """Seconds to wait: with OUTAGE, before any message; with DEFERRED, before this one."""
    at_recipient: bool = False
    """The refusal came at the step that a probe repeats."""


RELEASED = Outcome(Verdict.OUTAGE, Reason.RELEASED)
"""Not sent, through no fault of the reader or the provider."""

OnOutcome = Callable[[Reader, Outcome], None]
BatchAnswer = Outcome | list[Outcome]
"""One outcome for the whole request or, if the provider took it, one for each of its messages."""


class EncodedMail(Protocol):
    async def submit(self, readers: Sequence[Reader], report: OnOutcome) -> None:
        """Start one message per reader, without waiting for results and without raising.

        Every reader is reported within a bounded time. A reader reported UNKNOWN may be reported
        once more if the answer arrives late.
        """

    async def probe(self, address: str) -> Probe:
        """Ask whether this mail's sender may write to the address, and send nothing."""


class BatchableMail(EncodedMail, Protocol):
    """What `encode` returns if the provider has `batches`."""

    def batch_item(self, reader: Reader) -> bytes: ...


class BatchSender(Protocol):
    """Sends many messages in one request, for a provider that limits requests."""

    @property
    def max_messages(self) -> int: ...

    @property
    def max_bytes(self) -> int: ...

    @property
    def next_request_at(self) -> float:
        """When the allowance of requests is renewed, by the monotonic clock."""

    def free_requests(self) -> int:
        """How many requests could leave at once. A single message takes one too."""

    def body(self, items: Sequence[bytes]) -> bytes: ...

    def fingerprint(self, body: bytes) -> bytes:
        """Equal for two requests only if the provider would take one for a repeat of the other."""

    def submit(
        self, key: str, body: bytes, size: int, on_answer: Callable[[BatchAnswer], None]
    ) -> None:
        """Starts the request. It is answered once, within a bounded time."""


class MailProvider(Protocol):
    @property
    def name(self) -> str:
        """The value of EMAIL_PROVIDER that selects it."""

    @property
    def idempotency_seconds(self) -> float:
        """For how long a second submission of a delivery cannot mail it twice. 0 for most."""

    @property
    def batches(self) -> BatchSender | None: ...

    @property
    def window_covers_unwritten(self) -> bool:
        """Whether a message keeps its place in the window until its outcome is written."""

    def window(self) -> int:
        """How many messages should be in flight now."""

    def encode(self, mail: Mail) -> EncodedMail:
        """Encode once for all readers. Raise InvalidRequest if it can never fit the provider."""

    async def close(self) -> None: ...
