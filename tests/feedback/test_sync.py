# SPDX-License-Identifier: MIT
import json
from datetime import timedelta

import pytest

from newsletter_sandbox.email_service import GET_STATUS
from support import SILENCE, Reply, eventually, readers
from support.analytics import PIXEL, activity, feedback_history, figures, follow, suppression

A, B, C, D = readers(4)


async def next_sync(world, newsletter):
    query = "SELECT sync_at - now() FROM sends WHERE newsletter_id = $1"
    return (await world.sql(query, newsletter["id"]))[0][0]


@pytest.mark.parametrize("generation", [1, 2])
async def test_records_settle_and_count_without_doubling_opens(world, generation):
    world.email.generation = generation
    world.email.script = lambda mail: {
        C: Reply.raw(b"<html>", sent=True),
        D: Reply.raw(b"<html>", sent=False),
    }.get(mail.to)
    newsletter = await world.publish([A, B, C, D])

    for address in (A, C):
        await world.email.deliver(await world.mail_to(address), push=False)
        await world.email.open(await world.mail_to(address))
    await world.email.bounce(await world.mail_to(B), push=False)
    await follow(world, A, PIXEL)

    await figures(world, newsletter, delivered=2, deliveries_reported=True, soft_bounces=1)
    report = await figures(world, newsletter, failed=1, failed_recipients=[B], total_opens=1)
    assert (report["delivery"]["accepted"], report["delivery"]["unknown"]) == (3, 1)
    rows = await activity(world, newsletter)
    assert [(row["delivered"], "failed_at" in row) for row in rows.values()] == [
        (True, False),
        (False, True),
        (True, False),
        (False, False),
    ]
    assert await suppression(world, B) is None
    assert "grp_" not in world.log


@pytest.mark.parametrize("generation", [1, 2])
async def test_every_group_is_read_and_then_the_sync_ends(world, generation):
    world.email.generation, world.email.group_cap = generation, 700
    world.email.on_sent = lambda mail: world.email.deliver(mail, push=False)

    newsletter = await world.publish(readers(1100))

    await figures(world, newsletter, deliveries_reported=True, delivered=1100)

    async def ended():
        return await next_sync(world, newsletter) is None

    await eventually(ended)


async def test_the_sync_slows_with_age_and_gives_up(world):
    newsletter = await world.publish([A])

    async def hours_to_wait_at(age):
        async def backed_off():
            await world.sql(
                "UPDATE sends SET settled_at = now() - $2::text::interval,"
                " sync_at = CASE WHEN sync_at > now() + '1 hour' THEN sync_at"
                " WHEN sync_at IS NOT NULL THEN now() END WHERE newsletter_id = $1",
                newsletter["id"],
                age,
            )
            wait = await next_sync(world, newsletter)
            return [None] if wait is None else wait.total_seconds() > 3600 and [wait]

        await world.sql(
            "UPDATE sends SET sync_at = now() WHERE newsletter_id = $1", newsletter["id"]
        )
        [wait] = await eventually(backed_off)
        return wait and round(wait.total_seconds() / 3600)

    assert await hours_to_wait_at("10 hours") == 5
    assert await hours_to_wait_at("5 days") is None


async def test_a_running_send_is_left_alone_until_it_is_paused(private_world):
    world = private_world
    await world.start()
    world.email.delay = 0.05
    world.email.on_sent = lambda mail: world.email.deliver(mail)
    draft = await world.draft(readers(200))
    (await world.send(draft)).expect(202)
    assert not any(message.subject == GET_STATUS for message in world.email.requests)

    (await world.call("POST", world.path(draft, "pause"), {})).expect(200)

    await figures(world, draft, status="sending", deliveries_reported=True)


async def test_pushed_events_count_at_once_even_ahead_of_the_receipt(world):
    world.email.generation = 2
    world.email.overrides[GET_STATUS] = b"not JSON"
    world.email.script = lambda mail: Reply.late(0.3)
    delivery_feedback = {A: world.email.deliver, B: world.email.bounce, C: world.email.complain}
    world.email.on_sent = lambda mail: delivery_feedback[mail.to](mail)
    for noise in (b"{", b'{"email_id": "of another service", "failed_at": "0001-01-01T00:00:00Z"}'):
        await world.bus.publish("lfx.email-service.email_failed", noise)

    newsletter = await world.publish([A, B, C])

    await figures(world, newsletter, delivered=1, soft_bounces=1, hard_bounces=0, complaints=1)
    assert await suppression(world, C) == "provider:email-service:COMPLAINT"
    assert await suppression(world, B) is None


@pytest.mark.parametrize("pushed_first", [True, False])
async def test_a_pushed_complaint_is_not_read_back_as_a_bounce(world, pushed_first):
    world.email.generation = 2
    world.email.overrides[GET_STATUS] = {"error": "service busy"}
    newsletter = await world.publish([A, B])
    mail = await world.mail_to(A)
    await world.email.complain(mail, push=pushed_first)
    if pushed_first:
        await figures(world, newsletter, complaints=1)

    await world.email.deliver(await world.mail_to(B), push=False)
    del world.email.overrides[GET_STATUS]
    await figures(world, newsletter, deliveries_reported=True)
    if not pushed_first:
        await world.email.complain(mail)

    async def lease_ended():
        pause = await next_sync(world, newsletter)
        return pause is None or pause < timedelta(seconds=30)

    await eventually(lease_ended)
    await figures(world, newsletter, complaints=1, deliveries_reported=True, bounces=0, failed=0)
    assert len(await feedback_history(world, A)) == 1


@pytest.mark.parametrize("generation", [1, 2])
async def test_a_group_too_large_for_one_reply_is_read_in_parts(private_world, generation):
    world = private_world
    world.email.generation = generation
    await world.start(NATS_TIMEOUT="500ms")

    async def opened_very_often(mail):
        await world.email.deliver(mail, push=False)
        for _ in range(4000):
            await world.email.open(mail, push=False)

    world.email.on_sent = opened_very_often
    newsletter = await world.publish([A, B, C, D])

    await figures(world, newsletter, deliveries_reported=True, delivered=4)
    asked = [json.loads(m.data) for m in world.email.requests if m.subject == GET_STATUS]
    assert any("email_id" in request or request.get("limit", 4) < 4 for request in asked)


async def test_a_silent_peer_holds_up_neither_reports_nor_mail(private_world):
    world = private_world
    world.email.overrides[GET_STATUS] = SILENCE
    replica = await world.start(NATS_TIMEOUT="50s")
    newsletter = await world.publish([A])
    await eventually(lambda: any(m.subject == GET_STATUS for m in world.email.requests))

    await figures(world, newsletter, delivered=1, deliveries_reported=False)
    await world.publish([B])
    assert await replica.stop() == 0
    assert (await next_sync(world, newsletter)).total_seconds() <= 0
