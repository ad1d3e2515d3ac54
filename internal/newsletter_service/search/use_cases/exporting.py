# SPDX-License-Identifier: MIT
"""Writes the contacts who match as a CSV file, for a spreadsheet.

It lacks the evidence of consent that an audience's export has. If it is imported all the same, the
rows of those who get no mail are refused for their status.
"""

from collections.abc import AsyncGenerator, Mapping
from datetime import datetime

import asyncpg

from newsletter_api import reader_care as api
from newsletter_api.importing import FIELD_PREFIX
from newsletter_service.contacts.rules.fields import as_text
from newsletter_service.contacts.rules.tags import listed_tags
from newsletter_service.contacts.sql import audiences, fields
from newsletter_service.core import csv_files
from newsletter_service.core.caller import Caller
from newsletter_service.core.database import Database
from newsletter_service.core.serving import serves
from newsletter_service.core.streams import Stream
from newsletter_service.search.sql import matching, search

_TEXTS = ("email", "first_name", "last_name")
_TIMES = ("created_at", "opted_out_at", "suppressed_at")
_HEADER = (
    *_TEXTS,
    "created_at",
    "project_opt_out_at",
    "suppressed_at",
    "status",
    "subscribed_to",
    "tags",
)


class ContactExporter:
    def __init__(self, db: Database) -> None:
        self._db = db

    @serves(api.EXPORT_CONTACTS)
    async def export(self, request: api.ExportContacts, _: Caller) -> Stream:
        async def chunks() -> AsyncGenerator[bytes, None]:
            async with self._db.snapshot() as conn:
                matches = await matching.resolve(conn, request, request.filter)
                keys = list(await fields.declared(conn, request.project_uid))
                listed = await audiences.of_project(conn, request.project_uid)
                names = {audience.id: audience.name for audience in listed}
                yield csv_files.header_line([*_HEADER, *(FIELD_PREFIX + key for key in keys)])
                async for rows in search.batches(conn, matches):
                    yield csv_files.lines(_cells(row, names, keys) for row in rows)

        return csv_files.download("readers", chunks())


def _cells(row: asyncpg.Record, audience_names: Mapping[int, str], keys: list[str]) -> list[str]:
    return [
        *(row[name] for name in _TEXTS),
        *(_time(row[name]) for name in _TIMES),
        "subscribed" if row["mailed_by"] else "gets no mail",
        ", ".join(name for each, name in audience_names.items() if each in row["mailed_by"]),
        ", ".join(listed_tags(row["tags"])),
        *(as_text(row["fields"].get(key, "")) for key in keys),
    ]


def _time(value: datetime | None) -> str:
    return value.isoformat(timespec="seconds") if value else ""
