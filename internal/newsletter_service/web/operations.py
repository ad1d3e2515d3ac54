# SPDX-License-Identifier: MIT
"""Offers an operation over HTTP: gathers its request, calls its use case, writes its response."""

import asyncio
import math
import re
from contextlib import aclosing
from typing import Any, get_origin

import structlog
from aiohttp import web

from newsletter_api.base import Response
from newsletter_api.errors import ApiError, FieldCode, InvalidRequest
from newsletter_api.operation import Operation, Place, RequestT
from newsletter_service.core.caller import Caller
from newsletter_service.core.streams import Stream
from newsletter_service.projects.use_cases.gate import Gate
from newsletter_service.web.admission import ADMISSION
from newsletter_service.web.payloads import failure_json, json_object
from newsletter_service.web.request_ids import HEADER, REQUEST_ID
from newsletter_service.web.routing import Handler

log = structlog.get_logger()

_IF_MATCH = re.compile(r'(?:W/)?"([0-9]{1,18})"|([0-9]{1,18})')
_BODY_SECONDS = 30
_STALLED_READER_SECONDS = 30
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


GATE = web.AppKey("gate", Gate)


def json_handler(operation: Operation[Any, Any]) -> Handler:
    async def handle(request: web.Request, caller: Caller) -> web.StreamResponse:
        result = await request.app[GATE].call(
            operation, await read_request(request, operation), caller
        )
        return await respond(request, operation, result)

    return handle


async def respond(
    request: web.Request, operation: Operation[Any, Any], result: Response | Stream
) -> web.StreamResponse:
    if not isinstance(result, Stream):
        return json_response(result, operation.status)
    if operation.is_upload:  # It has been admitted as a transfer already.
        return await _write_stream(request, result)
    async with request.app[ADMISSION].transfer(request):
        return await _write_stream(request, result)


async def read_request(request: web.Request, operation: Operation[RequestT, Any]) -> RequestT:
    elsewhere: dict[str, object] = dict(request.match_info)
    if operation.needs_if_match:
        elsewhere["version"] = _version(request)
    if not operation.has_body:
        # Self Serve adds parameters of its own to every query.
        query = {
            name: request.query.getall(name) if _repeats(operation, name) else value
            for name, value in request.query.items()
            if value and operation.places.get(name) is Place.QUERY
        }
        return operation.request.parse(query | elsewhere)
    body = json_object(await read_body(request, operation.max_body_bytes))
    if misplaced := body.keys() & elsewhere:
        raise InvalidRequest.about(min(misplaced), "is not a known field", FieldCode.UNKNOWN_FIELD)
    return operation.request.parse(body | elsewhere)


def _repeats(operation: Operation[Any, Any], name: str) -> bool:
    """A query gives a list by repeating the parameter."""
    return get_origin(operation.request.model_fields[name].annotation) is list


async def read_body(request: web.Request, limit: int) -> bytes:
    too_large = InvalidRequest.about("body", f"is over {limit} bytes", FieldCode.TOO_LONG)
    if (request.content_length or 0) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            while chunk := await request.content.read(limit + 1 - len(body)):
                body += chunk
                if len(body) > limit:
                    raise too_large
    except (OSError, web.RequestPayloadError):
        raise InvalidRequest.about("body", "did not arrive whole") from None
    return bytes(body)


def _version(request: web.Request) -> int:
    match = _IF_MATCH.fullmatch(request.headers.get("If-Match", "").strip())
    if match is None:
        raise InvalidRequest.about("If-Match", 'must be the version in quotes, as in "3"')
    return int(match[1] or match[2])


def json_response(result: Response, usual_status: int = 200) -> web.Response:
    status, headers = result.http_status(usual_status), _PRIVATE | result.http_headers()
    if status == 204:
        return web.Response(status=status, headers=headers)
    body = result.__pydantic_serializer__.to_json(result)
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")


def error_response(error: ApiError) -> web.Response:
    headers = dict(_PRIVATE)
    if error.retry_after is not None:
        headers["Retry-After"] = str(math.ceil(error.retry_after))
    if error.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    body = failure_json(error)
    return web.Response(
        body=body, status=error.status, headers=headers, content_type="application/json"
    )


async def _write_stream(request: web.Request, stream: Stream) -> web.StreamResponse:
    headers = _PRIVATE | stream.headers | {"Content-Type": stream.content_type}
    response = web.StreamResponse(headers=headers | {HEADER: request[REQUEST_ID]})
    async with aclosing(stream.chunks) as chunks:
        # Until the first chunk is at hand, a failure can still be an error response.
        chunk = await anext(chunks, None)
        try:
            await response.prepare(request)
            # aiohttp would write a HEAD's body too, where the next response belongs.
            while chunk is not None and request.method != "HEAD":
                async with asyncio.timeout(_STALLED_READER_SECONDS):
                    await response.write(chunk)
                chunk = await anext(chunks, None)
        except Exception as error:
            log.warning("a streamed response was cut short", exc_info=error)
            # Abort the connection, so that the client does not take a part for the whole.
            if request.transport is not None:
                request.transport.abort()
    return response
