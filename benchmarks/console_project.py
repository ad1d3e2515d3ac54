# SPDX-License-Identifier: MIT
"""A project with something on every page of the console."""

import time
from dataclasses import dataclass
from uuid import uuid4

from benchmarks.bodies import body
from benchmarks.filters import detailed_subscribers
from benchmarks.rig import audience_of
from newsletter_service.analytics.rules.tracking import OPEN
from newsletter_service.analytics.sql import tracking
from newsletter_service.core.database import use_indexes_only
from newsletter_service.delivery.rules.ledger import id_range
from newsletter_service.delivery.sql import ledger_parts
from support import World, eventually
from support.console import Person
from support.console_import import ImportPage
from support.filters import save_segment

_DRAFTS = 30
_HITS_AT_ONCE = 5000


@dataclass(frozen=True)
class Project:
    draft_id: str
    sent_id: str
    reader_id: int
    import_id: str


async def fill(world: World, owner: Person, size: int) -> Project:
    await audience_of(world, "early", 100)
    await detailed_subscribers(world, size)
    (await save_segment(world, "speakers", {"tag": "cohort1"}, name="Speakers")).expect(200)
    fields = {"audience_keys": ["default"], "body_html": body(17.5)}
    sent_id = await _sent_to_all(world, await world.draft(**fields))
    drafts = [await world.draft(subject=f"Draft {n}", **fields) for n in range(_DRAFTS)]
    import_id = str(uuid4())
    run = await ImportPage(owner).send(f"/runs/{import_id}", "email\nnew@example.org", for_real="1")
    assert run.status == 200, run.text

    async def is_searchable() -> bool:
        return not await world.sql("SELECT FROM search_blocks WHERE text IS NULL LIMIT 1")

    await eventually(is_searchable, 300)
    await world.sql("VACUUM ANALYZE")
    [(reader_id,)] = await world.sql(
        "SELECT id FROM contacts ORDER BY id OFFSET $1 LIMIT 1", size // 2
    )
    return Project(drafts[0]["id"], sent_id, reader_id, import_id)


async def _sent_to_all(world: World, draft: dict[str, str]) -> str:
    """The send is real until its ledger is written. The outcomes are then set in one statement."""
    (await world.send(draft)).expect(200, 202)
    [(send_id,)] = await world.sql("SELECT id FROM sends WHERE newsletter_id = $1", draft["id"])
    await world.sql("UPDATE sends SET paused = true, sync_at = NULL")
    async with world.connect() as conn:
        await ledger_parts.write_out(conn, send_id)
    await world.sql(
        """
        UPDATE deliveries SET state = 'accepted', accepted_at = now()
        WHERE id BETWEEN $1 AND $2 AND state = 'queued'
        """,
        *id_range(send_id),
    )
    await world.sql("UPDATE sends SET paused = false")
    sent = await world.until_sent(draft, 300)
    await world.sql("UPDATE sends SET sync_at = NULL")
    await _open_and_click(world, id_range(send_id)[0], sent["total_recipients"])
    return draft["id"]


async def _open_and_click(world: World, first: int, size: int) -> None:
    """A third of the readers open it, and a tenth of those click."""
    now = time.time()
    async with world.connect() as conn:
        for link, step in ((OPEN, 3), (0, 30)):
            hits = [(each, link, False, now) for each in range(first, first + size, step)]
            for start in range(0, len(hits), _HITS_AT_ONCE):
                async with conn.transaction():
                    await use_indexes_only(conn)
                    await tracking.record(conn, hits[start : start + _HITS_AT_ONCE])
