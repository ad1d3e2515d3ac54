# SPDX-License-Identifier: MIT
"""Reads the JSON records that LFX's services send, in which any field may be missing or null."""

from collections.abc import Mapping
from typing import Any

import msgspec

from newsletter_service.core.lfx.directory import Member

# A member has some twenty other fields. Skipping them takes a fifth of the time of reading them.
_MEMBER_LIST = msgspec.json.Decoder(list[Member] | None)


def text_field(record: Any, name: str) -> str:
    value = record.get(name) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""


def as_member(record: Mapping[str, Any]) -> Member:
    return Member(
        text_field(record, "email"),
        text_field(record, "first_name"),
        text_field(record, "last_name"),
    )


def read_members(reply: bytes) -> list[Member] | None:
    """None if the reply is not a list of records."""
    try:
        return _MEMBER_LIST.decode(reply) or []
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
