# SPDX-License-Identifier: MIT
"""Sends from the POST to `sent`, taking turns with the Go yardsticks."""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import report
from benchmarks.bodies import body
from benchmarks.rig import baseline, new_world, program, send_rate, sink
from newsletter_sandbox.email_service import SEND_EMAIL
from newsletter_sandbox.ports import LOOPBACK, free_port
from newsletter_sandbox.process import Process
from support import World, eventually, readers

OURS = "this service"
RECIPIENTS = 50_000
BODY = body(17.5)  # With its frame and text part, that is a message of about 40 KB.
SMALL_BODY = body(0, links=1)  # The frame makes up most of its message.

Contender = Callable[[], Awaitable[float]]
rates: dict[str, dict[str, float]] = {}
"""What has been measured, for the chart."""


async def sample_request(world: World, **fields: object) -> Path:
    """One real request of ours, so that both sides carry the same content."""
    await world.publish(readers(1), **fields)
    *_, request = (message for message in world.email.requests if message.subject == SEND_EMAIL)
    path = world.folder / "sample.json"
    path.write_bytes(request.data)
    return path


async def _compare(title: str, contenders: dict[str, Contender], rounds: int) -> None:
    runs = defaultdict(list)
    for _ in range(rounds):
        for name, run in contenders.items():
            runs[name].append(await run())
    rates[title] = {name: median(measured) for name, measured in runs.items()}
    report.table(title, "Messages a second", "Range", "This service against it")
    for name, rate in rates[title].items():
        spread = f"{min(runs[name]):,.0f} to {max(runs[name]):,.0f}"
        report.row(name, rate, spread, "" if name == OURS else f"{rates[title][OURS] / rate:.2f}x")


async def _over_nats(
    title: str, delay: str, modes: list[tuple[str, int, int]], rounds: int, **content: object
) -> None:
    async with new_world() as world:
        await world.start()
        sample = await sample_request(world, **content)
        fields = world.draft_fields(readers(RECIPIENTS), **content)
        contenders: dict[str, Contender] = {OURS: partial(send_rate, world, **fields)}
        for mode, concurrency, count in modes:
            run = partial(baseline, mode, world.nats.url, sample, count, concurrency)
            contenders[f"{mode} -c {concurrency}"] = run
        async with sink(world, delay):
            await _compare(f"{title}, {sample.stat().st_size / 1000:.0f} KB", contenders, rounds)


async def nats() -> None:
    modes = [("reference", concurrency, 25_000) for concurrency in (5, 32, 128, 256, 512)]
    modes.append(("bus", 128, RECIPIENTS))
    await _over_nats("NATS, instant peer", "0s", modes, 5, body_html=BODY)


async def small_message() -> None:
    modes = [("reference", concurrency, RECIPIENTS) for concurrency in (5, 128, 256, 512)]
    await _over_nats("NATS, instant peer", "0s", modes, 5, body_html=SMALL_BODY)


async def slow_peer() -> None:
    modes = [("reference", 5, 1000), ("reference", 512, 25_000)]
    await _over_nats("NATS, 20 ms peer", "20ms", modes, 3, body_html=BODY)


async def smtp() -> None:
    address, sink_program = f"{LOOPBACK}:{free_port()}", program("smtp-sink", "postfix")
    async with new_world() as world:
        replica = await world.start()
        sample = await sample_request(world, body_html=BODY)
        await replica.stop()
        as_nobody = ["-u", "nobody"] if os.geteuid() == 0 else []
        relay = Process(
            "smtp-sink", [sink_program, *as_nobody, address, "256"], world.folder / "log"
        )
        try:
            await world.start(
                EMAIL_PROVIDER="smtp", SMTP_URL=f"smtp://{address}", SMTP_CONNECTIONS=10
            )
            fields = world.draft_fields(readers(RECIPIENTS), body_html=BODY)
            contenders: dict[str, Contender] = {
                OURS: partial(send_rate, world, **fields),
                "smtp -c 10": partial(baseline, "smtp", address, sample, 15_000, 10),
            }
            await _compare("SMTP, 10 connections", contenders, 3)
        finally:
            await relay.stop()


async def bodies() -> None:
    """Other shapes of mail than the one that the targets name, each measured once."""
    report.table("Body", "Message, KB", "100 readers, ms", "50,000, a second", "reference", "bus")
    async with new_world() as world:
        await world.start()
        few, many = (world.draft_fields(readers(n))["committee_uids"] for n in (100, RECIPIENTS))
        for seed, (size, rich) in enumerate((s, r) for s in (2, 40, 100) for r in (False, True)):
            html = body(size, links=50 if rich else 0, merge_tags=rich, seed=seed + 1)
            sample = await sample_request(world, body_html=html)
            async with sink(world):
                small = await send_rate(world, committee_uids=few, body_html=html)
                large = await send_rate(world, committee_uids=many, body_html=html)
                yardsticks = [
                    await baseline(mode, world.nats.url, sample, 8000, 128)
                    for mode in ("reference", "bus")
                ]
            name = f"{len(html) / 1000:.0f} KB" + ", merge tags and 50 links" * rich
            report.row(name, sample.stat().st_size / 1000, 100_000 / small, large, *yardsticks)


async def serial_peer() -> None:
    """A real email-service's pace: one message at a time, 100 ms each."""
    async with new_world() as world:
        await world.start()
        world.email.delay, arrivals, waits = 0.1, [], []
        world.email.on_sent = lambda _: arrivals.append(time.perf_counter())
        sending = asyncio.create_task(world.publish(readers(200)))
        await eventually(lambda: arrivals)
        while not sending.done():
            began = time.perf_counter()
            await world.bus.request(SEND_EMAIL, b"{}", 10)
            waits.append(time.perf_counter() - began)
            await asyncio.sleep(1)
        await sending
    used = 0.1 * (len(arrivals) - 1) / (arrivals[-1] - arrivals[0])
    report.table("Serial peer, 100 ms a message", "Result")
    report.row("its capacity used", f"{used:.0%}")
    report.row("longest wait of another service's request", f"{max(waits):.2f} s")
