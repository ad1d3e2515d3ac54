# SPDX-License-Identifier: MIT
"""Writes an audience as a CSV file that a spreadsheet opens safely and an import reads back."""

from collections.abc import AsyncGenerator, Iterable
from typing import Any

from newsletter_api import importing as api
from newsletter_api.audiences import AudienceRef
from newsletter_service.contacts.rules.fields import as_text
from newsletter_service.contacts.rules.tags import listed_tags
from newsletter_service.contacts.sql import audiences, fields
from newsletter_service.core import csv_files
from newsletter_service.core.caller import Caller
from newsletter_service.core.database import Database
from newsletter_service.core.serving import serves
from newsletter_service.core.streams import Stream
from newsletter_service.importing.rules.tag_cells import join_tags
from newsletter_service.importing.sql import exporting


class Exporter:
    def __init__(self, db: Database) -> None:
        self._db = db

    @serves(api.EXPORT_AUDIENCE)
    async def export(self, request: AudienceRef, _: Caller) -> Stream:
        async def chunks() -> AsyncGenerator[bytes, None]:
            async with self._db.connection() as conn, conn.transaction():
                audience = await audiences.get(conn, request.project_uid, request.audience_key)
                keys = list(await fields.declared(conn, request.project_uid))
                header = [*exporting.HEADER, "tags", *(api.FIELD_PREFIX + key for key in keys)]
                yield csv_files.header_line(header)
                async for rows in exporting.batches(conn, audience.id):
                    yield csv_files.lines(_cells(row, keys) for row in rows)

        return csv_files.download(request.audience_key, chunks())


def _cells(row: Iterable[Any], field_keys: list[str]) -> list[str]:
    *cells, tags, values = row
    cells.append(join_tags(listed_tags(tags)) if tags else "")
    return cells + [as_text(values.get(key, "")) for key in field_keys]
