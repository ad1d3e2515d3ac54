# SPDX-License-Identifier: MIT
"""The mark that names the database's own copy, and the workers' heartbeats."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from newsletter_service.core.database import Connection

_HERE = "mailing.database_identity()"


@dataclass(frozen=True)
class Mark:
    here: str
    """The identity of the copy that answered."""
    held: bool
    noticed_at: datetime | None
    """When a replica first found newsletters held on this copy."""
    released_at: datetime | None


@dataclass(frozen=True)
class Heartbeat:
    id: UUID
    number: int
    identity: str
    at: datetime


async def read(conn: Connection) -> Mark:
    [row] = await conn.fetch(
        f"""
        SELECT here, mailing.newsletters_are_held() AS held, released_at,
               CASE WHEN noticed_on = here THEN noticed_at END AS noticed_at
        FROM {_HERE} AS here LEFT JOIN mailing.restore_mark ON true
        """
    )
    return Mark(**dict(row))


async def lock(conn: Connection) -> None:
    """Before any other row, as in a replica's first notice, so that the two cannot deadlock."""
    await conn.execute("SELECT FROM mailing.restore_mark FOR UPDATE")


async def note_first_notice(conn: Connection) -> bool:
    """False if another replica was first."""
    noted = await conn.fetchval(
        f"""
        UPDATE mailing.restore_mark SET noticed_on = {_HERE}, noticed_at = now()
        WHERE noticed_on IS DISTINCT FROM {_HERE} RETURNING true
        """
    )
    return bool(noted)


async def note_lost_work(conn: Connection) -> None:
    await conn.execute("UPDATE mailing.restore_mark SET work_lost = true")


async def follow_failover(conn: Connection, old: str, new: str) -> None:
    """Moves the mark once every worker has checked the new copy, and none has missed anything."""
    await conn.execute(
        f"""
        UPDATE mailing.restore_mark SET identity = $2
        WHERE identity = $1 AND {_HERE} = $2 AND NOT work_lost
          AND NOT EXISTS (SELECT FROM mailing.heartbeats WHERE identity <> $2)
        """,
        old,
        new,
    )


async def release(conn: Connection) -> None:
    await conn.execute(
        f"""
        INSERT INTO mailing.restore_mark (identity, released_at) VALUES ({_HERE}, now())
        ON CONFLICT (only_row) DO UPDATE
        SET identity = excluded.identity, released_at = excluded.released_at, work_lost = false;
        DELETE FROM mailing.heartbeats WHERE identity <> {_HERE}
        """
    )


async def beat(conn: Connection, beat_id: UUID, number: int, identity: str) -> Heartbeat | None:
    """None if the database is no longer the copy that the caller has just checked."""
    at = await conn.fetchval(
        f"""
        INSERT INTO mailing.heartbeats SELECT $1, $2, $3, now() WHERE {_HERE} = $3
        ON CONFLICT (id) DO UPDATE SET (number, identity, at) = ($2, $3, now()) RETURNING at
        """,
        beat_id,
        number,
        identity,
    )
    return None if at is None else Heartbeat(beat_id, number, identity, at)


async def survived(conn: Connection, last: Heartbeat, claims: Sequence[tuple[int, int]]) -> bool:
    """Whether the heartbeat and each claim, as a delivery's id and attempt, are still stored."""
    found = await conn.fetchval(
        """
        SELECT EXISTS (SELECT FROM mailing.heartbeats WHERE id = $1 AND number >= $2)
           AND NOT EXISTS (
               SELECT FROM unnest($3::bigint[], $4::int[]) AS claim (id, attempt)
               WHERE claim.attempt > coalesce(
                   (SELECT attempt FROM mailing.deliveries d WHERE d.id = claim.id), 0))
        """,
        last.id,
        last.number,
        [delivery_id for delivery_id, _ in claims],
        [attempt for _, attempt in claims],
    )
    return bool(found)


async def forget_heartbeats(conn: Connection, silent_for: float, or_id: UUID | None = None) -> None:
    """Nothing is forgotten during a hold, which a worker that never checked must keep in place."""
    await conn.execute(
        """
        DELETE FROM mailing.heartbeats WHERE id IN (
            SELECT id FROM mailing.heartbeats
            WHERE (at < now() - make_interval(secs => $1) OR id = $2)
              AND NOT mailing.newsletters_are_held()
            FOR UPDATE SKIP LOCKED)
        """,
        silent_for,
        or_id,
    )
