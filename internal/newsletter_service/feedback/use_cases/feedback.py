# SPDX-License-Identifier: MIT
"""Records deliveries, bounces, complaints and drops, whoever reports them.

An event goes first to its reader's contact and then to its ledger row. Each step is harmless to
repeat, and every source repeats an event until both are done.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Self, TypeVar

from newsletter_api import feedback as api
from newsletter_api.states import FeedbackType
from newsletter_service.consent.sql import confirmations
from newsletter_service.consent.use_cases.confirmation_history import log_as_sent
from newsletter_service.contacts.sql import contacts
from newsletter_service.core import locks
from newsletter_service.core.caller import Caller
from newsletter_service.core.database import Connection, Database
from newsletter_service.core.keys import KeyRing, Purpose
from newsletter_service.core.serving import serves
from newsletter_service.core.settings import FeedbackSettings
from newsletter_service.delivery.rules.evidence import Drop, EvidenceOfDelivery
from newsletter_service.delivery.rules.ledger import Change
from newsletter_service.delivery.sql import delivery_feedback, drops
from newsletter_service.feedback.rules.feedback import (
    DropEvent,
    ProviderEvent,
    Reported,
    SuppressionPolicy,
    find_tag,
)
from newsletter_service.feedback.sql import early_feedback
from newsletter_service.feedback.use_cases.contact_feedback import ContactFeedback

_EARLY_AT_ONCE = 1000

Matched = tuple[int, ProviderEvent]
"""The id of a ledger row, and an event about it."""
_Event = TypeVar("_Event", bound=Reported)


class Feedback:
    def __init__(self, db: Database, keys: KeyRing, policy: SuppressionPolicy) -> None:
        self._db = db
        self._keys = keys
        self._contacts = ContactFeedback(policy)

    @classmethod
    def configured(cls, db: Database, settings: FeedbackSettings) -> Self:
        policy = SuppressionPolicy(settings.feedback_suppress_on, settings.soft_bounce_threshold)
        return cls(db, settings.newsletter_secrets, policy)

    @serves(api.PROCESS_FEEDBACK)
    async def process(self, request: api.ProcessFeedback, _: Caller) -> api.FeedbackResult:
        fields = request.model_dump(exclude={"project_uid"})
        event = ProviderEvent(**fields, tag=find_tag(request.message_id))
        reader = request.project_uid, request.email
        named_row = (await self._find([event])).get(event)
        about_a_mail = event.type is not FeedbackType.PROVIDER_SUPPRESSION

        async def record(conn: Connection) -> api.FeedbackResult:
            row = named_row or await delivery_feedback.latest_mail(conn, *reader, event.occurred_at)
            result = await self._contacts.by_address(conn, *reader, event, row)
            # Only the first copy of an event is matched by address: a replay may follow newer mail.
            if result.processed and about_a_mail and named_row is None:
                await _count_in_latest_mail(conn, *reader, event)
            return result

        result = await self._db.transaction(record)
        if named_row is not None:
            async with self._db.connection() as conn:
                is_theirs = await delivery_feedback.addressee(conn, named_row) == reader
            if is_theirs:
                await self._record_in_ledger(
                    [EvidenceOfDelivery(named_row, event.type, event.occurred_at)]
                )
        return result

    async def take(self, reported: Sequence[Reported]) -> None:
        """Events from a provider, which knows nothing of projects."""
        about_mail: list[Reported] = []
        for event in reported:
            if isinstance(event, DropEvent):
                delivery_id = self._keys.verify_delivery(Purpose.TRACKING, event.tag or "")
                about_mail.append(replace(event, tag=None, delivery_id=delivery_id))
            elif not event.account_wide:
                about_mail.append(event)
            elif event.email:
                await self._in_every_project(event.email, event)
        applied = await self._match_and_apply(about_mail)
        if early := [event for event in about_mail if event not in applied and _names_mail(event)]:
            async with self._db.connection() as conn:
                await early_feedback.keep(conn, early)

    async def take_early(self) -> None:
        """Tries again the events that arrived before the ledger recorded their message."""
        more = True
        while more:
            async with self._db.connection() as conn:
                due = await early_feedback.take_due(conn, _EARLY_AT_ONCE)
            if not due:
                return
            applied = await self._match_and_apply(list(due.values()))
            matched = [number for number, event in due.items() if event in applied]
            async with self._db.connection() as conn:
                await early_feedback.delete_finished(conn, list(due), matched)
            more = len(due) == _EARLY_AT_ONCE and bool(applied)

    async def _match_and_apply(self, reported: Sequence[Reported]) -> set[Reported]:
        """Returns the events that found their ledger row."""
        others = [event for event in reported if isinstance(event, ProviderEvent)]
        found = await self._find(others)
        await self.apply([(delivery_id, event) for event, delivery_id in found.items()])
        dropped = [event for event in reported if isinstance(event, DropEvent)]
        return {*found, *await self._apply_drops(dropped)}

    async def _apply_drops(self, dropped: Sequence[DropEvent]) -> list[DropEvent]:
        untagged = await self._find([event for event in dropped if event.delivery_id is None])
        by_event = {
            event: Drop(delivery_id, event.message_id, event.reason)
            for event in dropped
            if (delivery_id := event.delivery_id or untagged.get(event))
        }
        if not by_event:
            return []
        applied = await self._db.transaction(partial(drops.record, drops=list(by_event.values())))
        return [event for event, drop in by_event.items() if drop in applied]

    async def take_refusals(self, bounced: Sequence[Change]) -> None:
        """Hard bounces that a relay gave as its answer to the message."""
        kind, now = FeedbackType.HARD_BOUNCE, datetime.now(UTC)

        async def suppress(change: Change, conn: Connection) -> None:
            await locks.wait_briefly(conn)
            event = ProviderEvent("smtp", kind, now, f"{change.delivery_id}/{change.attempt}")
            await self._contacts.by_row(change.delivery_id, event, conn)

        for change in bounced:
            await self._db.transaction(partial(suppress, change))
        await self._record_in_ledger(
            [EvidenceOfDelivery(c.delivery_id, kind, now, refused=True) for c in bounced]
        )

    async def apply(
        self, matched: Sequence[Matched], also: Sequence[EvidenceOfDelivery] = ()
    ) -> None:
        for delivery_id, event in matched:
            # A delivery changes no consent, and comes for every reader of every newsletter.
            if event.type is not FeedbackType.DELIVERED:
                await self._db.transaction(partial(self._contacts.by_row, delivery_id, event))
        evidence = [EvidenceOfDelivery(n, e.type, e.occurred_at, e.message_id) for n, e in matched]
        await self._record_in_ledger([*evidence, *also])

    async def _find(self, reported: Sequence[_Event]) -> dict[_Event, int]:
        """The ledger row of each event that has one, by its tag or else its message id."""
        found = {
            event: delivery_id
            for event in reported
            if (delivery_id := self._keys.verify_delivery(Purpose.TRACKING, event.tag or ""))
        }
        if untagged := [(e, e.message_id) for e in reported if e.message_id and e not in found]:
            async with self._db.connection() as conn:
                rows = await delivery_feedback.by_message_id(
                    conn, {wanted for _, wanted in untagged}
                )
            found |= {event: rows[wanted] for event, wanted in untagged if wanted in rows}
        return found

    async def _record_in_ledger(self, evidence: Sequence[EvidenceOfDelivery]) -> None:
        if not evidence:
            return
        sent = {item.delivery_id: item for item in evidence if not item.refused}
        async with self._db.connection() as conn:
            doubted = await confirmations.unaccepted(conn, list(sent))
        for delivery_id in doubted:
            await self._db.transaction(partial(log_as_sent, evidence=sent[delivery_id]))
        await self._db.transaction(lambda conn: delivery_feedback.record(conn, evidence))

    async def _in_every_project(self, email: str, event: ProviderEvent) -> None:
        async with self._db.connection() as conn:
            projects = await contacts.projects_that_know(conn, email)
        for uid in projects:
            await self._db.transaction(
                partial(self._contacts.by_address, project_uid=uid, email=email, event=event)
            )


async def _count_in_latest_mail(
    conn: Connection, project_uid: str, email: str, event: ProviderEvent
) -> None:
    delivery_id = await delivery_feedback.latest_mail(conn, project_uid, email, event.occurred_at)
    if delivery_id is not None:
        evidence = EvidenceOfDelivery(delivery_id, event.type, event.occurred_at)
        await delivery_feedback.record(conn, [evidence])


def _names_mail(event: Reported) -> bool:
    return bool(event.message_id or (isinstance(event, DropEvent) and event.delivery_id))
