# SPDX-License-Identifier: MIT
"""Seeing a newsletter before it leaves: in a frame, as a test mail, or through a review link."""

from typing import Any, NamedTuple

from aiohttp import web

from newsletter_api.archive import CREATE_REVIEW_LINK, REVOKE_REVIEW_LINKS
from newsletter_api.drafts import GET_NEWSLETTER
from newsletter_api.errors import (
    ApiError,
    Conflict,
    InvalidRequest,
    Unavailable,
    Unprocessable,
)
from newsletter_api.operation import Permission
from newsletter_api.previews import SEND_TEST
from newsletter_api.proofs import GET_PROOF
from newsletter_api.states import Reason
from newsletter_service.console import responses
from newsletter_service.console.routes.newsletters.common import ONE
from newsletter_service.console.rules import mail_words, problems, saved_drafts, send_form
from newsletter_service.console.screens import action, page
from newsletter_service.console.visit import Visit
from newsletter_service.core.errors import MayHaveBeenSent, ProviderRefused

_MOST_TESTERS = 5
_DAY_SECONDS = 24 * 3600


class _TestResult(NamedTuple):
    address: str
    problem: str | None


@page(ONE + "/mail/frame")
async def frame(visit: Visit) -> web.Response:
    try:
        return responses.mail((await visit.call(GET_PROOF)).html)
    except (InvalidRequest, Unprocessable) as error:
        missing = saved_drafts.unwritten(await visit.call(GET_NEWSLETTER))
        obstacle = missing[0] if missing else saved_drafts.obstacle_of(error)
        return responses.mail(visit.render("newsletters/no_mail.html", text=obstacle.text))


@action(ONE + "/test", Permission.SEND)
async def send_test(visit: Visit) -> web.Response:
    draft, addresses = await visit.call(GET_NEWSLETTER), send_form.listed(visit.form.get("to"))
    if missing := saved_drafts.unwritten(draft):
        raise InvalidRequest(missing[0].text)
    if not 1 <= len(addresses) <= _MOST_TESTERS:
        raise InvalidRequest(f"give from 1 to {_MOST_TESTERS} addresses")
    fields = saved_drafts.writing_of(draft) | {"audience_keys": draft.audience_keys}
    if visit.form.get("seen"):
        # The sending page's form came too, and its audiences set the footer's language.
        fields["audience_keys"] = visit.form.all("audience_keys")
    results = [_TestResult(each, await _mail_test(visit, each, fields)) for each in addresses]
    return visit.fragment("newsletters/test_results.html", results=results)


@action(ONE + "/review-link", Permission.SEND)
async def make_review_link(visit: Visit) -> web.Response:
    seconds = (visit.form.number("days") or 0) * _DAY_SECONDS
    link = await visit.call(CREATE_REVIEW_LINK, expires_in=seconds)
    return visit.fragment("newsletters/review_link.html", link=link)


@action(ONE + "/review-link/revoke", Permission.SEND)
async def revoke_review_links(visit: Visit) -> web.Response:
    revoked = (await visit.call(REVOKE_REVIEW_LINKS)).revoked
    return visit.fragment("newsletters/review_link.html", link=None, revoked=revoked)


async def _mail_test(visit: Visit, address: str, fields: dict[str, Any]) -> str | None:
    """What went wrong for this address, if anything did."""
    try:
        result = await visit.call(SEND_TEST, to_email=address, **fields)
    except ApiError as error:
        return _test_problem(error)
    return f"Not sent. {mail_words.REASONS[result.skipped].text}" if result.skipped else None


def _test_problem(error: ApiError) -> str:
    if isinstance(error, Unavailable) and error.reason:
        in_doubt = isinstance(error, MayHaveBeenSent)
        outcome = "It may not have been sent." if in_doubt else "Not sent."
        return f"{outcome} {mail_words.REASONS[Reason(error.reason)].text}"
    if not (error.fields and error.fields[0].field == "to_email"):
        return f"Not sent. {saved_drafts.obstacle_of(error).text}"
    if isinstance(error, Conflict):
        return "Not sent. This address has opted out of the project's mail, or is blocked."
    if isinstance(error, ProviderRefused):
        return "Not sent. The mail provider refused it."
    return f"Not sent. {problems.about_field(error.fields[0])}"
