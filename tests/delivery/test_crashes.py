# SPDX-License-Identifier: MIT
"""Replicas that die, freeze, stop and share. Messages are counted where they arrive."""

import asyncio
from signal import SIGCONT, SIGKILL, SIGSTOP

import pytest

from support import Reply, eventually, readers
from support.delivery import accounted_for, begin, ledger, until


@pytest.fixture
def world(private_world):
    private_world.settings["SEND_LEASE"] = "2s"
    return private_world


async def test_a_send_goes_on_after_repeated_kills(world):
    world.email.delay, members = 0.02, readers(200)
    replica = await world.start()
    newsletter = await begin(world, members, until=20)

    for _ in range(3):
        await replica.stop(SIGKILL)
        replica = await world.start()
        await world.until_mails(len(world.mails) + 15)

    assert await accounted_for(world, newsletter, members) <= 3 * 40


async def test_what_was_in_flight_at_a_kill_is_unknown_and_not_sent_again(world):
    members, lost = readers(6), []

    def lose_the_last(mail):
        if len(world.mails) >= 4:
            lost.append(mail.to)
            return Reply.missing(sent=False)
        return None

    world.email.script = lose_the_last
    replica = await world.start()
    newsletter = await begin(world, members, until=4)
    await until(world, newsletter, lambda now: now["delivery"]["accepted"] == 4 and len(lost) == 2)
    await replica.stop(SIGKILL)
    world.email.script = None
    await world.start()

    assert await accounted_for(world, newsletter, members) == 2
    unknown = await ledger(world, newsletter, state="unknown")
    assert {address: row["reason"] for address, row in unknown.items()} == dict.fromkeys(
        lost, "worker_lost"
    )
    assert len(world.mails) == 4


async def test_claims_stop_at_the_stated_bound_while_outcomes_cannot_be_written(world):
    members = readers(4000)
    replica = await world.start()
    newsletter = await begin(world, members, until=800)
    async with world.connect() as conn, conn.transaction():
        await conn.execute("LOCK receipts")
        counts = [-2, -1]
        while counts[-1] != counts[-2]:
            await asyncio.sleep(0.3)
            counts.append(len(world.mails))
        in_doubt = await conn.fetchval("SELECT count(*) FROM deliveries WHERE state = 'in_flight'")
        await replica.stop(SIGKILL)

    assert 0 < in_doubt <= 1280
    await world.start()
    assert await accounted_for(world, newsletter, members) <= in_doubt


async def test_a_worker_frozen_past_its_lease_settles_its_claims_when_thawed(world):
    world.email.delay, members = 0.02, readers(150)
    frozen = await world.start()
    newsletter = await begin(world, members, until=20)
    frozen.signal(SIGSTOP)
    other = await world.start()
    await eventually(lambda: "recovered a lost worker" in other.log)

    frozen.signal(SIGCONT)

    await until(world, newsletter, lambda now: now["delivery"]["accepted"] == len(members))
    assert await accounted_for(world, newsletter, members) == 0
    await other.stop()
    assert (await world.publish(["later@example.org"]))["delivery"]["accepted"] == 1


async def test_a_rolling_deploy_leaves_nothing_in_doubt(world):
    world.email.delay, members = 0.02, readers(300)
    old = await world.start()
    newsletter = await begin(world, members, until=20)

    for _ in range(2):
        assert await old.stop() == 0
        [totals] = await world.sql("SELECT in_flight, unknown, accepted FROM sends")
        assert tuple(totals) == (0, 0, len(world.mails))
        old = await world.start()
        await world.until_mails(len(world.mails) + 10)

    assert await accounted_for(world, newsletter, members) == 0


async def test_three_replicas_share_one_send(world):
    world.settings["SEND_LEASE"] = "30s"
    world.email.delay, members = 0.001, readers(2000)
    await asyncio.gather(*(world.start() for _ in range(3)))

    newsletter = await begin(world, members)

    assert await accounted_for(world, newsletter, members) == 0
    assert len(await world.sql("SELECT DISTINCT worker_id FROM deliveries")) == 3


async def test_a_send_begun_with_another_provider_is_paused_with_the_reason(world):
    world.email.delay, members = 0.05, readers(60)
    first = await world.start()
    newsletter = await begin(world, members)
    await first.stop()
    await world.sql("UPDATE sends SET started_at = now() - interval '1 minute'")

    switched = await world.start(SEND_FANOUT_ENABLED="false")
    paused = await until(world, newsletter, lambda now: now.get("paused"))
    assert paused["last_error"].startswith("provider_changed")
    assert paused["delivery"]["skipped"] == 0

    await switched.stop()
    world.email.delay = 0
    await world.start()
    (await world.call("POST", world.path(newsletter, "resume"))).expect(200)
    assert await accounted_for(world, newsletter, members) == 0
