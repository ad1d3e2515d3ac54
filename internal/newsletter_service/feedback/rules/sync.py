# SPDX-License-Identifier: MIT
"""The port for a provider that keeps a record of each message, and may push events."""

from collections.abc import AsyncGenerator, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from newsletter_service.feedback.rules.feedback import ProviderEvent


class Undecided(NamedTuple):
    """A ledger row that may have been sent, and is known neither as delivered nor as bounced."""

    delivery_id: int
    email: str
    message_id: str | None
    handle: str | None


class Record(NamedTuple):
    """The provider's record of a message, which shows that it was sent."""

    row: Undecided
    message_id: str
    events: list[ProviderEvent]


class ProviderRecords(Protocol):
    @property
    def provider(self) -> str: ...

    def read(
        self, group_id: str, rows: Sequence[Undecided], handles: Collection[str]
    ) -> AsyncGenerator[list[Record], None]:
        """Yields after each request, so that the caller sets the pace. Raises Unavailable.

        A row without a handle is also looked for under `handles`, which its neighbours have.
        """

    def listening(self, hear: Callable[[ProviderEvent], None]) -> AbstractAsyncContextManager[None]:
        """Each event goes to one replica, or is lost. Some are about other senders' mail."""
