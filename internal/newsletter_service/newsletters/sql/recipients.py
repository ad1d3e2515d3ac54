# SPDX-License-Identifier: MIT
"""Counts, lists and enqueues the eligible readers of some committees and audiences."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from newsletter_api.errors import NotFound
from newsletter_service.contacts.sql import eligibility
from newsletter_service.core.database import Connection, in_batches, use_indexes_only
from newsletter_service.delivery.rules.ledger import id_range
from newsletter_service.delivery.sql import ledger_parts
from newsletter_service.segments.sql.filters import CheckedFilter
from newsletter_service.segments.sql.history import is_among


@dataclass(frozen=True)
class Candidates:
    """Committee members, each once, and audiences, whose readers never leave the database."""

    project_uid: str
    hash_keys: list[bytes]
    audience_ids: list[int] = field(default_factory=list)
    emails: list[str] = field(default_factory=list)
    first_names: list[str] = field(default_factory=list)
    last_names: list[str] = field(default_factory=list)
    malformed: list[str] = field(default_factory=list)
    """Members' addresses that no provider would take."""
    without_address: int = 0
    """How many members have nothing like an address."""
    filter: CheckedFilter | None = None
    merged_fields: list[str] = field(default_factory=list)
    """The keys of the fields whose values the ledger keeps, for the mail's merge tags."""


# As JSON, long lists reach Postgres in half the time that arrays take.
_MEMBERS = """ROWS FROM (jsonb_array_elements_text($4), jsonb_array_elements_text($5),
    jsonb_array_elements_text($6)) AS m (email, first_name, last_name)"""
_MEMBERS_BY_ADDRESS = """(SELECT coalesce(jsonb_object_agg(address, true), '{}')
    FROM jsonb_array_elements_text($4) AS address)"""
_SUBSCRIBERS = """SELECT contact_id FROM mailing.subscriptions
    WHERE audience_id = ANY($3) AND status = 'ACTIVE'"""
_SUBSCRIBER_COUNT = """(SELECT sum(step) FROM mailing.subscription_counts
    WHERE audience_id = ANY($3) AND status = 'ACTIVE')"""


def _eligible(candidates: Candidates, arguments: list[object]) -> str:
    """The query for the eligible readers. It fills `arguments`, which must be empty."""
    arguments += [candidates.project_uid, candidates.hash_keys, candidates.audience_ids]
    arguments += [candidates.emails, candidates.first_names, candidates.last_names]
    member_matches = "true"
    subscribers = f"mailing.contacts c WHERE c.id = ANY(ARRAY({_SUBSCRIBERS}))"
    if (checked := candidates.filter) and candidates.emails:
        member_matches = checked.condition(
            arguments, reader="m", audience_ids=candidates.audience_ids
        )
    if checked and candidates.audience_ids:
        matches = checked.condition(
            arguments, audience_ids=candidates.audience_ids, readers=_SUBSCRIBER_COUNT
        )
        # One pass over the project's contacts is several times quicker than a lookup for each.
        subscribers = f"""mailing.contacts c WHERE c.project_uid = $1 AND c.erased_at IS NULL
            AND {matches}
            AND {is_among("c.id", _SUBSCRIBERS)}"""
    # An active subscriber, like a member, needs no further proof unless they have opted out.
    return f"""
        SELECT m.email COLLATE "C" AS email, m.first_name, m.last_name, c.fields,
               c.opted_out_at IS NULL AS via_committee, {eligibility.SUBSCRIBED} AS via_audience
        FROM {_MEMBERS}
        LEFT JOIN LATERAL (SELECT * FROM mailing.contacts
                           WHERE email = m.email AND project_uid = $1 OFFSET 0) c ON true
        WHERE {eligibility.refusal("m.email", "true")} IS NULL AND {member_matches}
        UNION ALL
        SELECT c.email, c.first_name, c.last_name, c.fields, false, true FROM {subscribers}
            AND NOT {_MEMBERS_BY_ADDRESS} ? c.email
            AND {eligibility.refusal("c.email", "true")} IS NULL
    """


async def audience_ids(conn: Connection, project_uid: str, keys: list[str]) -> list[int]:
    rows = await conn.fetch(
        "SELECT key, id FROM mailing.audiences WHERE project_uid = $1 AND key = ANY($2)",
        project_uid,
        keys,
    )
    ids = {row["key"]: row["id"] for row in rows}
    for key in keys:
        if key not in ids:
            raise NotFound(f"audience not found: {key}")
    return list(ids.values())


async def count(conn: Connection, candidates: Candidates) -> int:
    arguments: list[object] = []
    query = f"SELECT count(*) FROM ({_eligible(candidates, arguments)}) AS eligible"
    async with conn.transaction():
        await _guide_planner(conn, candidates)
        return int(await conn.fetchval(query, *arguments))


async def batches(conn: Connection, candidates: Candidates) -> AsyncIterator[list[dict[str, str]]]:
    """The eligible readers in address order. It uses a cursor, so it needs a transaction."""
    arguments: list[object] = []
    eligible = _eligible(candidates, arguments)
    query = f"SELECT email, first_name FROM ({eligible}) AS eligible ORDER BY email"
    await _guide_planner(conn, candidates)
    async for rows in in_batches(conn, query, *arguments):
        yield [{name: value for name, value in row.items() if value} for row in rows]


async def enqueue(
    conn: Connection, send_id: int, candidates: Candidates, sample_size: int = 0
) -> int:
    """Fixes a new send's recipients and returns their number: any random sample, then by address.

    It needs a transaction, and leaves all but the first parts of a long ledger to be written.
    """
    await eligibility.lock_addresses(conn, candidates.project_uid)
    arguments: list[object] = []
    eligible = _eligible(candidates, arguments)

    def parameter(value: object) -> str:
        arguments.append(value)
        return f"${len(arguments)}"

    values, malformed = "NULL::jsonb", f"{parameter(candidates.malformed)}::text[]"
    if candidates.merged_fields:
        values = f"""(SELECT jsonb_object_agg(key, fields ->> key)
                      FROM unnest({parameter(candidates.merged_fields)}::text[]) AS key
                      WHERE fields ? key)"""
    everyone = f"""(
        SELECT email, first_name, last_name, {values} AS fields, via_committee, via_audience,
               false AS is_malformed
        FROM ({eligible}) AS eligible
        UNION ALL
        SELECT unnest({malformed}), '', '', NULL, true, false, true
    ) AS everyone"""
    order = "email"
    if sample_size:
        draw = "row_number() OVER (ORDER BY is_malformed, random())"
        everyone = f"(SELECT *, {draw} AS draw FROM {everyone}) AS drawn"
        order = f"least(draw, {parameter(sample_size + 1)}), email"
    send = parameter(send_id)
    query = f"""
        WITH parts AS (
            INSERT INTO mailing.ledger_parts (send_id, number, readers)
            SELECT {send}, position / {ledger_parts.PART_SIZE}, array_agg((
                {parameter(id_range(send_id)[0])}::bigint + position, email, first_name, last_name,
                fields, via_committee, via_audience, is_malformed)::mailing.listed_reader)
            FROM (SELECT *, row_number() OVER (ORDER BY {order}) - 1 AS position
                  FROM {everyone}) AS numbered
            GROUP BY 2 RETURNING cardinality(readers) AS size
        )
        UPDATE mailing.sends
        SET queued = (SELECT coalesce(sum(size), 0) FROM parts) - cardinality({malformed}),
            skipped = cardinality({malformed}),
            filter = {parameter(candidates.filter and candidates.filter.rule)}
        WHERE id = {send} RETURNING queued + skipped
    """
    await _guide_planner(conn, candidates)
    # With the default, the list goes to disk and back twice, from some 30,000 readers.
    await conn.execute("SET LOCAL work_mem = '16MB'")
    size = int(await conn.fetchval(query, *arguments))
    # Until a sample has all its rows, it could be taken for finished.
    for _ in range(0, max(1, sample_size), ledger_parts.PART_SIZE):
        await ledger_parts.write_next(conn, send_id)
    return size


async def _guide_planner(conn: Connection, candidates: Candidates) -> None:
    """A plan from when there were few contacts would compare each with every subscriber."""
    if candidates.audience_ids and not candidates.filter:
        await use_indexes_only(conn)
