# SPDX-License-Identifier: MIT
"""One request to the console: who is asking, what they sent, and the ways to answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any, cast
from urllib.parse import quote, urlencode
from zoneinfo import ZoneInfo

from aiohttp import web
from pydantic import BaseModel
from yarl import URL

from newsletter_api.errors import ApiError
from newsletter_api.operation import Operation, Permission, ResponseT
from newsletter_service.console import rendering, responses
from newsletter_service.console.form_state import FormState
from newsletter_service.console.rules.times import zone_named
from newsletter_service.core.caller import Caller
from newsletter_service.core.links import Links
from newsletter_service.core.settings import Settings
from newsletter_service.core.streams import Stream
from newsletter_service.projects.rules.people import SignedIn
from newsletter_service.projects.use_cases.projects import Projects
from newsletter_service.projects.use_cases.sessions import Sessions
from newsletter_service.web.forms import Form
from newsletter_service.web.notes import Notes
from newsletter_service.web.operations import GATE, respond
from newsletter_service.web.pages import identity_of

ROOT = "/console"
OWN = f"{ROOT}/_"
"""Where pages outside any project are. No project's uid starts with an underscore."""
SESSION_COOKIE = "newsletter_session"
_ZONE_COOKIE = "newsletter_zone"
_MESSAGE_COOKIE = "newsletter_message"


@dataclass(frozen=True)
class Console:
    """What every visit shares."""

    settings: Settings
    links: Links
    sessions: Sessions
    projects: Projects
    notes: Notes

    @cached_property
    def public_url(self) -> URL:
        return URL(self.settings.public_base_url)

    @cached_property
    def prefix(self) -> str:
        """The path that a proxy puts before ours."""
        return self.public_url.raw_path.rstrip("/")


class Message(BaseModel):
    """What an action tells the page that follows it."""

    text: str
    tone: str = "good"
    secret: str | None = None
    """Shown once, to be copied."""


@dataclass
class Visit:
    console: Console
    request: web.Request
    person: SignedIn | None = None
    form: Form = field(default_factory=lambda: Form({}))
    problem: ApiError | None = None
    """Why the posted form was refused, while its page is shown again."""

    @property
    def path(self) -> Mapping[str, str]:
        """The values of the path's placeholders."""
        return self.request.match_info

    @cached_property
    def query(self) -> Form:
        query = self.request.query
        return Form({name: query.getall(name) for name in query})

    @property
    def project_uid(self) -> str:
        return self.path.get("project_uid", "")

    @cached_property
    def caller(self) -> Caller:
        return self.person.caller(self.project_uid) if self.person else Caller()

    @cached_property
    def zone(self) -> ZoneInfo:
        """The browser's time zone, which a script keeps in a cookie."""
        return zone_named(self.request.cookies.get(_ZONE_COOKIE, "")) or ZoneInfo("UTC")

    @property
    def is_from_script(self) -> bool:
        return self.request.headers.get("X-Requested-With") == "fetch"

    def can(self, permission: Permission | str) -> bool:
        return Permission(permission) in self.caller.permissions

    async def call(
        self, operation: Operation[Any, ResponseT], file: IO[bytes] | None = None, /, **fields: Any
    ) -> ResponseT:
        """Calls a use case through the gate. Fields that the page's path holds are filled in."""
        result = await self._through_gate(operation, file, fields)
        if isinstance(result, Stream):
            body = b"".join([chunk async for chunk in result.chunks])
            return operation.response.model_validate_json(body)
        return cast(ResponseT, result)

    async def download(
        self, operation: Operation[Any, Any], file: IO[bytes] | None = None, /, **fields: Any
    ) -> web.StreamResponse:
        """Answers as the API does, without holding a long answer in memory."""
        result = await self._through_gate(operation, file, fields)
        return await respond(self.request, operation, result)

    async def _through_gate(
        self, operation: Operation[Any, Any], file: IO[bytes] | None, fields: dict[str, Any]
    ) -> Any:
        known = operation.request.model_fields
        from_path = {name: value for name, value in self.path.items() if name in known}
        request = operation.request.parse(from_path | fields)
        return await self.request.app[GATE].call(operation, request, self.caller, file)

    def url(self, path: str = "", /, *parts: object, **query: object) -> str:
        """`url("/audiences/{}", key, tab="form")`. Parts are quoted; empty values are left out.

        The path is under the project, unless it starts with `/console`.
        """
        path = path.format(*(quote(str(part), safe="") for part in parts))
        if not path.startswith(ROOT):
            path = f"{ROOT}/{self.project_uid}{path}"
        given = {name: value for name, value in query.items() if value not in (None, "", [])}
        return self.console.prefix + path + (f"?{urlencode(given, doseq=True)}" if given else "")

    def own(self, public_url: str) -> str:
        """One of the service's public URLs, on whichever host the console was opened."""
        return self.console.prefix + public_url.removeprefix(self.console.links.base_url)

    def here(self, **changes: object) -> str:
        """This page's URL, with some of its query changed."""
        query = self.query.values | changes
        return self.url(self.request.rel_url.raw_path, **query)

    async def show(self, template: str, /, status: int = 200, **values: object) -> web.Response:
        """A whole page. `template` is relative to the console's `templates`."""
        names = {}
        if self.person and self.project_uid in self.person.roles:
            identity = await identity_of(self.console.projects, self.project_uid)
            names["project_name"] = identity.brand.name or self.project_uid
        sealed = self.request.cookies.get(_MESSAGE_COOKIE)
        message = self.console.notes.open(Message, sealed, ROOT) if sealed else None
        html = self.render(template, message=message, **names, **values)
        response = responses.page(html, self.problem.status if self.problem else status)
        if sealed:
            self.set_cookie(response, _MESSAGE_COOKIE, "", seconds=0)
        return response

    def fragment(self, template: str, /, **values: object) -> web.Response:
        """A part of a page, which a script puts in place."""
        return responses.page(self.render(template, **values))

    def render(self, template: str, /, **values: object) -> str:
        posted_to = self.console.prefix + self.request.rel_url.raw_path
        forms = FormState(posted_to, self.form, self.problem)
        return rendering.render(template, {"visit": self, "forms": forms}, values)

    async def confirm(
        self,
        question: str,
        consequences: Sequence[str],
        *,
        button: str,
        cancel: str,
        cancel_label: str = "Cancel",
        fields: Mapping[str, object] | None = None,
    ) -> web.Response:
        """Says what a destructive step will do. Its button posts `fields` to this same path."""
        return await self.show(
            "confirm.html",
            question=question,
            consequences=consequences,
            button=button,
            cancel=cancel,
            cancel_label=cancel_label,
            fields=fields or {},
        )

    def go_to(
        self, url: str, message: str | None = None, tone: str = "good", *, secret: str | None = None
    ) -> web.Response:
        """Ends an action with a redirect, so that Back and reload never post again."""
        response = responses.redirect(url)
        if message:
            note = Message(text=message[:600], tone=tone, secret=secret)
            sealed = self.console.notes.seal(note, ROOT)
            self.set_cookie(response, _MESSAGE_COOKIE, sealed, seconds=60)
        return response

    def set_cookie(
        self, response: web.StreamResponse, name: str, value: str, *, seconds: int
    ) -> None:
        response.set_cookie(
            name,
            value,
            max_age=seconds,
            path=self.console.prefix + ROOT,
            secure=self.console.public_url.scheme == "https",
            httponly=True,
            samesite="Lax",
        )
