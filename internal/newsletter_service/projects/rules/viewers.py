# SPDX-License-Identifier: MIT
"""Keeps every address from a viewer in the console: readers', colleagues' and any in a text.

It looks at all text, so that a new field or operation cannot leak one. A `send` token saves drafts
back as it read them, so it gets only the narrower treatment in `hiding`.
"""

from dataclasses import replace
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from newsletter_api.base import Request
from newsletter_api.errors import ApiError, Forbidden
from newsletter_api.filters import Kind, Operator, walk
from newsletter_api.operation import Permission
from newsletter_service.core.caller import Caller, CallerKind
from newsletter_service.core.streams import Stream
from newsletter_service.projects.rules.addresses import without_addresses

T = TypeVar("T")

_PARTIAL_MATCHES = (Operator.CONTAINS, Operator.STARTS_WITH, Operator.ENDS_WITH)


def is_viewer(caller: Caller) -> bool:
    return caller.kind is CallerKind.PERSON and Permission.READ_READERS not in caller.permissions


def refuse_partial_matches(request: Request) -> None:
    """A name or a field may hold an address too, which counts would spell out."""
    rule = getattr(request, "filter", None)
    for each in walk(rule) if rule else ():
        if each.get("op") in _PARTIAL_MATCHES and each.get(Kind.FIELD) != "email_domain":
            raise Forbidden.about("filter", "a viewer cannot match part of a name or a field")


def cleaned(value: T) -> T:
    """A copy without addresses, since a use case may have cached the original."""
    return cast(T, _cleaned(value))


def clean_error(error: ApiError) -> None:
    error.message = without_addresses(error.message)
    error.args = (error.message,)
    error.fields = [replace(f, message=without_addresses(f.message)) for f in error.fields]


def _cleaned(value: Any) -> Any:
    match value:
        case str():
            # An enum's member is a str too, and has to stay what it is.
            text = without_addresses(value)
            return value if text == value else text
        case list():
            return [_cleaned(each) for each in value]
        case dict():
            return {_cleaned(key): _cleaned(each) for key, each in value.items()}
        case BaseModel():
            changed = {name: new for name, old in value if (new := _cleaned(old)) != old}
            return value.model_copy(update=changed) if changed else value
        case Stream():
            raise Forbidden("a viewer cannot download this")
    return value
