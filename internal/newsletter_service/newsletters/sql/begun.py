# SPDX-License-Identifier: MIT
"""Finds the send of a newsletter that a request names."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from newsletter_api.drafts import NewsletterRef
from newsletter_api.errors import Conflict, NotFound
from newsletter_service.core.database import Connection, Database
from newsletter_service.delivery.sql import ledger_parts, sends
from newsletter_service.delivery.sql.sends import Progress

_NOT_BEGUN = "the newsletter has not begun sending"


async def find_send(conn: Connection, ref: NewsletterRef) -> int | None:
    """None if the newsletter has not begun sending. Raises NotFound."""
    row = await conn.fetchrow(
        """
        SELECT (SELECT id FROM mailing.sends WHERE newsletter_id = n.id) AS send_id
        FROM mailing.newsletters n WHERE id = $1 AND project_uid = $2
        """,
        ref.newsletter_uid,
        ref.project_uid,
    )
    if row is None:
        raise NotFound("newsletter not found")
    send_id: int | None = row["send_id"]
    return send_id


async def get_send(conn: Connection, ref: NewsletterRef) -> int:
    send_id = await find_send(conn, ref)
    if send_id is None:
        raise Conflict(_NOT_BEGUN)
    return send_id


async def progress(
    conn: Connection,
    ref: NewsletterRef,
    *,
    lock: bool = False,
    refusal: str = _NOT_BEGUN,
) -> Progress:
    send_id = await find_send(conn, ref)
    send = None if send_id is None else await sends.progress(conn, send_id, lock=lock)
    if send is None:
        raise Conflict(refusal)
    return send


@asynccontextmanager
async def whole_ledger(db: Database, ref: NewsletterRef) -> AsyncIterator[Connection]:
    """A snapshot that sees every row, even of a send that has only just begun."""
    async with db.connection() as conn:
        if send_id := await find_send(conn, ref):
            await ledger_parts.write_out(conn, send_id)
    async with db.snapshot() as conn:
        yield conn
