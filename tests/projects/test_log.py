# SPDX-License-Identifier: MIT
"""The owners' log: what it records through each door, and what it leaves out."""

import html
import re
from datetime import timedelta
from functools import cache
from importlib import import_module
from pkgutil import walk_packages

import pytest

import newsletter_api
import newsletter_service
from newsletter_api.errors import Unavailable
from newsletter_api.operation import Operation
from newsletter_api.projects import PUT_PROJECT_SETTINGS, PutProjectSettings
from newsletter_service.core.caller import Caller
from newsletter_service.projects.rules.log_actions import ACTIONS, action_of
from newsletter_service.projects.sql import log
from newsletter_service.projects.use_cases.log_writer import LogWriter
from support import eventually, readers
from support.console import person_in
from support.database import open_database
from support.sign_in import new_token

LOG = "/settings/log"


async def entries(world):
    query = "SELECT words, times FROM log_entries WHERE project_uid = $1 ORDER BY id"
    return [tuple(row) for row in await world.sql(query, world.project)]


async def totals(world):
    """Whether or not the hour has turned meanwhile."""
    query = "SELECT words, sum(times) FROM log_entries WHERE project_uid = $1 GROUP BY words"
    return dict(map(tuple, await world.sql(query, world.project)))


async def test_a_send_is_told_in_words_with_a_link(world, owner):
    newsletter = await world.publish(readers(1))

    assert f"Sent “Project news” {world.principal}, through LFX" in await owner.reads(LOG)
    assert f'/newsletters/{newsletter["id"]}"' in (await owner.get(LOG)).text
    assert "Started the draft" not in await owner.reads(LOG, topic="sending")


async def test_a_deleted_draft_keeps_its_last_subject_and_has_no_link(world, owner):
    draft = await world.draft(subject="First")
    fields = world.draft_fields(subject="Second")
    (await world.call("PUT", world.path(draft), fields, version=1)).expect(200)
    (await world.call("DELETE", world.path(draft))).expect(204)

    assert "Deleted the draft “Second”" in await owner.reads(LOG)
    assert draft["id"] not in (await owner.get(LOG)).text


async def test_saves_are_merged_and_reads_and_refusals_are_left_out(world):
    draft, fields = await world.draft(), world.draft_fields()
    for version in range(1, 6):
        changed = fields | {"subject": f"Version {version}"}
        (await world.call("PUT", world.path(draft), changed, version=version)).expect(200)
    (await world.call("PUT", world.path(draft), fields, version=1)).expect(412)
    sources = {"committee_uids": fields.pop("committee_uids")}
    (await world.call("POST", "newsletters/preview", fields)).expect(200)
    (await world.call("POST", "newsletters/recipient-count", sources)).expect(200)
    trial = {"filter": {"tag": "old"}, "dry_run": True, "strategy": "DELETE"}
    (await world.call("POST", "newsletter-contacts/bulk-erase", trial)).expect(200)

    assert await totals(world) == {"Started the draft": 1, "Edited": 5}
    assert len(await entries(world)) <= 3


async def test_a_programs_calls_for_each_reader_are_counted(world, owner):
    for email in readers(20):
        request = {"project_uid": world.project, "email": email}
        assert "error" not in await world.ask("lfx.newsletter-api.upsert_contact", request)

    async def counted():
        return await totals(world) == {"Added or changed": 20}

    await eventually(counted)
    assert len(await entries(world)) <= 2
    assert "Another service, over NATS" in await owner.reads(LOG)


async def test_it_holds_no_readers_address(world, contacts, owner):
    ada = "ada@example.org"
    await contacts.load(f"email,status\n{ada},active\n")
    await world.draft(subject=f"Re: {ada}")
    rule = {"field": "email", "op": "eq", "value": ada}
    (await world.call("PUT", "newsletter-segments/one", {"name": ada, "filter": rule})).expect(200)
    (await world.call("PUT", f"newsletter-audiences/{ada}", {"name": ada})).expect(200, 201)
    assert (await world.call("GET", "newsletter-audiences/default/export")).status == 200
    for verb, fields in {"export": {}, "erase": {"strategy": "DELETE"}}.items():
        (await world.call("POST", f"newsletter-contacts/{verb}", {"email": ada} | fields)).expect(
            200
        )

    async def erasure_is_shown():
        return "Erased a reader" in await owner.reads(LOG)

    await eventually(erasure_is_shown)
    page = await owner.reads(LOG)
    assert "Exported the readers of" in page and "Exported the data of a reader" in page
    assert ada not in page + str(await world.sql("SELECT * FROM log_entries"))


async def test_a_token_goes_by_its_name(world, owner):
    token = await new_token(owner, name="Site", scope="write", days="never")

    (await world.call("PUT", "newsletter-settings", {"colour": "#112233"}, token=token)).expect(200)

    page = await owner.reads(LOG)
    assert "Changed the project's settings The API token “Site”" in page
    assert "Created the write token “Site” owner-" in page


async def test_it_is_paged_and_trimmed(world, owner):
    await world.sql(
        """
        INSERT INTO log_entries (project_uid, target, words, caller_kind, caller, period, topic,
                                 title, times, first_at, last_at)
        SELECT $1, '', 'Entry ' || n || '.', 'PEER', '', now(), 'settings', '', 1, now(),
               now() - CASE WHEN n = 600 THEN interval '2 years' ELSE interval '0' END
        FROM generate_series(1, 600) n
        """,
        world.project,
    )
    first = await owner.get(LOG)
    second = await owner.get(html.unescape(re.search(r'rel="next" href="(.*?)"', first.text)[1]))
    shown = re.findall(r"Entry (\d+)", first.text + second.text)
    assert list(map(int, shown)) == list(range(600, 500, -1))

    async with open_database(world.database_url, 1) as db, db.connection() as conn:
        await log.trim(conn, timedelta(days=400), per_project=500)

    assert await entries(world) == [(f"Entry {n}.", 1) for n in range(100, 600)]


async def test_an_entry_that_cannot_be_written_waits(world):
    request = PutProjectSettings(project_uid=world.project)
    async with open_database(world.database_url, 1, wait_seconds=0.01) as db:
        writer = LogWriter(db)
        async with db.connection():
            await writer.record(PUT_PROJECT_SETTINGS, request, Caller(), None)
            with pytest.raises(Unavailable):
                await writer.flush()

        await writer.flush()

    assert await entries(world) == [("Changed the project's settings", 1)]


async def test_work_in_the_console_is_told_in_words(world, contacts):
    editor = await person_in(world, "editor", email="editor@example.org")
    await editor.does("/audiences/new", name="Friends")
    await contacts.load("email,status\nada@example.org,active\n", "friends")
    await contacts.bulk("tag", add_tags=["old"])
    assert (await editor.get("/audiences/friends/export")).status == 200

    page = await (await person_in(world)).reads(LOG)

    assert "Created the audience “Friends” editor@example.org" in page
    assert "Exported the readers of “Friends” editor@example.org" in page
    assert "Imported readers into “Friends”" in page
    assert "Changed the tags of a selection of readers (1)" in page


@cache
def operations():
    """The console's too, which the route table lacks."""
    packages = newsletter_api, newsletter_service
    found = (each for p in packages for each in walk_packages(p.__path__, f"{p.__name__}."))
    values = (value for each in found for value in vars(import_module(each.name)).values())
    return {value.name: value for value in values if isinstance(value, Operation)}


def test_every_change_and_export_has_its_own_words():
    recorded = {name for name, operation in operations().items() if action_of(operation)}

    assert recorded == set(ACTIONS)


def test_of_operations_that_only_read_it_records_just_the_exports():
    reads = {"view_newsletter", "view_committee", "read", "read_readers", "public"}
    recorded = {
        name for name, op in operations().items() if op.permission in reads and action_of(op)
    }

    assert {name.partition("_")[0] for name in recorded} == {"export"}
    assert {name for name, op in operations().items() if "csv" in (op.gives or "")} <= recorded


def test_each_detail_is_a_field_of_its_result():
    for name, operation in operations().items():
        if name in ACTIONS and ACTIONS[name].detail:
            assert ACTIONS[name].detail in operation.response.model_fields
