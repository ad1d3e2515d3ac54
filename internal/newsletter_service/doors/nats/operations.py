# SPDX-License-Identifier: MIT
"""Answers one request from a peer: reads it, calls its use case, and fits the reply to the bus."""

from contextlib import aclosing
from typing import Any

from newsletter_api.base import Response
from newsletter_api.errors import FieldCode, InvalidRequest, ReplyTooLarge
from newsletter_api.operation import Operation
from newsletter_service.core.caller import Caller, CallerKind
from newsletter_service.core.streams import Stream
from newsletter_service.projects.rules.permissions import WRITING
from newsletter_service.projects.use_cases.gate import Gate
from newsletter_service.web.payloads import json_object

# The bus proves nobody's identity, so no peer may send mail under a person's name.
_PEER = Caller(CallerKind.PEER, "nats-peer", WRITING)


async def answer(
    operation: Operation[Any, Any], gate: Gate, payload: bytes, max_reply_bytes: int
) -> bytes:
    if len(payload) > operation.max_body_bytes:
        raise InvalidRequest.about(
            "body", f"is over {operation.max_body_bytes} bytes", FieldCode.TOO_LONG
        )
    result = await gate.call(operation, operation.request.parse(json_object(payload)), _PEER)
    reply = await _encoded(result, max_reply_bytes)
    if len(reply) > max_reply_bytes:
        advice = "ask for fewer with limit" if "limit" in operation.places else "read it over HTTP"
        if "include_bodies" in operation.places:
            advice += ", or set include_bodies to false"
        raise ReplyTooLarge(
            f"the request was carried out, but its reply is over the {max_reply_bytes} bytes "
            f"that the bus carries: {advice}"
        )
    return reply


async def _encoded(result: Response | Stream, limit: int) -> bytes:
    """A stream is read only until it is known not to fit."""
    if isinstance(result, Response):
        return result.__pydantic_serializer__.to_json(result)
    reply = bytearray()
    async with aclosing(result.chunks) as chunks:
        async for chunk in chunks:
            reply += chunk
            if len(reply) > limit:
                break
    return bytes(reply)
