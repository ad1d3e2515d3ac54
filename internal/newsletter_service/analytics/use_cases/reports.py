# SPDX-License-Identifier: MIT
"""The parts of the console's report that read a send's ledger or its hits."""

from collections.abc import AsyncGenerator
from dataclasses import replace
from datetime import datetime

from newsletter_api import reports as api
from newsletter_api.address import parse_address
from newsletter_api.drafts import NewsletterRef
from newsletter_service.analytics.sql import analytics, reports
from newsletter_service.analytics.sql.reports import Selection
from newsletter_service.core import csv_files
from newsletter_service.core.caller import Caller
from newsletter_service.core.cursors import Cursors
from newsletter_service.core.database import Connection, Database
from newsletter_service.core.keys import KeyRing
from newsletter_service.core.serving import serves
from newsletter_service.core.streams import Stream
from newsletter_service.delivery.sql import pruned
from newsletter_service.newsletters.sql import begun

_READERS_AT_ONCE = 1000
_RARE_SHARE = 0.002


class Reports:
    def __init__(self, db: Database, keys: KeyRing) -> None:
        self._db = db
        self._keys = keys

    @serves(api.LIST_REPORT_READERS)
    async def readers(self, request: api.ListReportReaders, _: Caller) -> api.ReportReaderPage:
        async with begun.whole_ledger(self._db, request) as conn:
            selection = _searching(await _selection(conn, request), request.search)
            cursors = Cursors(self._keys, "report", selection.send_id, request.group)
            after = cursors.read(request.page_token)
            rows = await reports.readers(conn, selection, after, request.limit + 1)
        rows, token = cursors.page(rows, request.limit, lambda row: row["id"])
        readers = [api.ReportReader(**row) for row in rows]
        return api.ReportReaderPage(readers=readers, next_page_token=token)

    @serves(api.EXPORT_REPORT_READERS)
    async def export(self, request: api.ExportReportReaders, _: Caller) -> Stream:
        async with begun.whole_ledger(self._db, request) as conn:
            selection = await _selection(conn, request)

        async def chunks() -> AsyncGenerator[bytes, None]:
            yield csv_files.header_line(api.ReportReader.model_fields)
            after = None
            while True:
                # No connection is held while a slow caller reads.
                async with self._db.snapshot() as conn:
                    await pruned.require_detail(conn, selection.send_id)
                    rows = await reports.readers(conn, selection, after, _READERS_AT_ONCE)
                if rows:
                    yield csv_files.lines(map(_cell, row[1:]) for row in rows)
                if len(rows) < _READERS_AT_ONCE:
                    return
                after = rows[-1]["id"]

        return csv_files.download(f"readers-{request.group}", chunks())

    @serves(api.COUNT_REASONS)
    async def reasons(self, request: NewsletterRef, _: Caller) -> api.ReasonCounts:
        async with begun.whole_ledger(self._db, request) as conn:
            send_id = await begun.get_send(conn, request)
            return api.ReasonCounts(reasons=await reports.reasons(conn, send_id))

    @serves(api.GET_FIRST_HOURS)
    async def first_hours(self, request: NewsletterRef, _: Caller) -> api.FirstHours:
        async with self._db.snapshot() as conn:
            send_id = await begun.get_send(conn, request)
            return api.FirstHours(hours=await reports.first_hours(conn, send_id))


async def _selection(conn: Connection, request: api.ExportReportReaders) -> Selection:
    send = await begun.progress(conn, request)
    await pruned.require_detail(conn, send.id)
    totals = await analytics.totals(conn, send.id)
    members = totals.unique_clicks
    if request.group is api.Group.OPENED:
        members = max(members, totals.unique_opens)
    return Selection(send.id, request.group, is_rare=members < send.accepted * _RARE_SHARE)


def _searching(selection: Selection, search: str) -> Selection:
    try:
        return replace(selection, address=parse_address(search))
    except ValueError:
        return replace(selection, part_of_address=search.lower())


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return "" if value is None else str(value)
