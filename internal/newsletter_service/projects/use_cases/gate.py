# SPDX-License-Identifier: MIT
"""The one way from a door to a use case."""

from collections.abc import Iterable, Sequence
from typing import IO, Any

from newsletter_api.base import Request, Response
from newsletter_api.errors import ApiError, Forbidden
from newsletter_api.operation import Operation, Route
from newsletter_service.core.caller import Caller
from newsletter_service.core.serving import AfterCall, marked
from newsletter_service.core.streams import Stream
from newsletter_service.projects.rules import hiding, viewers


def authorise(route: Route, caller: Caller, project_uid: str | None) -> None:
    """A route that names no project must keep to the caller's project by itself."""
    if not route.access.is_trusted:
        return
    if project_uid is not None and caller.project_uid not in (None, project_uid):
        raise Forbidden("this token is for another project")
    if route.permission not in caller.permissions:
        raise Forbidden(f"this needs the permission `{route.permission}`, which the caller lacks")


class Gate:
    def __init__(self, handlers: Iterable[object], after_call: Sequence[AfterCall] = ()) -> None:
        self._after_call = after_call
        self._use_cases = marked("serves", handlers)

    def serves(self, route: Route) -> bool:
        return route.name in self._use_cases

    async def call(
        self,
        operation: Operation[Any, Any],
        request: Request,
        caller: Caller,
        file: IO[bytes] | None = None,
    ) -> Response | Stream:
        """`file` is the body of an upload, which its use case takes as a third argument."""
        authorise(operation, caller, getattr(request, "project_uid", None))
        if not viewers.is_viewer(caller):
            return await self._run(operation, request, caller, file)
        viewers.refuse_partial_matches(request)
        try:
            return viewers.cleaned(await self._run(operation, request, caller, file))
        except ApiError as error:
            viewers.clean_error(error)
            raise

    async def _run(
        self, operation: Route, request: Request, caller: Caller, file: IO[bytes] | None
    ) -> Response | Stream:
        hides = hiding.must_see_no_address(caller)
        if hides:
            hiding.refuse_address_filter(request)
        arguments = (request, caller) if file is None else (request, caller, file)
        result: Response | Stream = await self._use_cases[operation.name](*arguments)
        for observe in self._after_call:
            await observe(operation, request, caller, result)
        if hides:
            hiding.hide_addresses(result)
        return result
