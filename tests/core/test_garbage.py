# SPDX-License-Identifier: MIT
"""The service collects cycles rarely, so a large body must be freed without the collector."""

import gc
import weakref

import pytest

from newsletter_api.errors import NotFound
from newsletter_service.core.http_client import HttpClient
from newsletter_service.web.payloads import as_api_error
from support.resend import Resend


@pytest.fixture(autouse=True)
def no_collector():
    gc.disable()
    yield
    gc.enable()


async def test_an_answered_request_is_freed_at_once():
    async with Resend() as peer, HttpClient() as http:
        response = await http.post(f"{peer.url}/emails", content=b"{}")
        assert response.json()["statusCode"] == 401
        request = weakref.ref(response.request)

        del response

        assert request() is None


def test_a_refusal_does_not_keep_the_request_that_it_answers():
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
