# SPDX-License-Identifier: MIT
"""Folds evidence into ledger rows and their totals, and finds the rows that feedback is about."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from newsletter_api.states import DeliveryState
from newsletter_service.core.database import Connection
from newsletter_service.delivery.rules.evidence import DeliveryFeedback, EvidenceOfDelivery
from newsletter_service.delivery.rules.ledger import send_of

FEEDBACK_COLUMNS = ", ".join(DeliveryFeedback._fields)
RETURNED = "(bounced_at IS NOT NULL AND (hard_bounce OR delivered_at IS NULL))"
"""`DeliveryFeedback.returned`, of a ledger row."""
_COUNTS = list(DeliveryFeedback().counts())

# $1 is sorted, so width_bucket finds a row's place in the other arrays by binary search.
_WRITE = f"""
    WITH written AS (
        UPDATE mailing.deliveries
        SET ({FEEDBACK_COLUMNS}, message_id, state, reason, due_at, accepted_at) = (
            SELECT ($4::timestamptz[])[i], ($5::timestamptz[])[i], ($6::bool[])[i],
                   ($7::timestamptz[])[i],
                   CASE WHEN email IS NOT NULL THEN coalesce(message_id, ($3::text[])[i]) END,
                   CASE WHEN settles THEN 'accepted' ELSE state END,
                   CASE WHEN NOT settles THEN reason END, CASE WHEN NOT settles THEN due_at END,
                   CASE WHEN settles THEN coalesce(doubted_at, now()) ELSE accepted_at END
            FROM (SELECT width_bucket(id, $1::bigint[]) AS i,
                         ($2::bool[])[width_bucket(id, $1::bigint[])] AS settles OFFSET 0) AS place)
        WHERE id = ANY($1) RETURNING id, message_id
    )
    INSERT INTO mailing.receipts
    SELECT hashtextextended(message_id, 0), id FROM written
    WHERE message_id = ($3::text[])[width_bucket(id, $1)]
"""
_ADD = f"""
    INSERT INTO mailing.totals AS t (send_id, last_event_at, {", ".join(_COUNTS)})
    VALUES ($1, least($2::timestamptz, now()),
            {", ".join(f"${n + 3}" for n in range(len(_COUNTS)))})
    ON CONFLICT (send_id) DO UPDATE
    SET last_event_at = greatest(t.last_event_at, excluded.last_event_at),
        {", ".join(f"{name} = t.{name} + excluded.{name}" for name in _COUNTS)}
"""


async def record(conn: Connection, evidence: Sequence[EvidenceOfDelivery]) -> None:
    """Needs a transaction. The same evidence again changes nothing.

    Mail that was seen was sent, so its row becomes `accepted` from any other state. An outcome
    that is written later can then only add the message id.
    """
    by_row: dict[int, list[EvidenceOfDelivery]] = defaultdict(list)
    for item in evidence:
        by_row[item.delivery_id].append(item)
    rows = await conn.fetch(
        f"""
        SELECT id, state, message_id, {FEEDBACK_COLUMNS} FROM mailing.deliveries
        WHERE id = ANY($1::bigint[]) ORDER BY id FOR NO KEY UPDATE
        """,
        list(by_row),
    )
    changes = []
    steps: dict[int, Counter[str]] = defaultdict(Counter)
    times: dict[int, list[datetime]] = defaultdict(list)
    for delivery_id, state, known_id, *columns in rows:
        before = feedback = DeliveryFeedback(*columns)
        settles, new_id = False, None
        for item in by_row[delivery_id]:
            feedback = feedback.after(item)
            settles |= state != DeliveryState.ACCEPTED and not item.refused
            new_id = None if known_id else new_id or item.message_id
        if feedback != before:
            steps[send_of(delivery_id)].update(feedback.counts())
            steps[send_of(delivery_id)].subtract(before.counts())
            times[send_of(delivery_id)] += (seen.at for seen in by_row[delivery_id] if seen.at)
        if feedback != before or settles or new_id:
            changes.append((delivery_id, settles, new_id, *feedback))
    if changes:
        await conn.execute(_WRITE, *zip(*changes, strict=True))
    for send_id, step in steps.items():
        await conn.execute(_ADD, send_id, max(times[send_id]), *(int(step[n]) for n in _COUNTS))


async def by_message_id(conn: Connection, message_ids: Collection[str]) -> dict[str, int]:
    rows = await conn.fetch(
        """
        SELECT wanted, delivery_id FROM unnest($1::text[]) AS wanted, LATERAL (
            SELECT delivery_id FROM mailing.receipts r
            WHERE message_key = hashtextextended(wanted, 0)
              AND wanted = (SELECT message_id FROM mailing.deliveries WHERE id = r.delivery_id)
            UNION ALL
            SELECT id FROM mailing.pruned_deliveries
            WHERE message_key = hashtextextended(wanted, 0)
            ORDER BY delivery_id DESC LIMIT 1) AS found
        """,
        message_ids,
    )
    return {row[0]: row[1] for row in rows}


async def addressee(conn: Connection, delivery_id: int) -> tuple[str, str] | None:
    """The project and the address, unless the reader has been erased."""
    row = await conn.fetchrow(
        """
        SELECT (SELECT project_uid FROM mailing.sends WHERE id = $1::bigint >> 32), email
        FROM mailing.ledger WHERE id = $1 AND email IS NOT NULL
        """,
        delivery_id,
    )
    return None if row is None else (row[0], row[1])


async def of_row(conn: Connection, delivery_id: int) -> DeliveryFeedback:
    query = f"SELECT {FEEDBACK_COLUMNS} FROM mailing.deliveries WHERE id = $1"
    return DeliveryFeedback(*await conn.fetchrow(query, delivery_id) or ())


async def latest_mail(conn: Connection, project_uid: str, email: str, by: datetime) -> int | None:
    """The last row that the project had mailed to the address by that time.

    None if that row is not known to be accepted, since a guess must not settle a doubt.
    """
    row = await conn.fetchrow(
        """
        SELECT id, state = 'accepted' AS accepted
        FROM (SELECT d.id, state, project_uid,
                     CASE WHEN pruned AND state IN ('accepted', 'unknown') THEN started_at
                          ELSE sent_at END AS sent_at
              FROM mailing.ledger_at($2) d,
                   LATERAL (SELECT * FROM mailing.sends WHERE id = d.id >> 32 OFFSET 0) s) AS mail
        WHERE project_uid = $1
          -- The reporter's clock may be behind ours, and may give whole seconds.
          AND sent_at <= $3::timestamptz + interval '5 minutes'
        ORDER BY date_trunc('second', sent_at) <= $3 DESC, sent_at DESC LIMIT 1
        """,
        project_uid,
        email,
        by,
    )
    return row["id"] if row and row["accepted"] else None


async def forget_refusals(conn: Connection, delivery_ids: Sequence[int]) -> None:
    """A relay's refusal of these rows stops counting as a hard bounce, so a retry starts clean."""
    await conn.execute(
        """
        WITH cleared AS (
            UPDATE mailing.deliveries SET hard_bounce = NULL
            WHERE id = ANY($1::bigint[]) AND hard_bounce AND bounced_at IS NULL RETURNING id
        )
        UPDATE mailing.totals t SET hard_bounces = hard_bounces - c.rows
        FROM (SELECT id >> 32 AS send_id, count(*) AS rows FROM cleared GROUP BY 1) c
        WHERE t.send_id = c.send_id
        """,
        delivery_ids,
    )
