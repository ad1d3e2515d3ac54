# SPDX-License-Identifier: MIT
"""Picks the send whose provider records are read next, and its rows that lack one."""

from typing import NamedTuple

from newsletter_service.core.database import Connection
from newsletter_service.delivery.rules.ledger import id_range
from newsletter_service.feedback.rules.sync import Undecided


class Turn(NamedTuple):
    send_id: int
    start: int
    group_id: str
    size: int


async def take_turn(conn: Connection, provider: str, lease_seconds: float) -> Turn | None:
    """Leases the next send that is due, unless it is still sending at full speed."""
    row = await conn.fetchrow(
        """
        UPDATE mailing.sends s SET sync_at = now() + make_interval(secs => $2)
        WHERE id = (
            SELECT id FROM mailing.sends
            WHERE provider = $1 AND sync_at <= now() AND kind = 'newsletter'
              AND (NOT open OR paused OR trouble IS NOT NULL
                   OR (in_flight = 0 AND accepted + unknown > 0))
            ORDER BY sync_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
        RETURNING id, sync_from,
            (SELECT group_id::text FROM mailing.newsletters WHERE id = s.newsletter_id),
            queued + in_flight + accepted + failed + unknown + skipped
        """,
        provider,
        lease_seconds,
    )
    return None if row is None else Turn(*row)


async def postpone(conn: Connection, send_id: int, start: int, seconds: float) -> None:
    await conn.execute(
        """
        UPDATE mailing.sends SET sync_from = $2, sync_at = now() + make_interval(secs => $3)
        WHERE id = $1
        """,
        send_id,
        start,
        seconds,
    )


async def back_off(conn: Connection, send_id: int, start: int) -> None:
    """Postpones the sync by half the send's age, or ends it once complete or four days old.

    Settling restarts the sync, so a send that was paused for longer loses nothing.
    """
    await conn.execute(
        """
        UPDATE mailing.sends s SET sync_from = $2, sync_at = (
            SELECT now() + least(greatest(age / 2, '1 second'), '12 hours')
            FROM (SELECT now() - coalesce(settled_at, started_at) AS age,
                         (SELECT delivered + returned FROM mailing.totals WHERE send_id = s.id)
                             AS decided) AS send
            WHERE (age < '4 days' OR (open AND NOT paused))
              AND (open OR accepted + unknown > coalesce(decided, 0)))
        WHERE id = $1
        """,
        send_id,
        start,
    )


async def undecided(conn: Connection, send_id: int, start: int, count: int) -> list[Undecided]:
    first = id_range(send_id)[0] + start
    rows = await conn.fetch(
        """
        SELECT id, email, message_id, provider_group FROM mailing.deliveries
        WHERE id BETWEEN $1 AND $2 AND attempt > 0 AND state NOT IN ('failed', 'skipped')
          AND email IS NOT NULL AND delivered_at IS NULL AND bounced_at IS NULL
        """,
        first,
        first + count - 1,
    )
    return [Undecided(*row) for row in rows]


async def complained(conn: Connection, delivery_ids: list[int]) -> set[int]:
    rows = await conn.fetch(
        "SELECT id FROM mailing.deliveries WHERE id = ANY($1) AND complained_at IS NOT NULL",
        delivery_ids,
    )
    return {row[0] for row in rows}


async def handles(conn: Connection, send_id: int, start: int, count: int) -> list[str]:
    first = id_range(send_id)[0]
    rows = await conn.fetch(
        """
        SELECT DISTINCT provider_group FROM mailing.deliveries
        WHERE id BETWEEN $1 AND $2 AND provider_group IS NOT NULL
        """,
        first + max(0, start),
        first + start + count - 1,
    )
    return [row[0] for row in rows]
