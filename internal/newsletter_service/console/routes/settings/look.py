# SPDX-License-Identifier: MIT
"""A project's look, with a preview that follows the form."""

from aiohttp import web

from newsletter_api.errors import InvalidRequest
from newsletter_api.look import PREVIEW_LOOK
from newsletter_api.operation import Permission
from newsletter_api.projects import GET_PROJECT_SETTINGS, PUT_PROJECT_SETTINGS
from newsletter_service.console import responses
from newsletter_service.console.screens import action, page
from newsletter_service.console.visit import Visit
from newsletter_service.render.theme import DEFAULT_COLOUR
from newsletter_service.web.forms import Form

_FIELDS = ("display_name", "colour", "logo_url", "postal_address")


@page("/settings")
async def look(visit: Visit) -> web.Response:
    return await visit.show(
        "settings/look.html",
        settings=await visit.call(GET_PROJECT_SETTINGS),
        standard_colour=DEFAULT_COLOUR,
        preview_url=visit.url("/settings/preview", **_changes(visit.form)),
    )


@action("/settings", Permission.CONFIGURE, form_page=look)
async def save(visit: Visit) -> web.Response:
    await visit.call(PUT_PROJECT_SETTINGS, **_changes(visit.form))
    return visit.go_to(
        visit.url("/settings"), "Saved. Mail that you send from now on has this look."
    )


@page("/settings/preview")
async def preview(visit: Visit) -> web.Response:
    changes = _changes(visit.query)
    try:
        mail = await visit.call(PREVIEW_LOOK, **changes)
    except InvalidRequest as error:
        # A value is often invalid while it is half typed. Saving says what is wrong with it.
        faulty = {each.field for each in error.fields} or set(changes)
        rest = {name: value for name, value in changes.items() if name not in faulty}
        mail = await visit.call(PREVIEW_LOOK, **rest)
    return responses.mail(mail.html)


def _changes(form: Form) -> dict[str, str | None]:
    changes = {name: form.get(name).strip() or None for name in _FIELDS if name in form.values}
    if colour := changes.get("colour"):
        changes["colour"] = "#" + colour.removeprefix("#")
    return changes
