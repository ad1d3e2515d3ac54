# SPDX-License-Identifier: MIT
"""What an event means for its reader: an entry in their history, and perhaps a suppression."""

from newsletter_api import feedback as api
from newsletter_api.states import EventType, FeedbackType
from newsletter_service.contacts.sql import (
    contacts,
    eligibility,
    events,
    former_addresses,
    suppression,
)
from newsletter_service.core.database import Connection
from newsletter_service.delivery.sql import delivery_feedback
from newsletter_service.feedback.rules.feedback import ProviderEvent, SuppressionPolicy
from newsletter_service.feedback.sql import announcing, feedback

_UNPROCESSED = api.FeedbackResult(processed=False, suppressed=False)


class ContactFeedback:
    def __init__(self, policy: SuppressionPolicy) -> None:
        self._policy = policy

    async def by_address(
        self,
        conn: Connection,
        project_uid: str,
        email: str,
        event: ProviderEvent,
        delivery_id: int | None = None,
    ) -> api.FeedbackResult:
        await eligibility.lock_addresses(conn, project_uid)
        if project_uid not in await contacts.projects_that_know(conn, email):
            return _UNPROCESSED
        return await self._log_and_suppress(conn, project_uid, email, event, delivery_id)

    async def by_row(self, delivery_id: int, event: ProviderEvent, conn: Connection) -> None:
        if reader := await delivery_feedback.addressee(conn, delivery_id):
            await eligibility.lock_addresses(conn, reader[0])
            # An erasure may have ended meanwhile, and its reader must not come back as a contact.
            if await delivery_feedback.addressee(conn, delivery_id):
                await self._log_and_suppress(conn, *reader, event, delivery_id)

    async def _log_and_suppress(
        self,
        conn: Connection,
        project_uid: str,
        email: str,
        event: ProviderEvent,
        delivery_id: int | None = None,
    ) -> api.FeedbackResult:
        contact = await contacts.lock_or_create(conn, project_uid, email)
        if not await feedback.claim(conn, project_uid, contact.id, event):
            return _UNPROCESSED
        details = {
            "provider": event.provider,
            "event_id": event.event_id,
            "feedback_type": event.type,
            "feedback_occurred_at": event.occurred_at,
        }
        await events.append(conn, contact.id, EventType.PROVIDER_FEEDBACK, details)
        await announcing.announce(conn, contact, event.type, delivery_id)
        unsuppressed_at = contact.unsuppressed_at
        soft_bounces = await feedback.soft_bounces(conn, contact.id, unsuppressed_at)
        suppressed = (
            (unsuppressed_at is None or event.occurred_at > unsuppressed_at)
            and self._policy.suppresses(event.type, soft_bounces)
            and await suppression.suppress(
                conn, contact.id, f"provider:{event.provider}:{event.type}"
            )
        )
        if event.type is FeedbackType.COMPLAINT:
            await _suppress_at_new_address(conn, project_uid, email, event)
        return api.FeedbackResult(processed=True, suppressed=suppressed)


async def _suppress_at_new_address(
    conn: Connection, project_uid: str, email: str, event: ProviderEvent
) -> None:
    """A complaint is the reader's no, so it follows them if they have changed their address."""
    if moved := await former_addresses.lock_moved_contact(conn, project_uid, email):
        await suppression.suppress(conn, moved.id, f"provider:{event.provider}:{event.type}")
