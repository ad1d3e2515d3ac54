# SPDX-License-Identifier: MIT
"""Batches through Resend, with dispatchers in this process standing for replicas."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from newsletter_service.contacts.sql import eligibility
from newsletter_service.core.database import INDEXES_ONLY
from newsletter_service.core.keys import KeyRing
from newsletter_service.core.limits.rate import Rate
from newsletter_service.core.template import Field, Slot
from newsletter_service.delivery.rules.ledger import SendKind, SendPolicy
from newsletter_service.delivery.sql import batches, deliveries, sends
from newsletter_service.delivery.use_cases.dispatcher import Dispatcher
from newsletter_service.newsletters.sql import recipients
from newsletter_service.newsletters.use_cases.courier import FrozenMailCourier
from newsletter_service.providers.resend import ResendProvider
from newsletter_service.schema import migrations
from support import eventually, readers
from support.database import open_database
from support.providers import mail
from support.resend import Fault, Resend

OLD, NEW = b"o" * 32, b"n" * 32
KEYS = KeyRing({1: OLD})
FIVE = readers(5)
SAY_NO = """INSERT INTO mailing.contacts (project_uid, email, opted_out_at, opt_out_id)
            VALUES ('p', $1, now(), gen_random_uuid())"""


@pytest.fixture(scope="module")
async def db(postgres):
    async with open_database(await postgres.create_database(), 6, planner=INDEXES_ONLY) as db:
        async with db.connection() as conn, db.connection() as builder:
            await migrations.apply(conn, builder)
        yield db


class Sending:
    def __init__(self, db, resend):
        self.db, self.resend, self.sql = db, resend, db.pool.fetch

    async def begin(self, addresses):
        message = mail(subject=("For ", Slot(Field.FIRST_NAME)))
        new = sends.NewSend(SendKind.TEST, "p", None, [], "resend", message, (), {}, False)
        names = ["Reader"] * len(addresses)
        people = recipients.Candidates(
            "p", eligibility.hash_keys(KEYS), [], addresses, names, names
        )
        async with self.db.connection() as conn:
            self.id = await sends.insert(conn, new)
            await recipients.enqueue(conn, self.id, people)

    @asynccontextmanager
    async def replica(self, keys=KEYS, rate=None, urgent=False):
        provider = ResendProvider(self.resend.api_key, base_url=self.resend.url)
        courier = FrozenMailCourier(self.db, keys, provider)
        courier.policy = SendPolicy(urgent=urgent)
        dispatcher = Dispatcher(
            self.db,
            provider,
            {SendKind.TEST: courier},
            keys,
            concurrency=256,
            rate=rate and Rate.parse(rate),
            lease_seconds=30,
            on_bounces=None,
        )
        stop = asyncio.Event()
        running = asyncio.create_task(dispatcher.run(stop))
        try:
            await eventually(lambda: self.sql("SELECT FROM mailing.workers"))
            dispatcher.wake()
            yield
        finally:
            stop.set()
            dispatcher.wake()
            await running
            await provider.close()

    async def in_doubt(self, *, arrived=True):
        """Five readers in one batch, whose answer was lost. Its repeat is due."""
        await self.begin(FIVE)
        self.resend.faults.append(Fault(None, after_sending=arrived))
        async with self.replica():
            await eventually(lambda: self.resend.received)
        await self.sql("UPDATE mailing.deliveries SET due_at = now()")

    async def finish(self, **options):
        """Each reader's state and reason, once nothing is left to do."""

        async def done():
            return await self.sql("SELECT FROM mailing.sends WHERE queued + in_flight = 0")

        async with self.replica(**options):
            await eventually(done)
        rows = await self.sql("SELECT * FROM mailing.deliveries ORDER BY id")
        return [(row["state"], row["reason"]) for row in rows]


@pytest.fixture
async def sending(db):
    for table in ("deliveries", "sends", "batches", "workers", "send_rates", "contacts"):
        await db.pool.execute(f"DELETE FROM mailing.{table}")
    async with Resend() as resend:
        yield Sending(db, resend)


ACCEPTED, NOT_REPEATED = ("accepted", None), ("unknown", "not_repeatable")


async def test_readers_go_a_hundred_to_a_request_and_each_gets_their_own_id(sending):
    await sending.begin(readers(250))

    assert await sending.finish() == [ACCEPTED] * 250

    rows = await sending.sql("SELECT email, message_id FROM mailing.deliveries")
    assert dict(rows) == {sent.payload["to"][0]: sent.id for sent in sending.resend.sent}
    assert (sending.resend.requests, len(sending.resend.sent)) == (3, 250)
    async with sending.db.connection() as conn:
        await batches.forget_finished(conn)
    assert await sending.sql("SELECT FROM mailing.batches") == []


async def test_urgent_mail_goes_singly(sending):
    await sending.begin(FIVE)

    assert await sending.finish(urgent=True) == [ACCEPTED] * 5
    assert [body[:1] for _, body in sending.resend.received] == [b"{"] * 5


@pytest.mark.parametrize("permissive", [True, False])
async def test_one_bad_address_fails_alone(sending, permissive):
    addresses = sorted(readers(40))
    bad = addresses.pop(17)
    sending.resend.invalid_addresses, sending.resend.permissive = {bad}, permissive
    await sending.begin([*addresses, bad])

    results = await sending.finish()

    assert results == [ACCEPTED] * 17 + [("failed", "invalid_message")] + [ACCEPTED] * 22
    assert sending.resend.copies() == dict.fromkeys(addresses, 1)
    assert sending.resend.requests <= (1 if permissive else 20)


async def test_batches_shrink_to_a_size_that_is_taken(sending):
    sending.resend.max_bytes = 20_000
    await sending.begin(readers(100))

    assert await sending.finish() == [ACCEPTED] * 100
    assert sum(len(body) > 20_000 for _, body in sending.resend.received) <= 2


async def test_a_refused_batch_is_dissolved_and_consent_is_checked_afresh(sending):
    await sending.begin(FIVE)
    sending.resend.faults.append(Fault(429, "daily_quota_exceeded"))
    async with sending.replica():
        await eventually(lambda: sending.sql("SELECT FROM mailing.sends WHERE paused"))
    await sending.sql(SAY_NO, FIVE[0])
    await sending.sql("UPDATE mailing.sends SET paused = false, trouble = NULL")

    assert await sending.finish() == [("skipped", "opted_out")] + [ACCEPTED] * 4
    (first_key, _), (second_key, _) = sending.resend.received
    assert first_key != second_key


@pytest.mark.parametrize("arrived", [True, False])
async def test_a_repeat_is_the_same_request_after_a_rotation_an_edit_and_a_pause(sending, arrived):
    await sending.in_doubt(arrived=arrived)
    edit = "INSERT INTO mailing.contacts (project_uid, email, first_name) VALUES ('p', $1, 'New')"
    await sending.sql(edit, FIVE[0])
    await sending.sql("UPDATE mailing.sends SET paused = true")
    async with sending.replica():
        await asyncio.sleep(0.1)
    assert sending.resend.requests == 1
    await sending.sql("UPDATE mailing.sends SET paused = false")

    assert await sending.finish(keys=KeyRing({2: NEW, 1: OLD})) == [ACCEPTED] * 5

    first, repeat = sending.resend.received
    assert repeat == first
    assert sending.resend.copies() == dict.fromkeys(FIVE, 1)


async def test_a_repeat_keeps_a_member_whom_feedback_has_settled(sending):
    await sending.in_doubt()
    settle = "UPDATE mailing.deliveries SET state = 'accepted', reason = NULL, due_at = NULL"
    await sending.sql(f"{settle} WHERE email = $1", FIVE[2])

    assert await sending.finish() == [ACCEPTED] * 5
    first, repeat = sending.resend.received
    assert repeat == first


async def test_a_repeat_that_is_throttled_stays_one_batch_on_any_replica(sending):
    await sending.in_doubt()
    sending.resend.faults.append(Fault(429, "rate_limit_exceeded"))

    async with sending.replica():
        assert await sending.finish() == [ACCEPTED] * 5

    assert (len(sending.resend.received), len(set(sending.resend.received))) == (3, 1)


async def test_a_repeats_answer_shows_that_a_bad_address_was_never_sent(sending):
    sending.resend.invalid_addresses = {FIVE[0]}
    await sending.in_doubt()

    assert await sending.finish() == [("failed", "invalid_message")] + [ACCEPTED] * 4


async def test_a_batch_in_doubt_is_not_repeated_once_a_member_has_said_no(sending):
    await sending.in_doubt(arrived=False)
    await sending.sql(SAY_NO, FIVE[0])

    assert await sending.finish() == [("unknown", "opted_out")] + [NOT_REPEATED] * 4
    assert sending.resend.requests == 1

    async with sending.db.connection() as conn:
        await deliveries.requeue(conn, sending.id, ["unknown"])
    assert await sending.finish() == [("skipped", "opted_out")] + [ACCEPTED] * 4


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE mailing.batches SET recorded_at = now() - interval '23 hours 1 minute'",
        "DELETE FROM mailing.batches",
        """UPDATE mailing.sends SET mail = jsonb_set(mail, '{text}', '["Edited"]')""",
        f"""UPDATE mailing.deliveries SET email = NULL, state = 'unknown', reason = 'erased'
            WHERE email = '{FIVE[0]}'""",
        "UPDATE mailing.sends SET cancelled = true",
    ],
    ids=["key expired", "record lost", "mail edited", "member erased", "cancelled"],
)
async def test_a_batch_that_has_changed_is_not_repeated(sending, change):
    await sending.in_doubt()
    await sending.sql(change)

    assert [state for state, _ in await sending.finish()] == ["unknown"] * 5
    assert sending.resend.requests == 1


@pytest.mark.parametrize(
    ("api_key", "options"),
    [
        ("re_sandbox", {"keys": KeyRing({2: NEW})}),
        ("re_sandbox", {"keys": KeyRing({1: NEW})}),
        ("re_sandbox", {"rate": "4/s"}),
        ("re_of_another_team", {}),
    ],
    ids=["secret removed", "secret replaced", "rate lowered", "API key changed"],
)
async def test_a_replica_that_cannot_make_the_same_request_makes_none(sending, api_key, options):
    await sending.in_doubt()
    sending.resend.api_key = api_key

    assert await sending.finish(**options) == [NOT_REPEATED] * 5
    assert sending.resend.requests == 1


async def lose_a_worker(sending, batch_id):
    """Leaves every row in flight with a worker whose lease has run out."""
    await sending.sql("INSERT INTO mailing.workers VALUES (9999, 'resend', now())")
    await sending.sql(
        f"""
        UPDATE mailing.deliveries
        SET state = 'in_flight', attempt = 1, worker_id = 9999, batch_id = {batch_id}
        """
    )


async def test_rows_whose_batch_was_never_recorded_are_claimed_afresh_after_a_crash(sending):
    await sending.begin(FIVE)
    await lose_a_worker(sending, "'00000000-0000-4000-8000-000000000001'")

    assert await sending.finish() == [ACCEPTED] * 5
    assert sending.resend.requests == 1


async def test_a_message_in_doubt_from_release_0_1_0_keeps_its_own_key(sending):
    await sending.begin(FIVE[:1])
    sending.resend.faults.append(Fault(None, after_sending=True))
    async with sending.replica(urgent=True):
        await eventually(lambda: sending.resend.received)
    await sending.sql("UPDATE mailing.deliveries SET due_at = now()")

    assert await sending.finish() == [ACCEPTED]
    first, repeat = sending.resend.received
    assert repeat == first


async def test_a_batch_does_not_leave_if_its_rows_were_recovered_meanwhile(sending, monkeypatch):
    record, results = batches.record, []

    async def recovered_first(conn, *arguments):
        if not results:
            await conn.execute("UPDATE mailing.deliveries SET state = 'queued', due_at = now()")
        results.append(await record(conn, *arguments))
        return results[-1]

    monkeypatch.setattr(batches, "record", recovered_first)
    await sending.begin(FIVE)

    assert await sending.finish() == [ACCEPTED] * 5
    assert (results, sending.resend.requests) == ([False, True], 1)


async def test_batches_keep_to_the_send_rate(sending):
    await sending.begin(readers(30))

    assert await sending.finish(rate="20/s") == [ACCEPTED] * 30
    assert sending.resend.requests <= 4
    assert sending.resend.sent[20].at - sending.resend.sent[0].at > 0.9
