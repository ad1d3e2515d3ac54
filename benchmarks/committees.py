# SPDX-License-Identifier: MIT
"""Counting one large committee, which is read page by page from query-service's stand-in."""

import asyncio
import time

from benchmarks import report
from benchmarks.rig import milliseconds, new_world
from support import readers
from support.memory import peak_megabytes


async def committees() -> None:
    report.table("Members", "Count took, ms", "Slowest read meanwhile, ms", "Peak memory, MB")
    async with new_world() as world:
        replica = await world.start(**world.lfx.query_service_settings())
        draft = await world.draft()
        for size in (30, 20_000, 100_000):
            sources = {"committee_uids": [world.committee(readers(size))]}
            began, reads = time.perf_counter(), []
            count = asyncio.create_task(world.call("POST", "newsletters/recipient-count", sources))
            while not count.done():
                reads += await milliseconds(lambda: world.read(draft), 1)
            took = (time.perf_counter() - began) * 1000
            assert count.result().expect(200) == {"count": size}
            report.row(size, took, max(reads), peak_megabytes(replica))
