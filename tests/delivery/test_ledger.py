# SPDX-License-Identifier: MIT
"""The ledger's SQL and state machine, on real Postgres but with no process around them."""

import asyncio
import random
from collections import Counter
from contextlib import suppress

import pytest

from newsletter_api.states import DeliveryState, Reason
from newsletter_service.contacts.sql import eligibility
from newsletter_service.core.database import INDEXES_ONLY
from newsletter_service.core.keys import KeyRing
from newsletter_service.delivery.rules.ledger import (
    MAX_FAILURES,
    Send,
    SendKind,
    SendPolicy,
    backoff,
    decide,
    id_range,
)
from newsletter_service.delivery.rules.provider import Outcome, Verdict
from newsletter_service.delivery.sql import claims, deliveries, workers
from newsletter_service.newsletters.sql import recipients
from newsletter_service.schema import migrations
from support import readers
from support.database import open_database

HASH_KEYS = eligibility.hash_keys(KeyRing({1: b"k" * 32}))
POLICY = SendPolicy()
ACCEPTED = Outcome(Verdict.ACCEPTED, None, "message-id")
MAY_LEAVE = [ACCEPTED, Outcome(Verdict.UNKNOWN, Reason.TIMEOUT)]
STAYS = [
    Outcome(Verdict.UNKNOWN, Reason.TIMEOUT),
    Outcome(Verdict.RETRY, Reason.TEMPORARY_FAILURE),
    Outcome(Verdict.OUTAGE, Reason.PROVIDER_DOWN),
    Outcome(Verdict.BLOCKED, Reason.SENDER_REFUSED),
    Outcome(Verdict.REJECTED, Reason.INVALID_MESSAGE),
    Outcome(Verdict.DEFERRED, Reason.RECIPIENT_REFUSED, retry_after=30),
    Outcome(Verdict.SKIPPED, Reason.PROVIDER_SKIPPED),
]


@pytest.fixture(scope="module")
async def db(postgres):
    async with open_database(await postgres.create_database(), 3, planner=INDEXES_ONLY) as db:
        async with db.connection() as conn, db.connection() as builder:
            await migrations.apply(conn, builder)
        yield db


@pytest.fixture
async def conn(db):
    async with db.connection() as conn:
        yield conn


async def new_send(conn, size, project="project"):
    send_id = await conn.fetchval(
        "INSERT INTO mailing.sends (kind, project_uid) VALUES ('test', $1) RETURNING id", project
    )
    names = [""] * size
    people = recipients.Candidates(project, HASH_KEYS, [], readers(size), names, names)
    await recipients.enqueue(conn, send_id, people)
    return Send(send_id, SendKind.NEWSLETTER, project, [], None)


async def rows_of(conn, send):
    query = "SELECT * FROM mailing.deliveries WHERE id BETWEEN $1 AND $2"
    return await conn.fetch(query, *id_range(send.id))


class Simulation:
    """Two workers, an operator and some readers act on one send in a random order."""

    def __init__(self, conn, send, worker_ids, chance, idempotency):
        self.conn, self.send, self.chance, self.idempotency = conn, send, chance, idempotency
        self.starts = dict.fromkeys(worker_ids, 0)
        self.held, self.written = [], []
        self.copies, self.allowed = Counter(), Counter(readers(12))
        self.said_no, self.accepted = set(), set()

    async def claim(self):
        worker = self.chance.choice(list(self.starts))
        await self.conn.execute("UPDATE mailing.deliveries SET due_at = now() WHERE due_at > now()")
        limit = self.chance.randint(1, 4)
        got = await claims.claim(
            self.conn, self.send, HASH_KEYS, worker, limit, self.starts[worker]
        )
        self.starts[worker] = got.untried_from
        assert len(got.readers) <= limit
        for reader in got.readers:
            if reason := got.refusals.get(reader.delivery_id):
                self.hold(reader, Outcome(Verdict.SKIPPED, reason))
                continue
            assert reader.email not in self.said_no
            leaves = self.chance.random() < 0.4
            if leaves and not (self.idempotency and self.copies[reader.email]):
                self.copies[reader.email] += 1
            outcome = self.chance.choice(MAY_LEAVE if leaves else STAYS)
            self.hold(reader, outcome)
            if leaves and outcome is not ACCEPTED:
                self.hold(reader, ACCEPTED)  # The reply, whenever it may come.

    def hold(self, reader, outcome):
        self.held.append(decide(reader, outcome, POLICY, self.idempotency))

    async def write(self):
        if self.held:
            self.written = [self.held.pop(self.chance.randrange(len(self.held)))]
            await claims.record(self.conn, self.written)

    async def write_again(self):
        await claims.record(self.conn, self.written)

    async def give_up_on_a_worker(self):
        lost = Outcome(Verdict.UNKNOWN, Reason.WORKER_LOST)
        held = await claims.held_by(self.conn, self.send.id, self.chance.choice(list(self.starts)))
        changes = [decide(reader, lost, POLICY, self.idempotency) for reader in held]
        await claims.record(self.conn, changes)

    async def retry(self):
        state = self.chance.choice(["failed", "unknown"])
        if state == "unknown":
            rows = await rows_of(self.conn, self.send)
            self.allowed.update(row["email"] for row in rows if row["state"] == state)
        await deliveries.requeue(self.conn, self.send.id, [state])

    async def opt_out(self):
        address = self.chance.choice(readers(12))
        self.said_no.add(address)
        await self.conn.execute(
            """
            INSERT INTO mailing.contacts (project_uid, email, opt_out_id, opted_out_at)
            VALUES ($1, $2, gen_random_uuid(), now()) ON CONFLICT DO NOTHING
            """,
            self.send.project_uid,
            address,
        )

    async def check(self):
        rows = await rows_of(self.conn, self.send)
        totals = await self.conn.fetchrow("SELECT * FROM mailing.sends WHERE id = $1", self.send.id)
        assert +Counter({state.value: totals[state.value] for state in DeliveryState}) == Counter(
            row["state"] for row in rows
        )
        assert len(rows) == 12
        assert self.copies <= self.allowed
        accepted = {row["email"] for row in rows if row["state"] == "accepted"}
        assert self.accepted <= accepted <= self.copies.keys()
        self.accepted = accepted
        for row in rows:
            assert row["failures"] <= MAX_FAILURES
            if row["state"] in ("failed", "skipped"):
                assert row["reason"]
                assert self.copies[row["email"]] < self.allowed[row["email"]]
        return totals["queued"] + totals["in_flight"]


@pytest.mark.parametrize("idempotency", [0, 3600], ids=["plain", "idempotent"])
@pytest.mark.parametrize("seed", range(12))
async def test_no_order_of_events_loses_a_reader_or_mails_one_twice(conn, seed, idempotency):
    send = await new_send(conn, 12, f"project-{seed}-{idempotency}")
    worker_ids = [await workers.renew(conn, None, "any", 60) for _ in range(2)]
    run = Simulation(conn, send, worker_ids, random.Random(seed), idempotency)
    steps = [run.claim] * 4 + [run.write] * 8
    steps += [run.write_again, run.give_up_on_a_worker, run.retry, run.opt_out]

    for _ in range(80):
        await run.chance.choice(steps)()
        await run.check()

    for _ in range(300):
        if not await run.check():
            break
        await run.claim()
        await run.write()
    assert await run.check() == 0


def test_five_attempts_span_about_a_quarter_of_an_hour():
    assert 11 * 60 < sum(backoff(failures) for failures in range(1, MAX_FAILURES)) < 17.1 * 60


async def test_a_row_whose_claim_rolls_back_is_not_passed_over(db, conn):
    send, worker = await new_send(conn, 4), await workers.renew(conn, None, "any", 60)

    async with db.connection() as other:
        with suppress(InterruptedError):
            async with other.transaction(), asyncio.timeout(5):
                lock = "SELECT FROM mailing.deliveries WHERE id = $1 FOR UPDATE"
                await other.execute(lock, id_range(send.id)[0])
                first = await claims.claim(conn, send, HASH_KEYS, worker, 2, 0)
                raise InterruptedError
    second = await claims.claim(conn, send, HASH_KEYS, worker, 2, first.untried_from)

    assert [reader.email for reader in first.readers] == readers(3)[1:]
    assert [reader.email for reader in second.readers] == [readers(4)[0], readers(4)[3]]


async def test_claims_and_outcomes_stay_small_in_a_ledger_with_misleading_statistics(conn):
    worker = await workers.renew(conn, None, "any", 60)

    async def cycle(send, start=0):
        claimed = await claims.claim(conn, send, HASH_KEYS, worker, 50, start)
        changes = [decide(reader, ACCEPTED, POLICY, 0) for reader in claimed.readers]
        await claims.record(conn, changes)
        return claimed.untried_from

    async def activity():
        return await conn.fetchrow(
            """
            SELECT seq_tup_read + idx_tup_fetch AS read, n_tup_upd
            FROM pg_stat_xact_user_tables WHERE relname = 'deliveries'
            """
        )

    small = await new_send(conn, 5)
    await cycle(small)
    await conn.execute("ANALYZE mailing.deliveries")
    for _ in range(10):  # From the sixth run on, Postgres may keep a plan made for a tiny table.
        await cycle(small)
    large = await new_send(conn, 20_000)

    async with conn.transaction():
        before = await activity()
        await cycle(large, await cycle(large))
        read, updated = (now - then for now, then in zip(await activity(), before, strict=True))

    assert updated == 200
    assert read < 1000
