# SPDX-License-Identifier: MIT
"""The cursor, retention, and publishing on NATS."""

import asyncio
import json

from newsletter_api.event_feed import FeedEventType
from newsletter_service.events.sql import outbox
from newsletter_service.events.use_cases.numbering import Numbering
from support import eventually, readers
from support.consent import READER
from support.database import open_database


async def write(conn, world, number):
    await outbox.write(conn, world.project, FeedEventType.IMPORT_FINISHED, {"number": number})


async def follow(world, after="", limit=100):
    numbers = []
    while True:
        page = await world.get("newsletter-events", after=after, limit=limit)
        after = page["next"]
        if not page["events"]:
            return numbers, after
        numbers += [event["data"]["number"] for event in page["events"]]


async def test_an_open_transaction_delays_no_event_and_its_own_is_not_missed(world):
    async with open_database(world.database_url, 2) as db, db.connection() as slow:
        async with slow.transaction():
            await write(slow, world, 1)
            await db.transaction(lambda conn: write(conn, world, 2))
            early, after = await follow(world)
        late, _ = await follow(world, after)

    assert (early, late) == ([2], [1])


async def test_followers_agree_however_writers_interleave(world):
    async def writer(db, first):
        for number in range(first, first + 40):
            async with db.connection() as conn, conn.transaction():
                await write(conn, world, number)
                await asyncio.sleep(number % 7 / 500)

    async def follower(limit):
        seen, after = [], ""
        while len(seen) < 200:
            more, after = await follow(world, after, limit)
            seen += more
        return seen

    async with open_database(world.database_url, 5) as db, asyncio.timeout(60):
        writers = [writer(db, first) for first in range(0, 200, 40)]
        one, other, *_ = await asyncio.gather(follower(7), follower(100), *writers)

    assert one == other
    assert sorted(one) == list(range(200))


async def test_now_skips_the_past_and_a_bad_cursor_is_refused(world):
    await world.publish(readers(1))
    now = await world.get("newsletter-events", after="now")
    sent = await world.publish(readers(1))

    [event] = (await world.get("newsletter-events", after=now["next"]))["events"]
    assert (now["events"], event["data"]["newsletter_uid"]) == ([], sent["id"])
    for after in ("x", "-1", "9" * 19):
        assert (await world.call("GET", "newsletter-events", params={"after": after})).status == 400


async def test_events_go_after_30_days_and_a_cursor_that_missed_one_is_told(world):
    _, stale = await follow(world)
    async with open_database(world.database_url, 1) as db:
        for days in (31, 29):
            await db.transaction(lambda conn, days=days: write(conn, world, days))
        await follow(world)
        await world.sql(
            "UPDATE events SET position = position - (data->>'number')::int * 86400000000"
            " WHERE project_uid = $1",
            world.project,
        )
        await Numbering(db).delete_old()

    assert (await follow(world))[0] == [29]
    refused = await world.call("GET", "newsletter-events", params={"after": stale})
    assert "have been deleted" in refused.expect(400)["message"]


async def test_nats_gets_each_event_with_ids_and_no_address(world, consent):
    subscription = await world.bus.subscribe("lfx.newsletter-api.event.subscription.confirmed")
    await world.bus.flush()
    await consent.join()

    published = {}
    while published.get("project_uid") != world.project:
        published = json.loads((await subscription.next_msg(10)).data)
    await subscription.unsubscribe()

    [event] = (await world.get("newsletter-events"))["events"]
    assert event["data"].pop("email") == READER
    assert published == event


async def test_events_wait_while_nats_is_away(private_world):
    world = private_world
    await world.start()
    await world.nats.stop()

    async def unpublished():
        return await world.sql("SELECT FROM event_feeds WHERE published_to < numbered_to")

    async def published():
        return not await unpublished()

    async with open_database(world.database_url, 1) as db:
        await db.transaction(lambda conn: write(conn, world, 1))
    await eventually(unpublished)
    await world.nats.start()
    await eventually(published, 30)
