# SPDX-License-Identifier: MIT
"""The client for requests to other services."""

from typing import Any

import httpx


class HttpClient(httpx.AsyncClient):
    """Frees a request and its response as soon as the caller lets go of them.

    An httpx response and its stream refer to each other. A cycle that lasts as long as a request
    is collected rarely, so large bodies, such as Resend's batches, would pile up in between.
    """

    async def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        response = await super().send(request, **options)
        if response.is_closed:
            response.stream = httpx.ByteStream(response.content)
        return response
