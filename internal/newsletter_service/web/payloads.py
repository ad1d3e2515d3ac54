# SPDX-License-Identifier: MIT
"""JSON in and failures out, the same through every door."""

from typing import Any

import orjson
import structlog

from newsletter_api.base import Failure
from newsletter_api.errors import ApiError, AudienceNotReady, FieldCode, InvalidRequest
from newsletter_service.core.errors import ExplainedOutage

log = structlog.get_logger()

_MAX_VALUES = 550_000
_MAX_FIELDS = 1_000


def json_object(body: bytes) -> dict[str, Any]:
    """orjson refuses invalid UTF-8, lone surrogates and deep nesting by itself."""
    # A draft may be 8 MiB for its pictures' sake. As much JSON would stall the event loop.
    if body.count(b",") > _MAX_VALUES:
        raise InvalidRequest.about("body", "has too many values", FieldCode.TOO_LONG)
    try:
        document = orjson.loads(body or b"{}")
    except orjson.JSONDecodeError as error:
        raise InvalidRequest.about("body", f"is not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise InvalidRequest.about("body", "must be a JSON object")
    if len(document) > _MAX_FIELDS:
        raise InvalidRequest.about("body", "has too many fields", FieldCode.TOO_LONG)
    return document


def as_api_error(error: Exception) -> ApiError:
    """What a caller may be told. The cause of most 5xx errors goes to the log alone."""
    if isinstance(error, ApiError) and error.status < 500:
        # Its traceback would tie the caller's frame, and so the request's body, into a cycle.
        return error.with_traceback(None)
    log.error("request failed", exc_info=error)
    if isinstance(error, ExplainedOutage):
        return error.with_traceback(None)
    if isinstance(error, ApiError):
        return type(error)(
            "internal server error", retry_after=error.retry_after, reason=error.reason
        )
    return ApiError("internal server error")


def failure_json(error: ApiError) -> bytes:
    failure = Failure(
        error=error.code, message=error.message, reason=error.reason, fields=error.fields or None
    )
    if isinstance(error, AudienceNotReady):
        failure.audience_status = error.reason
    return failure.model_dump_json().encode()
