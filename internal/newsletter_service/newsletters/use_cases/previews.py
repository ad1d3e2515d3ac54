# SPDX-License-Identifier: MIT
"""Previews and test sends."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from uuid import UUID, uuid4

import orjson
from msgspec.structs import replace

from newsletter_api import previews as api
from newsletter_api.control import Delivery
from newsletter_api.editor import PREVIEW_FOR_READER, PreviewForReader
from newsletter_api.errors import Conflict, NotFound, Unavailable
from newsletter_api.states import DeliveryState, Reason
from newsletter_service.contacts.sql import contacts
from newsletter_service.core.background import polls
from newsletter_service.core.caller import Caller
from newsletter_service.core.database import Connection, Database
from newsletter_service.core.errors import MayHaveBeenSent, ProviderRefused
from newsletter_service.core.lfx.directory import Directory
from newsletter_service.core.limits.limiter import Limiter
from newsletter_service.core.limits.rate import Rate
from newsletter_service.core.mail import Mail
from newsletter_service.core.serving import serves
from newsletter_service.core.template import Reader, clean_name, fill
from newsletter_service.delivery.rules.ledger import SendKind, awaits_evidence
from newsletter_service.delivery.sql import deliveries, sends
from newsletter_service.images.use_cases.hosting import Embedded
from newsletter_service.newsletters.sql.recipients import Candidates
from newsletter_service.newsletters.use_cases.composing import Composed, Composer, Written
from newsletter_service.newsletters.use_cases.own_address import require_own_address
from newsletter_service.newsletters.use_cases.sending import Prepared, Sending
from newsletter_service.render.newsletter import ContentWarning

_TEST_WAIT_SECONDS = 15
_NO_TOKEN = "0" * 64
_SAMPLE_READER = Reader(
    0, 0, "reader@example.org", tracking_token=_NO_TOKEN, unsubscribe_token=_NO_TOKEN
)


def preview_of(
    mail: Mail, warnings: Sequence[ContentWarning], reader: Reader = _SAMPLE_READER
) -> api.Preview:
    return api.Preview(
        subject=fill(mail.subject, reader),
        html=fill(mail.html, reader),
        text=fill(mail.text, reader),
        warnings=[api.PreviewWarning(code=w.code, message=w.message) for w in warnings],
    )


async def make_preview(
    sending: Sending,
    project_uid: str,
    compose: Callable[[UUID | None], Awaitable[Composed]],
    embedded: Embedded,
    reader: Reader = _SAMPLE_READER,
) -> api.Preview:
    """`compose` is given the id to track the mail as, or None for no tracking."""
    # Tracking counts towards the size warning, but its links would lead nowhere yet.
    tracked = await compose(uuid4())
    await sending.require_declared_fields(project_uid, tracked)
    mail, warnings = tracked.mail, tracked.rendered.warnings
    if tracked.tracks_opens or tracked.rendered.links:
        mail = (await compose(None)).mail
    preview = preview_of(mail, warnings, reader)
    preview.html = embedded.shown_in(preview.html)
    return preview


class Previews:
    def __init__(
        self,
        db: Database,
        hash_keys: list[bytes],
        composer: Composer,
        sending: Sending,
        limiter: Limiter,
        test_rate: Rate,
        directory: Directory | None,
    ) -> None:
        self._db = db
        self._hash_keys = hash_keys
        self._composer = composer
        self._sending = sending
        self._limiter = limiter
        self._test_rate = test_rate
        self._directory = directory

    @serves(api.PREVIEW_NEWSLETTER)
    async def preview(self, request: api.PreviewNewsletter, caller: Caller) -> api.Preview:
        return await self._preview(request, caller, _SAMPLE_READER)

    @serves(PREVIEW_FOR_READER)
    async def preview_for_reader(self, request: PreviewForReader, caller: Caller) -> api.Preview:
        async with self._db.connection() as conn:
            contact = await contacts.find(conn, request.project_uid, request.reader_email)
        if contact is None:
            raise NotFound.about("reader_email", "is not the address of any reader")
        # Their tokens stay blank, so that no link in a preview can act for them.
        reader = replace(
            _SAMPLE_READER,
            email=contact.email,
            first_name=clean_name(contact.first_name),
            last_name=clean_name(contact.last_name),
            fields={
                key: value if isinstance(value, str) else orjson.dumps(value).decode()
                for key, value in contact.fields.items()
            },
        )
        return await self._preview(request, caller, reader)

    async def _preview(
        self, request: api.PreviewNewsletter, caller: Caller, reader: Reader
    ) -> api.Preview:
        written = await self._written(request)
        author, embedded = await self._composer.author(caller), written.embedded
        writing = request.project_uid, written.content, request.ed_reply_email, author
        compose = partial(self._composer.compose, *writing, is_preview=True, embedded=embedded)
        return await make_preview(self._sending, request.project_uid, compose, embedded, reader)

    @serves(api.SEND_TEST)
    async def send_test(self, request: api.SendTest, caller: Caller) -> api.SendTestResult:
        written = await self._written(request)
        author = await self._composer.author(caller)
        composed = await self._composer.compose(
            request.project_uid,
            written.content,
            request.ed_reply_email,
            author,
            None,
            is_test=True,
            embedded=written.embedded,
        )
        await self._sending.require_declared_fields(request.project_uid, composed)
        return await self.mail_test(
            request.project_uid, composed, request.to_email, caller, written.embedded
        )

    async def _written(self, request: api.PreviewNewsletter | api.SendTest) -> Written:
        language = request.language or await self._sending.language_of_audiences(
            request.project_uid, request.audience_keys
        )
        writing = request.model_copy(update={"language": language})
        return await self._composer.written(request.project_uid, writing)

    async def mail_test(
        self,
        project_uid: str,
        composed: Composed,
        to_email: str,
        caller: Caller,
        embedded: Embedded | None = None,
    ) -> api.SendTestResult:
        """It goes through the ledger, so it obeys opt-outs like any other mail."""
        await require_own_address(to_email, caller, self._directory)
        await self._limiter.charge(self._test_rate, "test sends", caller.name)
        reader = Candidates(project_uid, self._hash_keys, [], [to_email], [""], [""])

        async def enqueue(conn: Connection) -> int:
            if embedded:
                await embedded.store(conn, project_uid)
            send_id, size = await self._sending.enqueue(
                conn, Prepared(composed, reader), SendKind.TEST
            )
            if not size:
                raise Conflict.about(
                    "to_email", "has opted out of this project's mail, or is suppressed"
                )
            return send_id

        send_id = await self._db.transaction(enqueue)
        self._sending.wake_dispatcher()
        delivery = await self._first_attempt(send_id)
        if delivery.state is DeliveryState.FAILED:
            raise ProviderRefused.about(
                "to_email", f"the mail provider refused it ({delivery.reason})"
            )
        if delivery.state in (DeliveryState.QUEUED, DeliveryState.IN_FLIGHT):
            async with self._db.connection() as conn:
                await sends.set_cancelled(conn, send_id, True)
                await deliveries.cancel(conn, send_id)
        if delivery.state is DeliveryState.IN_FLIGHT:
            raise MayHaveBeenSent(
                "the test may not have been sent: the mail provider has not answered",
                reason=Reason.TIMEOUT,
            )
        if delivery.state is DeliveryState.QUEUED:
            why = delivery.reason or "no worker took it in time"
            raise Unavailable(f"the test was not sent: {why}", reason=delivery.reason)
        if delivery.state is DeliveryState.UNKNOWN:
            raise MayHaveBeenSent(
                f"the test may not have been sent: {delivery.reason}", reason=delivery.reason
            )
        skipped = delivery.reason if delivery.state is DeliveryState.SKIPPED else None
        return api.SendTestResult(ok=skipped is None, skipped=skipped)

    async def _first_attempt(self, send_id: int) -> Delivery:
        """The row after its first attempt, or still waiting for it when time is up."""
        async for _ in polls(_TEST_WAIT_SECONDS):
            async with self._db.connection() as conn:
                [delivery] = await deliveries.page(conn, send_id, 1)
            answered = delivery.attempts and delivery.state is not DeliveryState.IN_FLIGHT
            if answered and not awaits_evidence(delivery.state, delivery.reason):
                break
        return delivery
