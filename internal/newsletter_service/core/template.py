# SPDX-License-Identifier: MIT
"""Text with per-reader slots, and the fast way to fill it."""

import html
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from operator import itemgetter
from urllib.parse import quote

import msgspec

MAX_NAME_LENGTH = 64
RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
"""Unicode's ranges for right-to-left scripts, for use in a character class."""
ISOLATED = '<span dir="auto">{}</span>'
"""Keeps text from reordering its surroundings. Mail clients know this better than <bdi>."""

_REORDERS = re.compile(f"[{RIGHT_TO_LEFT}\u200f\u202a-\u202e\u2066-\u2069]")


class Reader(msgspec.Struct, gc=False):
    """One claimed ledger row, with everything that a slot can ask for."""

    delivery_id: int
    attempt: int
    email: str
    first_name: str = ""
    last_name: str = ""
    tracking_token: str = ""
    unsubscribe_token: str = ""
    confirm_token: str = ""
    via_committee: bool = False
    failures: int = 0
    doubted_for: float | None = None
    """Seconds since an earlier attempt that may have been sent."""
    drops: int = 0
    """How many earlier messages the provider accepted and then dropped unsent."""
    fields: Mapping[str, str] | None = None
    """Their values for the declared fields that the mail names, as they were when it began."""


class _LongestValues(dict[str, str]):
    def get(self, key: str, default: object = None) -> str:
        # A backslash is the character that grows most in JSON without growing in HTML.
        return "\\" * 1000


_NAME, _TOKEN = "\U0010ffff" * MAX_NAME_LENGTH, "0" * 64
LONGEST_READER = Reader(
    0,
    0,
    "a" * 254,
    _NAME,
    _NAME,
    _TOKEN,
    _TOKEN,
    _TOKEN,
    via_committee=True,
    fields=_LongestValues(),
)
"""For checking that a message fits a provider's limit."""


class Field(StrEnum):
    """An attribute of Reader. Tokens are 64 hex digits; names have passed `clean_name`."""

    EMAIL = "email"
    FIRST_NAME = "first_name"
    LAST_NAME = "last_name"
    TRACKING_TOKEN = "tracking_token"
    UNSUBSCRIBE_TOKEN = "unsubscribe_token"
    CONFIRM_TOKEN = "confirm_token"
    DECLARED = "fields"
    """One of the project's declared fields, which its slot's `key` names."""
    VIA_COMMITTEE = "via_committee"
    """A switch: its slot shows its `fallback`, unescaped, to a committee's readers only."""

    @property
    def is_token(self) -> bool:
        return self in _TOKENS


_TOKENS = {Field.TRACKING_TOKEN, Field.UNSUBSCRIBE_TOKEN, Field.CONFIRM_TOKEN}


class Context(StrEnum):
    """Where a value lands, which decides how it is escaped."""

    TEXT = "text"
    HTML = "html"
    """Safe anywhere in HTML, including an attribute."""
    LTR_HTML = "ltr_html"
    """An element's text in left-to-right mail, where only a right-to-left value is isolated."""
    RTL_HTML = "rtl_html"
    """An element's text in mail with right-to-left blocks, where every value is isolated."""
    URL = "url"


# A character is at most four bytes as it is, six as "&#x27;" and twelve when percent-encoded.
MAX_VALUE_BYTES = {
    Context.TEXT: 4 * MAX_NAME_LENGTH,
    Context.HTML: 6 * MAX_NAME_LENGTH,
    Context.URL: 12 * MAX_NAME_LENGTH,
}
"""The room that a line of mail keeps for a name or a field's value, once it is escaped."""


def _in_rtl_html(value: str) -> str:
    return ISOLATED.format(html.escape(value))


def _in_ltr_html(value: str) -> str:
    is_plain = value.isascii() or not _REORDERS.search(value)
    return html.escape(value) if is_plain else _in_rtl_html(value)


_ESCAPES: dict[Context, Callable[[str], str]] = {
    Context.TEXT: str,
    Context.HTML: html.escape,
    Context.LTR_HTML: _in_ltr_html,
    Context.RTL_HTML: _in_rtl_html,
    Context.URL: lambda value: quote(value, safe=""),
}


@dataclass(frozen=True, slots=True)
class Slot:
    field: Field
    context: Context = Context.TEXT
    fallback: str = ""
    key: str = ""

    def value(self, reader: Reader) -> str:
        if self.field is Field.VIA_COMMITTEE:
            return self.fallback if reader.via_committee else ""
        value: str = self._declared(reader) if self.key else getattr(reader, self.field)
        if self.field in _TOKENS:
            return value
        return _ESCAPES[self.context](value or self.fallback)

    def _declared(self, reader: Reader) -> str:
        """One line, cut to the room that a name has: 64 characters at worst, 256 of plain ASCII."""
        if reader.fields is None:
            return ""
        context = self.context if self.context in MAX_VALUE_BYTES else Context.HTML
        value = _one_line(reader.fields.get(self.key, ""))[: MAX_VALUE_BYTES[Context.TEXT]]
        while excess := max(0, len(_ESCAPES[context](value).encode()) - MAX_VALUE_BYTES[context]):
            # No character takes more than twelve bytes, so this never cuts more than it must.
            value = value[: -max(1, excess // 12)]
        return value


Template = tuple[str | Slot, ...]
Filler = Callable[[Reader], bytes]


def clean_name(name: str) -> str:
    """A reader's name as one bounded line, which is what makes it safe in a header."""
    return _one_line(name)[:MAX_NAME_LENGTH]


def _one_line(text: str) -> str:
    if not text.isprintable():
        text = "".join(" " if _breaks_a_line(character) else character for character in text)
    return text.strip()


def _breaks_a_line(character: str) -> bool:
    return character < " " or "\x7f" <= character <= "\x9f" or character in "\u2028\u2029"


def field_keys(*templates: Template) -> list[str]:
    """The keys of the declared fields that the templates name."""
    slots = (part for template in templates for part in template if isinstance(part, Slot))
    return sorted({slot.key for slot in slots if slot.key})


def fill(template: Template, reader: Reader) -> str:
    return "".join(part if isinstance(part, str) else part.value(reader) for part in template)


class Stencil:
    """A message encoded once and split at its slots, so that a reader costs one join.

    A filler that appears many times, like the token in each tracked link, runs once.
    """

    def __init__(self, parts: Iterable[bytes | Filler]) -> None:
        self._constants = [b""]
        fillers: dict[Filler, int] = {}
        order = [0]
        for part in parts:
            if not isinstance(part, bytes):
                order.append(-1 - fillers.setdefault(part, len(fillers)))
            elif order[-1] >= 0:
                self._constants[-1] += part
            else:
                order.append(len(self._constants))
                self._constants.append(part)
        # Values follow the constants in reverse, where the negative indexes find them.
        self._fillers = list(reversed(fillers))
        self._arrange = itemgetter(*order) if fillers else None

    def fill(self, reader: Reader) -> bytes:
        if self._arrange is None:
            return self._constants[0]
        values = [filler(reader) for filler in self._fillers]
        return b"".join(self._arrange(self._constants + values))
