# SPDX-License-Identifier: MIT
"""CSV files for download, in which no text can become a spreadsheet's formula."""

import codecs
import csv
import io
import re
from collections.abc import AsyncGenerator, Iterable
from urllib.parse import quote

from newsletter_service.core.streams import Stream

# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
_CELL_START = r"(?:^|(?<=;))"
_FORMULA = r"""(?=['" ]*+[=+\-@])"""
_UNGUARDED = re.compile(_CELL_START + _FORMULA)
_GUARDED = re.compile(f"{_CELL_START}'{_FORMULA}")


def download(name: str, chunks: AsyncGenerator[bytes, None]) -> Stream:
    """`chunks` are a `header_line`, and then `lines`."""
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}.csv"}
    return Stream(chunks, "text/csv; charset=utf-8", headers)


def header_line(names: Iterable[str]) -> bytes:
    # Without the mark, Excel reads UTF-8 as its own legacy encoding.
    return codecs.BOM_UTF8 + lines([names])


def lines(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(guard, row) for row in rows)
    return text.getvalue().encode()


def guard(text: str) -> str:
    """`unguard` undoes it exactly."""
    return _UNGUARDED.sub("'", text) if text and (";" in text or not text[0].isalnum()) else text


def unguard(cell: str) -> str:
    return _GUARDED.sub("", cell) if "'" in cell else cell
