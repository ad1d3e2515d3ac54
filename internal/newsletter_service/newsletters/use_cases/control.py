# SPDX-License-Identifier: MIT
"""Pausing, resuming, cancelling and retrying a send, and reading its ledger."""

from newsletter_api import control as api
from newsletter_api.drafts import Newsletter, NewsletterRef
from newsletter_api.errors import AlreadySent, Conflict
from newsletter_api.sending import NewsletterResult
from newsletter_service.core.caller import Caller
from newsletter_service.core.cursors import Cursors
from newsletter_service.core.database import Connection, Database
from newsletter_service.core.keys import KeyRing
from newsletter_service.core.serving import serves
from newsletter_service.delivery.sql import deliveries, ledger_parts, pruned, retries, sends
from newsletter_service.delivery.sql.sends import Progress
from newsletter_service.delivery.use_cases.settling import Settler
from newsletter_service.newsletters.sql import begun, drafts
from newsletter_service.newsletters.use_cases.sending import Sending


class Control:
    def __init__(self, db: Database, keys: KeyRing, sending: Sending, settler: Settler) -> None:
        self._db = db
        self._keys = keys
        self._sending = sending
        self._settler = settler

    @serves(api.PAUSE_SEND)
    async def pause(self, request: NewsletterRef, _: Caller) -> NewsletterResult:
        async with self._db.connection() as conn:
            await sends.pause(conn, (await _under_way(conn, request)).id)
        return NewsletterResult(newsletter=await self._newsletter(request))

    @serves(api.RESUME_SEND)
    async def resume(self, request: NewsletterRef, _: Caller) -> NewsletterResult:
        async with self._db.connection() as conn:
            send = await _under_way(conn, request)
            await retries.make_due(conn, send.id)
            await sends.resume(conn, send.id, self._sending.provider_name)
        self._sending.wake_dispatcher()
        return NewsletterResult(newsletter=await self._newsletter(request))

    @serves(api.CANCEL_SEND)
    async def cancel(self, request: NewsletterRef, _: Caller) -> api.CancelResult:
        async with self._db.connection() as conn:
            send = await _under_way(conn, request)
            # This commits first, so that it stops the mail at once, however long the ledger is.
            await sends.set_cancelled(conn, send.id, True)
        await self._db.transaction(lambda conn: deliveries.cancel(conn, send.id))
        await self._settler.settle(send.id)
        newsletter = await self._newsletter(request)
        return api.CancelResult(newsletter=newsletter, beyond_recall=newsletter.delivery.in_flight)

    @serves(api.RETRY_SEND)
    async def retry(self, request: api.RetrySend, _: Caller) -> api.RetryResult:
        async def requeue(conn: Connection) -> int:
            send = await begun.progress(conn, request)
            if send.imported:
                raise Conflict("the Go service sent this newsletter, so it cannot be retried here")
            if send.cancelled and send.open:
                raise Conflict("the cancelled send has yet to settle; try again in a moment")
            requeued = await deliveries.requeue(conn, send.id, request.states)
            # Only now is the send locked, so that it cannot be pruned after this check.
            await pruned.require_detail(conn, send.id, "it cannot be retried")
            if requeued:
                await sends.keep(conn, send.id)
            if requeued and not send.open:
                await sends.set_cancelled(conn, send.id, False)
                await sends.resume(conn, send.id, self._sending.provider_name)
            return requeued

        requeued = await self._db.transaction(requeue)
        self._sending.wake_dispatcher()
        return api.RetryResult(newsletter=await self._newsletter(request), requeued=requeued)

    @serves(api.LIST_DELIVERIES)
    async def page(self, request: api.ListDeliveries, _: Caller) -> api.DeliveryPage:
        state, email = request.state, request.email
        async with self._db.connection() as conn:
            newsletter = await drafts.get(conn, request.project_uid, request.newsletter_uid)
            send_id = await sends.id_of(conn, newsletter.id)
            cursors = Cursors(self._keys, "deliveries", send_id, state, email)
            after = cursors.read(request.page_token)
            if send_id is None or (state and not getattr(newsletter.delivery, state)):
                return api.DeliveryPage(deliveries=[])
            await pruned.require_detail(conn, send_id)
            await ledger_parts.write_out(conn, send_id)
            rows = await deliveries.page(conn, send_id, request.limit + 1, state, email, after)
        rows, token = cursors.page(rows, request.limit, lambda row: int(row.id))
        return api.DeliveryPage(deliveries=rows, next_page_token=token)

    async def _newsletter(self, request: NewsletterRef) -> Newsletter:
        async with self._db.connection() as conn:
            return await drafts.get(conn, request.project_uid, request.newsletter_uid)


async def _under_way(conn: Connection, request: NewsletterRef) -> Progress:
    send = await begun.progress(conn, request)
    if not send.open:
        raise AlreadySent("the newsletter has already been sent")
    return send
