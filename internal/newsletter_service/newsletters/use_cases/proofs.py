# SPDX-License-Identifier: MIT
"""A saved newsletter's mail and recipients, made by the same steps as its send."""

from collections.abc import AsyncGenerator, Sequence

from newsletter_api import proofs as api
from newsletter_api.drafts import NewsletterRef
from newsletter_api.errors import AlreadySent
from newsletter_api.states import Status
from newsletter_service.core import csv_files
from newsletter_service.core.caller import Caller
from newsletter_service.core.database import Database
from newsletter_service.core.mail import Mail
from newsletter_service.core.serving import serves
from newsletter_service.core.streams import Stream
from newsletter_service.delivery.sql import sends
from newsletter_service.newsletters.sql import drafts, recipients
from newsletter_service.newsletters.use_cases.composing import Composer
from newsletter_service.newsletters.use_cases.previews import preview_of
from newsletter_service.newsletters.use_cases.recipients import Recipients
from newsletter_service.newsletters.use_cases.sending import Sending
from newsletter_service.render.newsletter import ContentWarning


class Proofs:
    def __init__(
        self, db: Database, composer: Composer, sending: Sending, recipients: Recipients
    ) -> None:
        self._db = db
        self._composer = composer
        self._sending = sending
        self._recipients = recipients

    @serves(api.GET_PROOF)
    async def proof(self, request: NewsletterRef, caller: Caller) -> api.Proof:
        async with self._db.connection() as conn:
            newsletter = await drafts.get(conn, request.project_uid, request.newsletter_uid)
            send_id = await sends.id_of(conn, newsletter.id)
            frozen = None if send_id is None else await sends.frozen_mail(conn, send_id)
        if frozen:
            return _proof_of(frozen[0], ())
        own, others = await self._sending.compose(newsletter, await self._composer.author(caller))
        warnings = {each: None for mail in (own, *others) for each in mail.rendered.warnings}
        return _proof_of(own.mail, list(warnings))

    @serves(api.EXPORT_RECIPIENTS)
    async def export_recipients(self, request: NewsletterRef, _: Caller) -> Stream:
        async with self._db.connection() as conn:
            draft = await drafts.get(conn, request.project_uid, request.newsletter_uid)
        if draft.status not in (Status.DRAFT, Status.SCHEDULED):
            raise AlreadySent("the newsletter has been sent; its report lists its readers")
        found = await self._recipients.resolve(draft)
        columns = ("email", "first_name")

        async def chunks() -> AsyncGenerator[bytes, None]:
            async with self._db.connection() as conn, conn.transaction():
                yield csv_files.header_line(columns)
                async for rows in recipients.batches(conn, found):
                    yield csv_files.lines([row.get(name, "") for name in columns] for row in rows)

        return csv_files.download("recipients", chunks())


def _proof_of(mail: Mail, warnings: Sequence[ContentWarning]) -> api.Proof:
    return api.Proof(
        **dict(preview_of(mail, warnings)),
        from_name=mail.sender.name,
        from_address=mail.sender.address,
        reply_to=mail.sender.reply_to,
    )
