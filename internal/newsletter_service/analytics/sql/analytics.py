# SPDX-License-Identifier: MIT
"""Reads a send's figures from its totals, and its failed addresses from the ledger."""

from newsletter_api.analytics import DailyClicks, DailyOpens, LinkClicks
from newsletter_service.analytics.rules.analytics import Totals
from newsletter_service.core.database import Connection
from newsletter_service.delivery.rules.ledger import id_range
from newsletter_service.delivery.sql.delivery_feedback import RETURNED


async def totals(conn: Connection, send_id: int) -> Totals:
    [row] = await conn.fetch(
        """
        SELECT t.*, s.unsubscribed, s.imported, s.tracks_opens,
               CASE WHEN p.send_id IS NOT NULL THEN p.last_hit_at ELSE (
                   SELECT max(at) FROM mailing.hits WHERE send_id = $1 AND NOT machine
               ) END AS last_hit_at,
               jsonb_array_length(s.links) > 0 AS tracks_clicks
        FROM mailing.sends s LEFT JOIN mailing.totals t ON t.send_id = s.id
        LEFT JOIN mailing.pruned_sends p ON p.send_id = s.id WHERE s.id = $1
        """,
        send_id,
    )
    return Totals(**{name: row[name] for name in Totals._fields if row[name] is not None})


async def daily(conn: Connection, send_id: int) -> tuple[list[DailyOpens], list[DailyClicks]]:
    query = "SELECT day AS date, * FROM mailing.daily_totals WHERE send_id = $1 ORDER BY day"
    rows = await conn.fetch(query, send_id)
    return (
        [DailyOpens(**row) for row in rows if row["opens"]],
        [DailyClicks(**row) for row in rows if row["clicks"]],
    )


async def top_links(conn: Connection, send_id: int, limit: int) -> list[LinkClicks]:
    rows = await conn.fetch(
        """
        SELECT (SELECT links -> link ->> 'label' FROM mailing.sends WHERE id = $1) AS url,
               clicks, unique_clicks
        FROM mailing.link_totals WHERE send_id = $1 AND clicks > 0
        ORDER BY clicks DESC, unique_clicks DESC, link LIMIT $2
        """,
        send_id,
        limit,
    )
    return [LinkClicks(**row) for row in rows]


async def failed_addresses(conn: Connection, send_id: int, limit: int) -> list[str]:
    rows = await conn.fetch(
        f"""
        SELECT email FROM mailing.deliveries
        WHERE id BETWEEN $1 AND $2 AND email IS NOT NULL
          -- This repeats the condition of the index deliveries_in_trouble.
          AND (reason NOT IN ('cancelled', 'retry_requested', 'provider_skipped', 'fanout_disabled')
               OR bounced_at IS NOT NULL)
          AND (state = 'failed' OR {RETURNED})
        ORDER BY id LIMIT $3
        """,
        *id_range(send_id),
        limit,
    )
    return [row[0] for row in rows]
