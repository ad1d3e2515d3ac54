# SPDX-License-Identifier: MIT
"""Totals against a recount, for hits at times that a running service cannot be given."""

import asyncio
import random
from collections import Counter
from datetime import UTC, datetime

import pytest

from newsletter_service.analytics.rules.tracking import MOST_HITS, OPEN
from newsletter_service.analytics.sql import tracking
from newsletter_service.analytics.use_cases.hit_buffer import HitBuffer
from support import readers
from support.analytics import activity, figures
from support.database import open_database

HOUR, DAY = 3600, 86400
MIDNIGHT = datetime(2026, 3, 1, tzinfo=UTC).timestamp()
LINKS = [f"https://example.org/{number}" for number in range(8)]


@pytest.fixture
async def db(world):
    # Days are UTC's, wherever the server is.
    async with open_database(world.database_url, 4, planner={"TimeZone": "Asia/Kolkata"}) as db:
        yield db


async def sent_to(world, count):
    body = "".join(f'<p>See <a href="{url}">this</a>.</p>' for url in LINKS)
    newsletter = await world.publish(readers(count), body_html=body)
    ledger = await world.get(world.path(newsletter, "deliveries"))
    return newsletter, [int(row["id"]) for row in ledger["deliveries"]]


async def record(db, hits):
    await db.transaction(lambda conn: tracking.record(conn, hits))


async def test_two_opens_on_one_day_and_one_on_the_next_are_one_reader_everywhere(world, db):
    newsletter, (opener, _) = await sent_to(world, 2)

    for seconds in (HOUR, 23 * HOUR, DAY + 1):
        await record(db, [(opener, OPEN, False, MIDNIGHT + seconds)])

    report = await figures(world, newsletter, unique_opens=1, total_opens=3, open_rate=0.5)
    assert report["daily_opens"] == [
        {"date": "2026-03-01", "opens": 2, "unique_opens": 1},
        {"date": "2026-03-02", "opens": 1, "unique_opens": 1},
    ]
    assert report["last_event_at"] == "2026-03-02T00:00:01Z"
    [row] = (await world.get("newsletters"))["newsletters"]
    assert (row["unique_opens"], row["open_rate"]) == (1, 0.5)
    reader = (await activity(world, newsletter))["reader0@example.org"]
    times = ["2026-03-01T01:00:00Z", "2026-03-01T23:00:00Z", "2026-03-02T00:00:01Z"]
    assert (reader["opened_at_list"], reader["last_opened_at"]) == (times, times[-1])


@pytest.mark.parametrize("seed", range(3))
async def test_racing_and_repeated_batches_add_up_to_a_recount(world, db, seed):
    newsletter, ids = await sent_to(world, 12)
    pick = random.Random(seed).choice
    batches = [
        {
            (pick(ids), pick([OPEN, OPEN, 0, 1, 2]), pick([False, False, True]), pick(range(60)))
            for _ in range(pick([1, 8, 60]))
        }
        for _ in range(12)
    ]

    await asyncio.gather(
        *(
            record(db, [(*hit, MIDNIGHT + hour * HOUR + pick(range(HOUR))) for *hit, hour in batch])
            for batch in batches * 2
        )
    )

    hits = set().union(*batches)
    for reader in ids:
        theirs = [(hour, link) for n, link, machine, hour in hits if n == reader and not machine]
        if theirs and all(link != OPEN for _, link in theirs):
            hits.add((reader, OPEN, False, min(theirs)[0]))
    machines = Counter(link == OPEN for _, link, machine, _ in hits if machine)
    report = await figures(
        world, newsletter, machine_opens=machines[True], machine_clicks=machines[False]
    )

    def recount(links, day=None):
        found = [n for n, link, m, h in hits if link in links and not m and day in (None, h // 24)]
        return len(found), len(set(found))

    for name, links in (("opens", [OPEN]), ("clicks", [0, 1, 2])):
        assert (report[f"total_{name}"], report[f"unique_{name}"]) == recount(links)
        daily = [(day[name], day[f"unique_{name}"]) for day in report[f"daily_{name}"]]
        assert daily == [recount(links, day) for day in range(3)]
    top = [(link["url"], (link["clicks"], link["unique_clicks"])) for link in report["top_links"]]
    by_link = [(url, recount([number])) for number, url in enumerate(LINKS[:3])]
    assert top == sorted(by_link, key=lambda link: link[1], reverse=True)


async def test_a_first_click_is_an_open_until_the_pixel_gives_one(world, db):
    newsletter, [reader] = await sent_to(world, 1)

    await record(db, [(reader, 0, False, MIDNIGHT), (reader, 1, False, MIDNIGHT + HOUR)])
    report = await figures(world, newsletter, unique_opens=1, total_opens=1, open_rate=1)
    assert [day["date"] for day in report["daily_opens"]] == ["2026-03-01"]
    [listed] = (await activity(world, newsletter)).values()
    assert listed["opened_at_list"] == ["2026-03-01T00:00:00Z"]

    await record(db, [(reader, OPEN, False, MIDNIGHT + DAY)])
    report = await figures(world, newsletter, unique_opens=1, total_opens=1)
    assert report["daily_opens"] == [{"date": "2026-03-02", "opens": 1, "unique_opens": 1}]


def scan(reader, at, links=range(8), gap=0.1):
    return [(reader, link, False, MIDNIGHT + at + n * gap) for n, link in enumerate(links)]


@pytest.mark.parametrize("seed", range(4))
async def test_a_burst_is_a_machines_however_it_is_split_into_batches(world, db, seed):
    newsletter, (scanned, both, four, slow) = await sent_to(world, 4)
    hits = [
        *scan(scanned, DAY - 0.35, [OPEN, *range(8)]),  # Across midnight, and the latest of all.
        *scan(both, 10),
        (both, 0, False, MIDNIGHT + 600),
        *scan(four, 10, [0, 1, 2, 3, 0, 1]),
        *scan(slow, 10, range(5), gap=0.55),
    ]
    shuffle = random.Random(seed)
    shuffle.shuffle(hits)
    size = [1, 3, 7, 100][seed]
    batches = [hits[n : n + size] for n in range(0, len(hits), size)]

    await asyncio.gather(*(record(db, batch) for batch in batches * 2))

    report = await figures(
        world,
        newsletter,
        total_clicks=10,
        unique_clicks=3,
        machine_clicks=16,
        total_opens=3,
        unique_opens=3,
        machine_opens=1,
        daily_clicks=[{"date": "2026-03-01", "clicks": 10, "unique_clicks": 3}],
        daily_opens=[{"date": "2026-03-01", "opens": 3, "unique_opens": 3}],
        last_event_at="2026-03-01T00:10:00Z",
    )
    assert [link["unique_clicks"] for link in report["top_links"]] == [3, 2, 2, 2, 1]
    listed = (await activity(world, newsletter)).values()
    assert [(row["open_count"], row["click_count"]) for row in listed] == [
        (0, 0),
        (1, 1),
        (1, 4),
        (1, 5),
    ]


async def test_repeated_scans_in_a_readers_hour_leave_their_click(world, db):
    newsletter, [reader] = await sent_to(world, 1)

    for hit in [*scan(reader, 0, [0]), *scan(reader, 60, range(5)), *scan(reader, 120)]:
        await record(db, [hit])

    await figures(world, newsletter, total_clicks=1, machine_clicks=8, unique_opens=1)


async def test_one_reader_cannot_grow_the_table_for_ever(world, db):
    newsletter, [reader] = await sent_to(world, 1)
    hits = [(reader, OPEN, False, MIDNIGHT + hour * HOUR) for hour in range(MOST_HITS + 5)]

    await record(db, hits[:MOST_HITS])
    await record(db, [*hits[MOST_HITS:], (reader, 0, False, MIDNIGHT)])

    await figures(world, newsletter, total_opens=MOST_HITS, total_clicks=1)


async def test_a_full_buffer_makes_readers_wait_while_it_drains(world, db):
    newsletter, ids = await sent_to(world, 6)
    buffer, stop = HitBuffer(db, capacity=2), asyncio.Event()
    writing = asyncio.create_task(buffer.run(stop))

    for delivery_id in ids:
        await buffer.add(delivery_id, 0, False)
    stop.set()
    await writing

    await figures(world, newsletter, unique_clicks=6)


async def test_a_full_buffer_that_does_not_drain_takes_no_more(world, db):
    newsletter, ids = await sent_to(world, 3)
    buffer, stop = HitBuffer(db, capacity=2), asyncio.Event()

    for delivery_id in ids:
        await buffer.add(delivery_id, 0, False)
    stop.set()
    await buffer.run(stop)

    await figures(world, newsletter, unique_clicks=2)
