# SPDX-License-Identifier: MIT
"""Collects reference cycles by the clock.

Python collects after so many new objects, whatever their size. That is too often for a send, which
makes many objects and no cycles, and too seldom for a few cycles that hold megabytes each, as
Jinja's macros hold a page's request.
"""

import asyncio
import gc
from itertools import count

from newsletter_service.core.background import every

_TICK_SECONDS = 0.1
_TICKS_BY_GENERATION = {2: 300, 1: 10, 0: 1}


async def collect_garbage(stop: asyncio.Event) -> None:
    ticks = count(1)

    async def collect() -> None:
        tick = next(ticks)
        gc.collect(max(age for age, period in _TICKS_BY_GENERATION.items() if tick % period == 0))

    # What start-up made stays for good, and would make each full collection slow.
    gc.freeze()
    gc.set_threshold(20_000)
    await every(_TICK_SECONDS, collect)(stop)
