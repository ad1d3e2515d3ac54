# SPDX-License-Identifier: MIT
"""Reports on a newsletter, from our own tables alone."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from asyncpg import Record

from newsletter_api import analytics as api
from newsletter_api.drafts import NewsletterRef
from newsletter_api.states import DeliveryState
from newsletter_service.analytics.rules.analytics import Totals
from newsletter_service.analytics.sql import activity, analytics, shares
from newsletter_service.core.caller import Caller, CallerKind
from newsletter_service.core.concurrency import read_ahead
from newsletter_service.core.database import Connection, Database
from newsletter_service.core.figures import mailed, rate
from newsletter_service.core.serving import serves
from newsletter_service.core.streams import Stream, json_stream
from newsletter_service.delivery.sql import pruned, sends
from newsletter_service.newsletters.sql import begun, drafts

_FAILED_SHOWN = 1000
_LINKS_SHOWN = 20
_READERS_AT_ONCE = 1000


class Analytics:
    def __init__(self, db: Database) -> None:
        self._db = db

    @serves(api.GET_ANALYTICS)
    async def summary(self, request: NewsletterRef, _: Caller) -> api.Analytics:
        async with self._db.snapshot() as conn:
            return await _summary(conn, request)

    @serves(api.GET_RECIPIENT_ANALYTICS)
    async def recipients(self, request: NewsletterRef, caller: Caller) -> Stream:
        async with begun.whole_ledger(self._db, request) as conn:
            newsletter = await drafts.get(conn, request.project_uid, request.newsletter_uid)
            send_id = await sends.id_of(conn, newsletter.id) or 0
            await pruned.require_detail(conn, send_id)
            tracks_opens = bool(send_id) and (await analytics.totals(conn, send_id)).tracks_opens
        total, found = newsletter.total_recipients, 0
        # Self Serve would show a skipped reader as "Pending" for ever.
        hidden_state = DeliveryState.SKIPPED if caller.kind is CallerKind.GATEWAY else None

        async def rows_from(start: int) -> list[Record]:
            # No connection is held while a slow caller reads.
            async with self._db.snapshot() as conn:
                await pruned.require_detail(conn, send_id)
                return await activity.of_rows(conn, send_id, start, _READERS_AT_ONCE)

        async def batches() -> AsyncGenerator[Sequence[object], None]:
            nonlocal found
            starts = range(0, total if send_id else 0, _READERS_AT_ONCE)
            async with aclosing(read_ahead(map(rows_from, starts))) as pages:
                async for rows in pages:
                    found += len(rows)
                    yield [
                        activity.read(row, tracks_opens=tracks_opens)
                        for row in rows
                        if row["state"] != hidden_state
                    ]

        head = {"newsletter_id": newsletter.id, "total_recipients": total}
        return json_stream(head, "recipients", batches(), lambda: {"complete": found == total})


async def _summary(conn: Connection, request: NewsletterRef) -> api.Analytics:
    newsletter = await drafts.get(conn, request.project_uid, request.newsletter_uid)
    # No send has the id 0, so a newsletter that has not begun finds nothing.
    send_id = await sends.id_of(conn, newsletter.id) or 0
    totals = await analytics.totals(conn, send_id) if send_id else Totals()
    daily_opens, daily_clicks = await analytics.daily(conn, send_id)
    ledger = newsletter.delivery
    were_mailed = mailed(ledger.accepted, ledger.unknown, imported=totals.imported)
    shares_by_channel = await shares.by_channel(conn, newsletter.id)
    failed, bounces = ledger.failed + totals.returned, totals.hard_bounces + totals.soft_bounces
    reported = bool(totals.delivery_reports or totals.returned or totals.complaints)
    failed_shown = 0 if newsletter.detail_removed_at else min(failed, _FAILED_SHOWN)
    bounces_known = reported or bounces > 0
    opens_unknown = totals.imported and not totals.tracks_opens
    # Of a send with no records, the Go service showed every recipient as delivered.
    deliverable = were_mailed if opens_unknown else ledger.accepted
    return api.Analytics(
        newsletter_id=newsletter.id,
        subject=newsletter.subject,
        status=newsletter.status,
        sent_at=newsletter.sent_at,
        total_recipients=newsletter.total_recipients,
        mailed=were_mailed,
        delivery=ledger,
        last_event_at=max(filter(None, (totals.last_event_at, totals.last_hit_at)), default=None),
        deliveries_reported=totals.delivery_reports > 0,
        delivered=totals.delivered if totals.delivery_reports else deliverable - totals.returned,
        failed=failed,
        failed_recipients=await analytics.failed_addresses(conn, send_id, failed_shown),
        detail_removed_at=newsletter.detail_removed_at,
        bounces_reported=reported,
        bounces=bounces if bounces_known else None,
        hard_bounces=totals.hard_bounces if bounces_known else None,
        soft_bounces=totals.soft_bounces if reported else None,
        complaints=totals.complaints if reported else None,
        unsubscribes=totals.unsubscribed,
        opens_tracked=totals.tracks_opens,
        total_opens=totals.opens,
        unique_opens=totals.unique_opens,
        machine_opens=totals.machine_opens,
        open_rate=None if opens_unknown else rate(totals.unique_opens, were_mailed),
        daily_opens=daily_opens,
        clicks_tracked=totals.tracks_clicks,
        total_clicks=totals.clicks,
        unique_clicks=totals.unique_clicks,
        machine_clicks=totals.machine_clicks,
        click_rate=rate(totals.unique_clicks, were_mailed),
        click_to_open_rate=rate(totals.unique_clicks, totals.unique_opens),
        daily_clicks=daily_clicks,
        top_links=await analytics.top_links(conn, send_id, _LINKS_SHOWN),
        total_shares=sum(shares_by_channel.values()),
        shares_by_channel=shares_by_channel,
        total_page_views=newsletter.page_view_count or 0,
    )
