# SPDX-License-Identifier: MIT
"""Opens and clicks: writing a batch along with its totals, and finding one reader's."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any
from uuid import UUID

from newsletter_service.analytics.rules.tracking import (
    BURST_LINKS,
    BURST_SECONDS,
    MOST_HITS,
    OPEN,
    StoredHit,
    without_bursts,
)
from newsletter_service.analytics.sql.totals import RECOUNTED, UPDATE_TOTALS, tracks_opens
from newsletter_service.core.database import Connection
from newsletter_service.core.links import NO_NEWSLETTER
from newsletter_service.core.template import Reader
from newsletter_service.delivery.rules.ledger import send_of

Hit = tuple[int, int, bool, float]
"""Delivery id, link number or OPEN, whether the request said it was a machine's, and Unix time."""

# Sends share this many advisory locks: one each would overflow Postgres's lock table when a
# reader of thousands of sends is erased.
_LOCKS = 64


def hits_of(delivery_id: str) -> str:
    """A FROM clause, ending in its WHERE, for the hits `h` of one ledger row."""
    return f"""mailing.hits h WHERE h.send_id = ({delivery_id} >> 32)::int
               AND h.reader = sha256(int8send({delivery_id}))"""


_BURST = f"interval '{BURST_SECONDS} seconds'"
_INSERT_NEW = """INSERT INTO mailing.hits (at, send_id, link, machine, reader, browser_at)
    SELECT at, id >> 32, link, machine, sha256(int8send(id)), browser_at FROM new"""
_SAME_KIND = f"h.machine = g.machine AND (h.link = {OPEN}) = (g.link = {OPEN})"
_SAME_LINK = "h.machine = g.machine AND h.link = g.link"
_RECORD = f"""
    WITH given AS (
        SELECT id, link, machine, to_timestamp(min(seconds)) AS at,
               to_timestamp(max(seconds)) AS last_at, link <> {OPEN} AND NOT machine AS by_browser,
               to_timestamp(hour * 3600) AS hour, to_timestamp(floor(hour / 24) * 86400) AS day,
               count(*) OVER (PARTITION BY id) AS in_batch
        FROM (SELECT *, floor(seconds / 3600) AS hour
              FROM unnest($1::bigint[], $2::int[], $3::bool[], $4::float8[])
                       AS g (id, link, machine, seconds)) AS g
        GROUP BY id, link, machine, g.hour
    ), compared AS MATERIALIZED (
        SELECT g.*, d.*, history.* FROM given g, LATERAL (
            SELECT state, email IS NOT NULL AS has_address FROM mailing.ledger
            WHERE id = g.id LIMIT 1
        ) d, LATERAL (
            SELECT count(*) FILTER (WHERE {_SAME_KIND}) AS of_kind,
                   count(*) FILTER (WHERE {_SAME_LINK}) AS of_link,
                   count(*) FILTER (WHERE {_SAME_KIND} AND h.at >= g.day
                                      AND h.at < g.day + '24 hours') AS that_day,
                   max(h.ctid) FILTER (WHERE {_SAME_LINK} AND h.at >= g.hour
                                         AND h.at < g.hour + '1 hour') AS same_hour,
                   count(*) FILTER (WHERE h.browser_at >= g.at - {_BURST}
                                      AND h.at <= g.last_at + {_BURST}) AS clicks_nearby,
                   -- NULL if no person has opened or clicked.
                   bool_or(h.link = {OPEN}) FILTER (WHERE NOT h.machine) AS opened
            FROM {hits_of("g.id")}
        ) AS history
    ), new AS MATERIALIZED (
        -- A reader's only hit in a batch is simply added, unless a click stands in for their open.
        SELECT id, link, machine, at, CASE WHEN by_browser THEN last_at END AS browser_at, of_kind,
               of_link, that_day, opened, in_batch > 1 OR opened IS FALSE AS recount
        FROM compared WHERE has_address AND same_hour IS NULL AND of_kind < {MOST_HITS}
    ), written AS ({_INSERT_NEW}), repeated AS (
        UPDATE mailing.hits h SET browser_at = greatest(h.browser_at, c.last_at)
        FROM compared c WHERE h.ctid = c.same_hour AND c.by_browser
          AND h.ctid = ANY(ARRAY(SELECT same_hour FROM compared WHERE same_hour IS NOT NULL))
    ), versions AS MATERIALIZED (
        SELECT sign, id, link, machine, at
        FROM (SELECT DISTINCT id FROM new WHERE recount) AS changed,
             LATERAL (SELECT link, machine, at FROM {hits_of("changed.id")} OFFSET 0) AS old,
             (VALUES (-1), (1)) AS both_versions (sign)
        UNION ALL SELECT 1, id, link, machine, at FROM new WHERE recount
    ), {RECOUNTED}, changes AS MATERIALIZED (
        TABLE recounted
        UNION ALL
        SELECT 1, id, link, machine, at, of_kind = 0, that_day = 0, of_link = 0
        FROM new WHERE NOT recount
        UNION ALL
        SELECT 1, id, {OPEN}, false, at, true, true, true FROM new
        WHERE NOT recount AND opened IS NULL AND link <> {OPEN} AND NOT machine
          AND {tracks_opens("new.id")}
    ), {UPDATE_TOTALS}
    SELECT ARRAY(SELECT DISTINCT id FROM compared WHERE state <> 'accepted'),
           ARRAY(SELECT DISTINCT id FROM compared
                 WHERE has_address AND NOT machine AND in_batch + clicks_nearby >= {BURST_LINKS})
"""
_OF_READERS = f"""unnest($1::bigint[]) AS d (id),
    LATERAL (SELECT h.ctid AS place, * FROM {hits_of("d.id")} OFFSET 0) AS hit"""
_REPLACE = f"""
    WITH old AS MATERIALIZED (SELECT * FROM {_OF_READERS}),
    new AS MATERIALIZED (
        SELECT id, link, machine, to_timestamp(at) AS at, to_timestamp(browser_at) AS browser_at
        FROM unnest($2::bigint[], $3::int[], $4::bool[], $5::float8[], $6::float8[])
                 AS g (id, link, machine, at, browser_at)
    ), deleted AS (
        DELETE FROM mailing.hits WHERE ctid = ANY(ARRAY(SELECT place FROM old))
    ), written AS ({_INSERT_NEW}), versions AS MATERIALIZED (
        SELECT -1 AS sign, id, link, machine, at FROM old
        UNION ALL SELECT 1, id, link, machine, at FROM new
    ), {RECOUNTED}, changes AS MATERIALIZED (TABLE recounted), {UPDATE_TOTALS}
    SELECT
"""


async def record(conn: Connection, hits: Sequence[Hit]) -> list[int]:
    """Needs a transaction. Writing a batch again changes nothing.

    Returns the rows that the ledger does not yet show as accepted, although their mail has
    evidently arrived.
    """
    delivery_ids, *columns = zip(*hits, strict=True)
    await lock_sends(conn, map(send_of, delivery_ids))
    [(unsettled, suspects)] = await conn.fetch(_RECORD, delivery_ids, *columns)
    if suspects:
        await _recount_bursts(conn, suspects, hits)
    return list(unsettled)


async def _recount_bursts(conn: Connection, suspects: list[int], batch: Sequence[Hit]) -> None:
    """A burst's first links may have been counted as a person's, in another batch or replica."""
    stored: dict[int, list[StoredHit]] = {delivery_id: [] for delivery_id in suspects}
    for delivery_id, *hit in await conn.fetch(
        f"""
        SELECT id, link, machine, date_part('epoch', at), date_part('epoch', browser_at)
        FROM {_OF_READERS}
        """,
        suspects,
    ):
        stored[delivery_id].append(StoredHit(*hit))
    fetched: dict[int, list[tuple[float, int]]] = defaultdict(list)
    for delivery_id, link, machine, at in batch:
        if delivery_id in stored and not machine:
            fetched[delivery_id].append((at, link))
    rows = [
        (delivery_id, *hit)
        for delivery_id in suspects
        for hit in without_bursts(stored[delivery_id], fetched[delivery_id]) or ()
    ]
    if rows:
        await conn.execute(_REPLACE, {row[0] for row in rows}, *zip(*rows, strict=True))


async def forget(conn: Connection, delivery_ids: Sequence[int]) -> None:
    """Totals stay. Call it in the transaction that blanks the rows, so that no hit can follow."""
    await lock_sends(conn, map(send_of, delivery_ids))
    await conn.execute(
        f"DELETE FROM mailing.hits WHERE ctid = ANY(ARRAY(SELECT place FROM {_OF_READERS}))",
        delivery_ids,
    )


async def export(conn: Connection, delivery_ids: Sequence[int]) -> list[dict[str, Any]]:
    """Oldest first: `delivery_id`, `newsletter_id`, `type`, `at`, `machine` and a click's `url`."""
    rows = await conn.fetch(
        f"""
        SELECT d.id::text AS delivery_id, s.newsletter_id, at, machine,
               CASE link WHEN {OPEN} THEN 'open' ELSE 'click' END AS type,
               CASE WHEN link <> {OPEN} THEN s.links -> link ->> 'label' END AS url
        FROM {_OF_READERS},
             LATERAL (SELECT * FROM mailing.sends WHERE id = hit.send_id OFFSET 0) AS s
        ORDER BY at
        """,
        delivery_ids,
    )
    return [dict(row) for row in rows]


async def pixels(conn: Connection, send_ids: Collection[int]) -> list[tuple[int, str, UUID]]:
    """Those of the sends whose mail has a pixel, each with its project and newsletter."""
    rows = await conn.fetch(
        """
        SELECT id, project_uid, newsletter_id FROM mailing.sends
        WHERE id = ANY($1::int[]) AND tracks_opens
        """,
        send_ids,
    )
    return [(row[0], row[1], row[2] or NO_NEWSLETTER) for row in rows]


async def reader(conn: Connection, delivery_id: int) -> Reader:
    """What fills a link's merge tags. It is blank for someone who was erased."""
    row = await conn.fetchrow(
        """
        SELECT coalesce(email, '') AS email, first_name, last_name, fields
        FROM mailing.ledger WHERE id = $1
        """,
        delivery_id,
    )
    return Reader(delivery_id, 0, **dict(row)) if row else Reader(delivery_id, 0, "")


async def lock_sends(conn: Connection, send_ids: Iterable[int]) -> None:
    """One writer per send at a time, or two replicas could both count a reader's first open."""
    await conn.execute(
        "SELECT pg_advisory_xact_lock(hashtext('mailing.hits'), n) FROM unnest($1::int[]) AS n",
        sorted({send_id % _LOCKS for send_id in send_ids}),
    )
