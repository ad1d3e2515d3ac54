# SPDX-License-Identifier: MIT
"""Marks old sends as pruned, and removes their detail a batch at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from newsletter_api.reports import Hour
from newsletter_service.core.database import Connection
from newsletter_service.core.template import Field, Slot, Template, field_keys
from newsletter_service.delivery.rules.ledger import id_range
from newsletter_service.delivery.sql.delivery_feedback import RETURNED
from newsletter_service.delivery.sql.hold import NEWSLETTERS_ARE_HELD
from newsletter_service.delivery.sql.pruned import PRUNED_AT
from newsletter_service.delivery.sql.samples import REST_WAITS

# What needs the detail is refused from the mark on, but the detail stays this much longer. So a
# count, an export or a send that passed its check just before the mark still reads all of it.
_GRACE = "interval '1 hour'"

_AT_REST = f"NOT s.open AND s.queued + s.in_flight = 0 AND NOT {NEWSLETTERS_ARE_HELD}"


def _ago(seconds: str) -> str:
    """In seconds, since a day of Postgres's may have 23 hours, and filters count days of 24."""
    return f"now() - make_interval(secs => {seconds})"


_EXPIRED = f"""
    SELECT id FROM mailing.sends s
    WHERE kind = 'newsletter' AND {_AT_REST} AND NOT {REST_WAITS}
      AND greatest(started_at, settled_at) < {_ago("$1")} AND {PRUNED_AT} IS NULL
      AND (SELECT status FROM mailing.newsletters WHERE id = s.newsletter_id) = 'sent'
"""


async def any_expired(conn: Connection, seconds: float) -> bool:
    """Whether a send is still to be marked, locked or not."""
    return bool(await conn.fetchval(f"SELECT EXISTS ({_EXPIRED})", seconds))


async def lock_expired(conn: Connection, seconds: float) -> int | None:
    """A send to mark. A retry changes the send's row, so it either comes first or sees the mark."""
    send_id: int | None = await conn.fetchval(
        f"{_EXPIRED} ORDER BY id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED", seconds
    )
    return send_id


async def mark(conn: Connection, send_id: int, seconds: float, first_hours: Sequence[Hour]) -> None:
    await conn.execute(
        f"""
        WITH unsynced AS (UPDATE mailing.sends SET sync_at = NULL WHERE id = $1)
        INSERT INTO mailing.pruned_sends (send_id, last_hit_at, first_hours, horizon, due_at)
        VALUES ($1, (SELECT max(at) FROM mailing.hits WHERE send_id = $1 AND NOT machine), $3,
                {_ago("$2")}, now() + {_GRACE})
        ON CONFLICT DO NOTHING
        """,
        send_id,
        seconds,
        [hour.model_dump(mode="json") for hour in first_hours],
    )


async def advance_horizons(conn: Connection, seconds: float) -> None:
    """A hit stays for RETENTION from its own time, so a send with hits left has a daily round."""
    await conn.execute(
        f"""
        UPDATE mailing.pruned_sends SET horizon = {_ago("$1")}, due_at = now() + {_GRACE}
        WHERE send_id = ANY(ARRAY(
            SELECT send_id FROM mailing.pruned_sends p
            WHERE due_at IS NULL AND horizon < {_ago("$1")} - interval '24 hours'
              AND EXISTS (SELECT FROM mailing.hits WHERE send_id = p.send_id OFFSET 0)
            FOR NO KEY UPDATE SKIP LOCKED))
        """,
        seconds,
    )


async def lock_due(conn: Connection) -> int | None:
    """A send with detail to remove, on which no other replica is working."""
    send_id: int | None = await conn.fetchval(
        f"""
        SELECT send_id FROM mailing.pruned_sends p
        WHERE due_at <= now() AND (SELECT {_AT_REST} FROM mailing.sends s WHERE id = p.send_id)
        ORDER BY send_id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
        """
    )
    return send_id


class _Merged(NamedTuple):
    """Which of a reader's values the links need."""

    first_name: bool
    last_name: bool
    keys: list[str]


def _merged_into(links: Sequence[Template]) -> _Merged:
    named = {part.field for link in links for part in link if isinstance(part, Slot)}
    return _Merged(Field.FIRST_NAME in named, Field.LAST_NAME in named, field_keys(*links))


async def move_rows(conn: Connection, send_id: int, links: Sequence[Template], limit: int) -> int:
    """Replaces ledger rows with slim ones, in one statement. Returns how many."""
    moved = await conn.fetchval(
        f"""
        WITH gone AS (
            DELETE FROM mailing.deliveries WHERE id = ANY(ARRAY(
                SELECT id FROM mailing.deliveries WHERE id BETWEEN $1 AND $2
                ORDER BY id LIMIT $3 FOR UPDATE))
            RETURNING *, hashtextextended(message_id, 0) AS message_key
        ), receipts AS (
            DELETE FROM mailing.receipts
            WHERE message_key = ANY(ARRAY(SELECT message_key FROM gone))
              AND delivery_id BETWEEN $1 AND (SELECT max(id) FROM gone)
        ), reasons AS (
            INSERT INTO mailing.reason_totals AS t (send_id, state, reason, count)
            SELECT id >> 32, state, reason, count(*) FROM gone
            WHERE state <> 'accepted' AND reason IS NOT NULL GROUP BY 1, 2, 3
            ON CONFLICT (send_id, state, reason) DO UPDATE SET count = t.count + excluded.count
        ), kept AS (
            INSERT INTO mailing.pruned_deliveries
                (id, message_key, unsubscribed_at, via_committee, via_audience, email, mishap,
                 link_values)
            SELECT id, message_key, unsubscribed_at, via_committee, via_audience, email,
                   CASE WHEN state <> 'accepted' THEN state WHEN {RETURNED} THEN 'bounced' END,
                   nullif(jsonb_strip_nulls(jsonb_build_object(
                       'first_name', CASE WHEN $4 THEN nullif(first_name, '') END,
                       'last_name', CASE WHEN $5 THEN nullif(last_name, '') END,
                       'fields', (SELECT jsonb_object_agg(key, fields -> key)
                                  FROM unnest($6::text[]) AS key WHERE fields ? key))), '{{}}')
            FROM gone ORDER BY id
        )
        SELECT count(*) FROM gone
        """,
        *id_range(send_id),
        limit,
        *_merged_into(links),
    )
    return int(moved)


async def sweep_hits(conn: Connection, send_id: int, limit: int) -> bool:
    """Deletes those of the next readers' hits that are past the horizon. True ends the round."""
    finished = await conn.fetchval(
        """
        WITH round AS (SELECT horizon, swept_to FROM mailing.pruned_sends WHERE send_id = $1),
        batch AS (
            SELECT reader FROM (
                SELECT reader FROM mailing.hits
                WHERE send_id = $1 AND reader > (SELECT swept_to FROM round)
                ORDER BY reader LIMIT $2) AS next
            ORDER BY reader DESC LIMIT 1
        ), deleted AS (
            DELETE FROM mailing.hits WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM (
                    SELECT ctid, at FROM mailing.hits
                    WHERE send_id = $1 AND reader > (SELECT swept_to FROM round)
                      AND reader <= (TABLE batch) OFFSET 0) AS passed
                WHERE at < (SELECT horizon FROM round)))
        )
        UPDATE mailing.pruned_sends
        SET swept_to = coalesce((TABLE batch), ''),
            due_at = CASE WHEN EXISTS (TABLE batch) THEN due_at END
        WHERE send_id = $1 RETURNING due_at IS NULL
        """,
        send_id,
        limit,
    )
    return bool(finished)
