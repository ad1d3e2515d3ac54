# SPDX-License-Identifier: MIT
"""The service on durable Postgres with default settings, and the programs it is compared with."""

import asyncio
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from newsletter_sandbox.errors import SandboxError
from newsletter_sandbox.postgres import Postgres
from newsletter_sandbox.process import Process
from support import World
from support.consent import Consent

BUILD = Path(__file__).parent.parent / "build"


@asynccontextmanager
async def new_world() -> AsyncIterator[World]:
    with tempfile.TemporaryDirectory(prefix="newsletter-bench-") as name:
        folder = Path(name)
        async with Postgres(folder / "postgres") as postgres, World(folder, postgres) as world:
            yield world


def program(name: str, package: str) -> str:
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    if found is None:
        raise SandboxError(f"this benchmark needs {name} on PATH: apt-get install {package}")
    return found


@cache
def baseline_program() -> str:
    go = program("go", "golang-go golang-github-nats-io-go-nats-dev")
    BUILD.mkdir(exist_ok=True)
    subprocess.run(
        [go, "build", "-o", BUILD / "baseline", Path(__file__).with_name("baseline.go")],
        env=os.environ | {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode"},
        check=True,
    )
    return str(BUILD / "baseline")


async def output_of(*command: object) -> str:
    process = await asyncio.create_subprocess_exec(*map(str, command), stdout=subprocess.PIPE)
    output, _ = await process.communicate()
    if process.returncode:
        raise SandboxError(f"{command[0]} failed: {output.decode()[-500:]}")
    return output.decode()


async def baseline(mode: str, address: str, sample: Path, count: int, concurrency: int) -> float:
    options = ["-address", address, "-sample", sample, "-n", count, "-c", concurrency]
    return float(await output_of(baseline_program(), *options, mode))


@asynccontextmanager
async def sink(world: World, delay: str = "0s") -> AsyncIterator[None]:
    """Puts an email-service that accepts everything in the place of the stand-in."""
    await world.email.stop()
    command = [baseline_program(), "-address", world.nats.url, "-delay", delay, "sink"]
    process = Process("sink", command, world.folder / "sink.log")

    async def ready() -> bool:
        return "ready" in process.log

    try:
        await process.wait_until(ready)
        yield
    finally:
        await process.stop()
        await world.email.start()


async def send_rate(world: World, **fields: object) -> float:
    """Messages a second, from the POST until a read says `sent`."""
    draft = await world.draft(**fields)
    began = time.perf_counter()
    newsletter = (await world.send(draft)).expect(200, 202)["newsletter"]
    while newsletter["status"] != "sent":
        # Looking costs the same two cores, so look seldom until the end is near.
        done = max(1, newsletter["delivery"]["accepted"])
        left = (time.perf_counter() - began) * (newsletter["total_recipients"] / done - 1)
        await asyncio.sleep(min(max(left / 2, 0.01), 1))
        newsletter = await world.read(draft)
    seconds = time.perf_counter() - began
    assert newsletter["delivery"]["accepted"] == newsletter["total_recipients"] > 0, newsletter
    # The sinks keep no records, and asking for them would slow whoever is measured next.
    await world.sql("UPDATE sends SET sync_at = NULL")
    return newsletter["total_recipients"] / seconds


async def milliseconds(work: Callable[[], Awaitable[object]], times: int = 21) -> list[float]:
    """Each run's duration, shortest first."""
    durations = []
    for _ in range(times):
        began = time.perf_counter()
        await work()
        durations.append((time.perf_counter() - began) * 1000)
    return sorted(durations)


async def audience_of(world: World, key: str, size: int) -> None:
    """Confirmed subscribers, written straight to the tables and not analysed."""
    await Consent(world).audience(key)
    await world.sql(
        """
        WITH added AS (
            INSERT INTO contacts (project_uid, email, first_name)
            SELECT $1, left(md5($2 || n), 10) || n || '@example.org', 'Reader'
            FROM generate_series(1, $3) AS n RETURNING id
        )
        INSERT INTO subscriptions (contact_id, audience_id, status, confirmed_at)
        SELECT id, (SELECT id FROM audiences WHERE project_uid = $1 AND key = $2), 'ACTIVE', now()
        FROM added
        """,
        world.project,
        key,
        size,
    )
