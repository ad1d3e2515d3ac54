# SPDX-License-Identifier: MIT
"""Large bodies do not pile up in reference cycles."""

import gc
import weakref

import pytest

from newsletter_api.errors import NotFound
from newsletter_service.core.http_client import HttpClient
from newsletter_service.web.payloads import as_api_error
from support.console import person_in
from support.memory import peak_megabytes
from support.resend import Resend


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


async def test_an_answered_request_is_freed_at_once(no_collector):
    async with Resend() as peer, HttpClient() as http:
        response = await http.post(f"{peer.url}/emails", content=b"{}")
        assert response.json()["statusCode"] == 401
        request = weakref.ref(response.request)

        del response

        assert request() is None


def test_a_refusal_does_not_keep_the_request_that_it_answers(no_collector):
    class Request:
        pass

    def refuse(request):
        try:
            raise NotFound("no such thing")
        except NotFound as error:
            refusal = as_api_error(error)
        return refusal.status, weakref.ref(request)

    status, request = refuse(Request())

    assert (status, request()) == (404, None)


async def test_the_pages_of_refused_forms_do_not_pile_up(private_world):
    replica = await private_world.start()
    owner = await person_in(private_world)
    # One wide character makes Python keep the whole text at four bytes each.
    fields = {"colour": "no colour", "postal_address": "😀" + "a" * 950_000}

    async def peak_after(posts):
        for _ in range(posts):
            assert (await owner.post("/settings", **fields)).status == 400
        return peak_megabytes(replica)

    at_first = await peak_after(2)

    assert await peak_after(60) < at_first + 150
