# SPDX-License-Identifier: MIT
"""A million recipients: the send, tracking, reports, and a ledger ten times that size."""

import asyncio
import time
from statistics import median
from typing import Any

from benchmarks import report, tracking
from benchmarks.bodies import body
from benchmarks.rig import audience_of, milliseconds, new_world, send_rate, sink
from newsletter_service.core.keys import KeyRing, Purpose
from support import World, eventually
from support.consent import Consent
from support.memory import peak_megabytes


async def scale() -> None:
    async with new_world() as world:
        sent = await _sends(world)
        await tracking.measure(world, sent)
        await _reports(world, sent)
        await _one_reader(world)


async def _sends(world: World) -> dict[str, Any]:
    replica = await world.start()
    draft = await world.draft(body_html=body(17.5))
    report.table(
        "Audience", "Messages a second", "First accepted, s", "Peak memory, MB", "Read p99, ms"
    )
    async with sink(world):
        for size in (100_000, 1_000_000):
            await audience_of(world, str(size), size)
            fields = {"audience_keys": [str(size)], "body_html": body(17.5)}
            sending = asyncio.create_task(send_rate(world, **fields))
            first, reads = await _first_accepted(world, size), []
            while not sending.done():
                reads += await milliseconds(lambda: world.read(draft), 1)
                await asyncio.sleep(0.05)
            p99 = sorted(reads)[len(reads) * 99 // 100]
            report.row(size, await sending, first, peak_megabytes(replica), p99)
    return (await world.get("newsletters", status="sent"))["newsletters"][0]


async def _first_accepted(world: World, size: int) -> float:
    began = time.perf_counter()
    query = "SELECT accepted FROM sends WHERE queued + in_flight + accepted = $1"
    async with world.connect() as connection:
        while not await connection.fetchval(query, size):
            await asyncio.sleep(0.05)
    return time.perf_counter() - began


async def _reports(world: World, sent: dict[str, Any]) -> None:
    async def all_opened() -> bool:
        return (await world.get(world.path(sent, "analytics")))["open_rate"] == 1

    await eventually(all_opened)
    [(address,)] = await world.sql("SELECT email FROM deliveries ORDER BY id DESC LIMIT 1")
    reads = {
        "analytics": (world.path(sent, "analytics"), {}),
        "list of newsletters": ("newsletters", {}),
        "page of deliveries": (world.path(sent, "deliveries"), {}),
        "deliveries to one address": (world.path(sent, "deliveries"), {"email": address}),
        "list of audiences, with counts": ("newsletter-audiences", {}),
        "page of subscriptions": ("newsletter-audiences/1000000/subscriptions", {}),
    }
    report.table("With 1,000,000 recipients and as many opens", "Median, ms", "Slowest, ms")
    for name, (path, query) in reads.items():
        times = await milliseconds(lambda path=path, query=query: world.get(path, **query))
        report.row(name, median(times), times[-1])
    for name, request in {
        "recipient count": ("POST", "newsletters/recipient-count", {"audience_keys": ["1000000"]}),
        "every recipient's analytics": ("GET", world.path(sent, "analytics/recipients")),
    }.items():
        [duration] = await milliseconds(lambda request=request: _succeeds(world, *request), 1)
        report.row(name, duration, "")


async def _succeeds(world: World, *request: Any) -> None:
    assert (await world.call(*request)).status == 200


async def _one_reader(world: World) -> None:
    """The large send's ledger is copied nine times, so that each of its readers has ten rows."""
    [(large,)] = await world.sql("SELECT max(id) FROM sends WHERE kind = 'newsletter'")
    for _ in range(9):
        await world.sql(
            """
            WITH copy AS (
                INSERT INTO sends (kind, project_uid, audience_ids, accepted, open)
                SELECT 'test', project_uid, audience_ids, accepted, false FROM sends
                WHERE id = $1::bigint RETURNING id::bigint
            )
            INSERT INTO deliveries (id, email, first_name, via_audience, state, message_id)
            SELECT d.id + (copy.id - $1 << 32), email, first_name, true, state, message_id
            FROM copy, deliveries d WHERE d.id BETWEEN $1 << 32 AND ($1 + 1 << 32) - 1
            """,
            large,
        )
    rows = await world.sql(
        "SELECT id, email FROM deliveries WHERE id = ANY($1)",
        [(large << 32) + position for position in range(0, 1_000_000, 15_000)],
    )
    keys, consent = KeyRing.parse(world.settings["NEWSLETTER_SECRETS"]), Consent(world)

    async def unsubscribe() -> None:
        token = keys.sign_delivery(Purpose.NEWSLETTER_UNSUBSCRIBE, rows.pop()["id"])
        assert await consent.use(f"/newsletters/unsubscribe?t={token}")

    report.table("One reader among 10 million ledger rows", "Median, ms", "Slowest, ms")
    for name, work in {
        "unsubscribe": unsubscribe,
        "export": lambda: consent.do("export", rows.pop()["email"]),
        "erase": lambda: consent.do("erase", rows.pop()["email"], strategy="DELETE"),
    }.items():
        times = await milliseconds(work)
        report.row(name, median(times), times[-1])
