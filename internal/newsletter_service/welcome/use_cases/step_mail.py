# SPDX-License-Identifier: MIT
"""Composes a step's mail as the project now stands, and keeps it in the step's send."""

import re
from dataclasses import dataclass, replace
from functools import partial
from uuid import UUID

from newsletter_api.audience_setup import PreviewStepText
from newsletter_api.drafts import Writing
from newsletter_api.errors import InvalidRequest
from newsletter_api.previews import Preview
from newsletter_api.welcome import StepText
from newsletter_service.contacts.rules.audiences import Audience
from newsletter_service.core.database import Connection, Database
from newsletter_service.core.lfx.directory import Author
from newsletter_service.core.links import NO_NEWSLETTER
from newsletter_service.core.mail import TrackedLink
from newsletter_service.delivery.rules.ledger import SendKind
from newsletter_service.delivery.sql import sends
from newsletter_service.delivery.sql.sends import NewSend
from newsletter_service.newsletters.use_cases.composing import Composed, Composer, Written
from newsletter_service.newsletters.use_cases.previews import make_preview
from newsletter_service.newsletters.use_cases.sending import Sending
from newsletter_service.render.newsletter import CommitteeReaders
from newsletter_service.welcome.rules.steps import Step, with_new_links

Text = Step | StepText | PreviewStepText

_WEB_URL = re.compile(r"\{\{\s*web_url\s*\}\}", re.IGNORECASE)


@dataclass(frozen=True)
class Version:
    written: Written
    composed: Composed
    links: tuple[TrackedLink, ...]
    """Those of every version so far."""
    is_stored: bool


class StepMail:
    def __init__(self, db: Database, composer: Composer, sending: Sending) -> None:
        self._db = db
        self._composer = composer
        self._sending = sending

    async def version(self, audience: Audience, text: Text, saved: Step | None) -> Version:
        """Changes nothing. `saved` is the step that the text is for, unless that is new."""
        written = await self._written(audience, text)
        stored, mailed_links = None, tuple[TrackedLink, ...]()
        if saved:
            async with self._db.connection() as conn:
                stored = await sends.frozen_mail(conn, saved.send_id)
                mailed_links = await sends.tracked_links(conn, saved.send_id)
        composed = await self._compose(audience, written, NO_NEWSLETTER)
        await self._sending.require_declared_fields(audience.project_uid, composed)
        links = with_new_links(mailed_links, composed.rendered.links)
        if links != composed.rendered.links:
            number_of = {link: number for number, link in enumerate(links)}
            numbers = [number_of[link] for link in composed.rendered.links]
            composed = await self._compose(audience, written, NO_NEWSLETTER, link_numbers=numbers)
        if stored is None:
            return Version(written, composed, links, is_stored=False)
        mail = replace(composed.mail, group_id=stored[0].group_id)
        is_stored = (mail, links) == (stored[0], mailed_links)
        return Version(written, replace(composed, mail=mail), links, is_stored)

    async def preview(self, audience: Audience, text: Text) -> Preview:
        written = await self._written(audience, text)
        compose = partial(self._compose, audience, written, is_preview=True)
        return await make_preview(self._sending, audience.project_uid, compose, written.embedded)

    async def test(self, audience: Audience, text: Text) -> Composed:
        written = await self._written(audience, text)
        return await self._compose(audience, written, None, is_test=True)

    async def store(
        self, conn: Connection, audience: Audience, saved: Step | None, version: Version
    ) -> int:
        """Returns the step's send. The series is locked, and unchanged since `version` began."""
        project_uid, composed = audience.project_uid, version.composed
        await version.written.embedded.store(conn, project_uid)
        await self._composer.pictures.keep(conn, project_uid, composed.mail, version.links)
        send = NewSend(
            kind=SendKind.WELCOME,
            project_uid=project_uid,
            newsletter_id=None,
            audience_ids=[audience.id],
            provider=None,
            mail=composed.mail,
            links=version.links,
            trace={},
            withdrawable=False,
            tracks_opens=composed.tracks_opens,
        )
        if saved is None:
            return await sends.insert(conn, send)
        if not version.is_stored:
            await sends.replace_mail(conn, saved.send_id, send)
        return saved.send_id

    async def _written(self, audience: Audience, text: Text) -> Written:
        if _WEB_URL.search(text.body_markdown):
            raise InvalidRequest.about("body_markdown", "has web_url, but a step has no web copy")
        writing = Writing(
            subject=text.subject,
            body_markdown=text.body_markdown,
            preheader=text.preheader,
            language=audience.language,
        )
        return await self._composer.written(audience.project_uid, writing)

    async def _compose(
        self,
        audience: Audience,
        written: Written,
        tracked_as: UUID | None,
        *,
        is_test: bool = False,
        is_preview: bool = False,
        link_numbers: list[int] | None = None,
    ) -> Composed:
        composed = await self._composer.compose(
            audience.project_uid,
            written.content,
            reply_mailbox=None,
            author=Author(),
            tracked_as=tracked_as,
            committee_readers=CommitteeReaders.NONE,
            is_test=is_test,
            is_preview=is_preview,
            embedded=written.embedded,
            has_web_copy=False,
            link_numbers=link_numbers,
        )
        return replace(composed, mail=composed.mail.for_audience(audience.id, audience.name))
