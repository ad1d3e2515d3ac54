# SPDX-License-Identifier: MIT
"""Imports with tags and fields, and then search, figures and bulk changes among those contacts."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from benchmarks import report
from benchmarks.imports import upload, write_export
from benchmarks.rig import new_world
from support import World
from support.contacts import Contacts
from support.memory import peak_megabytes

ROWS = 1_000_000
_TRIES = 7


def write_detailed_export(path: Path, rows: int) -> Path:
    """The plain export, with five tags and five fields in each row. One field is unique."""
    plain = write_export(path.with_suffix(".plain"), rows)
    with plain.open() as lines, path.open("w") as file:
        file.write(f"{next(lines).rstrip()},Country,Company,Role,Level,Member number\n")
        for n, line in enumerate(lines):
            tags = ",".join(f'""topic {size}-{n % size}""' for size in (2, 3, 5, 7, 11))
            values = f"C{n % 60},Company {n % 20_000},Role {n % 12},L{n % 4},M-{n}"
            file.write(f'{line.rstrip()}"{tags}",{values}\n')
    plain.unlink()
    return path


async def contacts(rows: int = ROWS) -> None:
    report.table("File", "Rows a second", "Share of plain", "Peak memory, MB")
    async with new_world() as world:
        replica = await world.start()
        plain = await _import(world, write_export(world.folder / "plain.csv", rows), rows)
        report.row("plain", plain, "100%", peak_megabytes(replica))
    async with new_world() as world:
        replica = await world.start()
        rate = await _import(world, write_detailed_export(world.folder / "full.csv", rows), rows)
        report.row("five tags, five fields", rate, f"{rate / plain:.0%}", peak_megabytes(replica))
        await _reads(world, rows)
        await _bulk_changes(world)


async def _import(world: World, path: Path, rows: int) -> float:
    await Contacts(world).audience()
    began = time.perf_counter()
    assert await upload(world, path) == {"subscribed": rows}
    return rows / (time.perf_counter() - began)


async def _reads(world: World, rows: int) -> None:
    began = time.perf_counter()
    while await world.sql("SELECT FROM search_blocks WHERE text IS NULL LIMIT 1"):
        await asyncio.sleep(0.1)
    report.table("Request", "ms")
    report.row("building the search's texts after the import", 1000 * (time.perf_counter() - began))
    await world.sql("VACUUM ANALYZE")
    searches = {
        "start of an address": {"query": "reader.ffff0", "match": "start"},
        "start of a name": {"query": f"north {rows - 1}", "match": "start"},
        "two letters that start nothing": {"query": "zq", "match": "start"},
        "start of every name": {"query": "nor", "match": "start"},
        "part of an address": {"query": "fff0@"},
        "one letter that nobody has": {"query": "z"},
        "part of an address, and a tag": {"query": "ff0@", "filter": {"tag": "topic 7-3"}},
    }
    for name, fields in searches.items():
        await _time(f"search: {name}", lambda f=fields: Contacts(world).do("search", None, **f))
    await _time("figures for 30 days", lambda: world.get("newsletter-figures"))


async def _time(name: str, request: Callable[[], Awaitable[object]]) -> None:
    times = []
    for _ in range(_TRIES):
        began = time.perf_counter()
        await request()
        times.append(1000 * (time.perf_counter() - began))
    report.row(name, statistics.median(times))


async def _bulk_changes(world: World) -> None:
    """Meanwhile, readers whom the job does not match unsubscribe, one after another."""
    lists = Contacts(world)
    leavers = iter(await lists.search(filter=_country(0), limit=1000))
    report.table("Bulk change", "Contacts", "A second", "Slowest unsubscribe meanwhile, ms")
    actions = {
        "tag": {"add_tags": ["chosen"]},
        "deactivate": {},
        "unsubscribe": {},
        "erase": {"strategy": "DELETE"},
    }
    for number, (action, options) in enumerate(actions.items(), 1):
        job = await lists.start(action, _country(number), **options)
        began, slowest = time.perf_counter(), 0.0
        while (await lists.progress(job))["status"] == "running":
            asked = time.perf_counter()
            await lists.do("unsubscribe", next(leavers, "leaver@example.org"))
            slowest = max(slowest, time.perf_counter() - asked)
            await asyncio.sleep(0.05)
        rate = job["matched"] / (time.perf_counter() - began)
        report.row(action, job["matched"], rate, 1000 * slowest)


def _country(number: int) -> dict[str, str]:
    return {"field": "country", "op": "eq", "value": f"C{number}"}
