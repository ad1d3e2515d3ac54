# SPDX-License-Identifier: MIT
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from newsletter_api.editor import ChangeDraft, StartDraft
from newsletter_api.errors import Conflict, NotFound, VersionMismatch
from newsletter_service.core.caller import Caller
from newsletter_service.newsletters.use_cases.draft_changes import DraftChanges
from support import readers
from support.database import open_database


@pytest.fixture
async def changes(world):
    async with open_database(world.database_url, 1) as db:
        yield DraftChanges(db, composer=None)


def change(draft, **fields):
    ref = {"project_uid": draft["project_uid"], "newsletter_uid": draft["id"]}
    return ChangeDraft.parse(ref | {"version": draft["version"]} | fields)


async def test_a_draft_starts_empty_and_only_once(world, changes):
    request = StartDraft(project_uid=world.project, newsletter_uid=uuid4())

    draft = await changes.start(request, Caller())

    assert (draft.subject, draft.body_markdown, draft.version) == ("", "", 1)
    with pytest.raises(Conflict):
        await changes.start(request, Caller())
    assert len((await world.get("newsletters"))["newsletters"]) == 1


async def test_a_draft_cannot_start_in_another_projects_publication(world, changes):
    path = f"/projects/{world.new_project()}/newsletter-publications"
    theirs = (await world.call("POST", path, {"name": "Weekly"})).expect(201)
    ref = {"project_uid": world.project, "newsletter_uid": uuid4()}

    with pytest.raises(NotFound):
        await changes.start(StartDraft(**ref, publication_uid=theirs["id"]), Caller())


async def test_a_change_keeps_all_that_it_does_not_name(world, changes):
    draft = await world.draft(readers(1), preheader="Soon", language="de")
    rule = {"tag": "speaker"}

    await changes.change(change(draft, filter=rule), Caller())

    now = await world.read(draft)
    assert now == draft | {"filter": rule, "version": 2, "updated_at": now["updated_at"]}
    with pytest.raises(VersionMismatch):
        await changes.change(change(draft, subject="Late"), Caller())
    with pytest.raises(NotFound):
        await changes.change(change(now, project_uid=world.new_project()), Caller())


@pytest.mark.parametrize(
    ("lacking", "status", "message"),
    [
        ({"subject": ""}, 400, "subject: is required"),
        ({"committee_uids": []}, 422, "it has no committee or audience"),
    ],
)
async def test_an_unfinished_draft_is_neither_sent_nor_scheduled(
    world, changes, lacking, status, message
):
    draft = await world.draft(readers(1))
    await changes.change(change(draft, **lacking), Caller())
    draft = await world.read(draft)
    tomorrow = {"scheduled_at": (datetime.now(UTC) + timedelta(days=1)).isoformat()}

    sent = await world.send(draft)
    scheduled = await world.call("POST", world.path(draft, "schedule"), tomorrow, version=2)

    assert message in sent.expect(status)["message"]
    assert message in scheduled.expect(status)["message"]
    assert (await world.read(draft))["status"] == "draft"
