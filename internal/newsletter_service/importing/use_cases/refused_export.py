# SPDX-License-Identifier: MIT
"""Reads a file again, and gives the rows that an import with the same options refuses."""

import asyncio
import codecs
import csv
import io
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from newsletter_api.errors import InvalidRequest
from newsletter_api.import_steps import EXPORT_REFUSED_ROWS, ExportRefusedRows
from newsletter_api.importing import CSV
from newsletter_service.core.caller import Caller
from newsletter_service.core.serving import serves_upload
from newsletter_service.core.streams import Stream
from newsletter_service.importing.rules.columns import Columns
from newsletter_service.importing.rules.field_keys import FieldKeys
from newsletter_service.importing.rules.refused_rows import RefusedTable
from newsletter_service.importing.rules.rows import NeverSubscribed, Refused, RowReader
from newsletter_service.importing.rules.sheet import open_sheet
from newsletter_service.importing.rules.tables import Table
from newsletter_service.importing.use_cases.unpacker import Unpacker

_ROWS_BETWEEN_YIELDS = 100


class RefusedExport:
    def __init__(self, unpacker: Unpacker) -> None:
        self._unpacker = unpacker

    @serves_upload(EXPORT_REFUSED_ROWS)
    async def export(self, request: ExportRefusedRows, _: Caller, file: IO[bytes]) -> Stream:
        """`file` must stay open until the stream has been read."""

        async def chunks() -> AsyncGenerator[bytes, None]:
            async with self._unpacker.tables(file, request) as tables:
                wanted = [table for table in tables if request.of_sheet in (None, table.name)]
                if not wanted:
                    raise InvalidRequest.about("of_sheet", "is not among the sheets that are read")
                rows = _rows(wanted[0], request)
                mark = codecs.BOM_UTF8  # Without it, Excel reads UTF-8 as a legacy encoding.
                while batch := list(islice(rows, _ROWS_BETWEEN_YIELDS)):
                    text = io.StringIO()
                    csv.writer(text).writerows(filter(None, batch))
                    if text.tell():
                        yield mark + text.getvalue().encode()
                        mark = b""
                    await asyncio.sleep(0)

        return Stream(chunks(), f"{CSV}; charset=utf-8")


def _rows(table: Table, request: ExportRefusedRows) -> Iterator[list[str] | None]:
    """The header, then an item for each row, which is None unless the row is refused."""
    with open_sheet(table, request) as sheet:
        columns = Columns(sheet, request)
        reader = RowReader(table, columns, FieldKeys({}), request, caller="")
        refused_table = RefusedTable(columns, reader.status_of_everyone())
        yield refused_table.header()
        for line, cells in sheet.rows():
            try:
                with suppress(NeverSubscribed):
                    reader.read(line, list(cells))  # It pads the list that it is given.
            except Refused as refused:
                yield refused_table.row(line, cells, refused)
            else:
                yield None
