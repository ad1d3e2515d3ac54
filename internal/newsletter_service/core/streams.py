# SPDX-License-Identifier: MIT
"""Responses that are sent piece by piece."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

import msgspec


@dataclass(frozen=True)
class Stream:
    """A response too large to hold in memory. Refuse the request before returning one."""

    chunks: AsyncGenerator[bytes, None]
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)


_encode = msgspec.json.Encoder(enc_hook=str).encode


def json_stream(
    head: dict[str, object],
    name: str,
    batches: AsyncGenerator[Sequence[object], None],
    tail: Callable[[], dict[str, object]] = dict,
) -> Stream:
    """An object with the fields of `head`, one long array, and what `tail` then has to add."""

    async def chunks() -> AsyncGenerator[bytes, None]:
        opening, separator = _encode(head | {name: []})[:-2], b""
        async with aclosing(batches):
            async for batch in batches:
                if batch:
                    items = _encode(batch)[1:-1]
                    yield opening + separator + items
                    opening, separator = b"", b","
        yield opening + _encode({"": []} | tail()).removeprefix(b'{"":[')

    return Stream(chunks())
