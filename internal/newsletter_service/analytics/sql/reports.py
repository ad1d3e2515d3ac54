# SPDX-License-Identifier: MIT
"""Reads parts of a send's ledger and hits for the console's report."""

from dataclasses import dataclass

import asyncpg

from newsletter_api.reports import FIRST_HOURS, Group, Hour, ReasonCount
from newsletter_service.analytics.rules.tracking import OPEN
from newsletter_service.analytics.sql.tracking import hits_of
from newsletter_service.core.database import Connection
from newsletter_service.delivery.rules.ledger import id_range
from newsletter_service.delivery.sql.delivery_feedback import RETURNED

# `reason IS NOT NULL` lets Postgres use the index deliveries_with_reason.
_IN_LEDGER = {
    Group.ALL: "true",
    Group.UNSUBSCRIBED: "unsubscribed_at IS NOT NULL",
    Group.COMPLAINED: "complained_at IS NOT NULL",
    Group.BOUNCED: f"({RETURNED} OR (hard_bounce AND reason = 'hard_bounce'))",
    Group.WAITING: "state IN ('queued', 'in_flight')",
    Group.FAILED: "state = 'failed' AND reason IS NOT NULL",
    Group.UNKNOWN: "state = 'unknown' AND reason IS NOT NULL",
    Group.SKIPPED: "state = 'skipped' AND reason IS NOT NULL",
}
# A click counts as an open too.
_IN_HITS = {Group.OPENED: "NOT machine", Group.CLICKED: f"NOT machine AND link <> {OPEN}"}


@dataclass(frozen=True)
class Selection:
    send_id: int
    group: Group
    is_rare: bool
    """Whether the group is a very small share of the ledger."""
    address: str | None = None
    part_of_address: str = ""


async def readers(
    conn: Connection, selection: Selection, after: int | None, limit: int
) -> list[asyncpg.Record]:
    """Each row has `id`, and then the fields of ReportReader in their order."""
    first, last = id_range(selection.send_id)
    # OFFSET 0 makes Postgres find the address first, and not walk the send's ids.
    by_address = "email = $4 OFFSET 0" if selection.address else "$4::text IS NULL"
    return await conn.fetch(
        f"""
        SELECT id, email, trim(first_name || ' ' || last_name) AS name, state, reason,
               accepted_at AS sent_at,
               CASE WHEN NOT {RETURNED} THEN delivered_at END AS delivered_at,
               CASE WHEN {RETURNED} THEN bounced_at END AS bounced_at,
               CASE WHEN opens = 0 AND clicks > 0 AND tracks_opens THEN 1 ELSE opens END AS opens,
               coalesce(last_open, CASE WHEN tracks_opens THEN first_click END) AS last_opened_at,
               clicks, last_clicked_at, unsubscribed_at, complained_at
        FROM (
            SELECT * FROM (SELECT * FROM mailing.deliveries WHERE {by_address}) AS d
            WHERE id BETWEEN $1 AND $2 AND strpos(email, $5) > 0 AND {_condition(selection)}
            ORDER BY id LIMIT $6
        ) AS d, (SELECT tracks_opens FROM mailing.sends WHERE id = $3) AS s, LATERAL (
            SELECT count(*) FILTER (WHERE link = {OPEN}) AS opens,
                   max(at) FILTER (WHERE link = {OPEN}) AS last_open,
                   count(*) FILTER (WHERE link <> {OPEN}) AS clicks,
                   min(at) FILTER (WHERE link <> {OPEN}) AS first_click,
                   max(at) FILTER (WHERE link <> {OPEN}) AS last_clicked_at
            FROM {hits_of("d.id")} AND NOT machine
        ) AS activity
        ORDER BY id
        """,
        first if after is None else after + 1,
        last,
        selection.send_id,
        selection.address,
        selection.part_of_address,
        limit,
    )


def _condition(selection: Selection) -> str:
    """A hit holds only a hash of its row's id, so the ledger is walked and each row is tested.

    A common group fills a page after a few lookups. For a rare one, its hits are read once and
    kept in a hash table. `IS TRUE` and `OFFSET 0` keep Postgres from turning either into a join.
    """
    if selection.group in _IN_LEDGER:
        return _IN_LEDGER[selection.group]
    wanted = _IN_HITS[selection.group]
    if selection.is_rare:
        hashes = f"SELECT reader FROM mailing.hits WHERE send_id = $3 AND {wanted}"
        return f"(sha256(int8send(d.id)) IN (SELECT unnest(ARRAY({hashes})))) IS TRUE"
    return f"EXISTS (SELECT FROM {hits_of('d.id')} AND {wanted} OFFSET 0)"


async def reasons(conn: Connection, send_id: int) -> list[ReasonCount]:
    rows = await conn.fetch(
        """
        SELECT state, reason, sum(count) AS count FROM (
            SELECT state, reason, 1 AS count FROM mailing.deliveries
            WHERE id BETWEEN $1 AND $2 AND reason IS NOT NULL
              AND state IN ('failed', 'unknown', 'skipped')
            UNION ALL
            SELECT state, reason, count FROM mailing.reason_totals WHERE send_id = $3) AS counted
        GROUP BY state, reason ORDER BY 3 DESC, state, reason
        """,
        *id_range(send_id),
        send_id,
    )
    return [ReasonCount(**row) for row in rows]


async def first_hours(conn: Connection, send_id: int) -> list[Hour]:
    query = "SELECT first_hours FROM mailing.pruned_sends WHERE send_id = $1"
    if kept := await conn.fetchval(query, send_id):
        return [Hour(**hour) for hour in kept]
    rows = await conn.fetch(
        f"""
        SELECT starts_at, opens, clicks
        FROM (SELECT date_trunc('hour', started_at, 'UTC') AS first
              FROM mailing.sends WHERE id = $1) AS s,
             generate_series(first, least(now(), first + interval '{FIRST_HOURS - 1} hours'),
                             '1 hour') AS starts_at,
             LATERAL (
                SELECT count(*) FILTER (WHERE link = {OPEN}) AS opens,
                       count(*) FILTER (WHERE link <> {OPEN}) AS clicks
                FROM mailing.hits
                WHERE send_id = $1 AND NOT machine
                  AND at >= starts_at AND at < starts_at + interval '1 hour'
             ) AS counted
        ORDER BY starts_at
        """,
        send_id,
    )
    return [Hour(**row) for row in rows]
