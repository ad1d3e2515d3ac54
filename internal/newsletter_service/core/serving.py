# SPDX-License-Identifier: MIT
"""Binds a use case to its operation, which is all that a door needs in order to offer it."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from typing import IO, Any, TypeVar

from newsletter_api.base import Reduced, Request
from newsletter_api.operation import Operation, RequestT, ResponseT, Route
from newsletter_service.core.caller import Caller
from newsletter_service.core.streams import Stream

T = TypeVar("T")

AfterCall = Callable[[Route, Request, Caller, object], Awaitable[None]]
"""Told of each operation that has succeeded, with its result. It must not raise."""


_Method = Callable[[Any, RequestT, Caller], Awaitable[ResponseT | Reduced | Stream]]
_UploadMethod = Callable[[Any, RequestT, Caller, IO[bytes]], Awaitable[ResponseT | Stream]]


def serves(
    operation: Operation[RequestT, ResponseT],
) -> Callable[[_Method[RequestT, ResponseT]], _Method[RequestT, ResponseT]]:
    return marking("serves", operation.name)


def serves_upload(
    operation: Operation[RequestT, ResponseT],
) -> Callable[[_UploadMethod[RequestT, ResponseT]], _UploadMethod[RequestT, ResponseT]]:
    return marking("serves", operation.name)


def marking(mark: str, route_name: str) -> Callable[[T], T]:
    def decorate(method: T) -> T:
        vars(method).setdefault(mark, []).append(route_name)
        return method

    return decorate


def marked(mark: str, handlers: Iterable[object]) -> dict[str, Any]:
    """The handlers' methods that carry this mark, by route name."""
    return {
        name: method
        for handler in handlers
        for _, method in inspect.getmembers(handler, inspect.ismethod)
        for name in getattr(method, mark, ())
    }
