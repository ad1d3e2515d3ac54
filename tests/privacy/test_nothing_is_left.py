# SPDX-License-Identifier: MIT
"""A reader meets every feature and is erased. Then a dump of the database is searched for them."""

import json
import re
from datetime import UTC, datetime, timedelta
from html import unescape

import asyncpg
import pytest
from aiohttp import web

from support import eventually
from support.consent import NO_LIMITS
from support.contacts import Contacts
from support.events import ALLOW_LOOPBACK, listening
from support.filters import declare, picked, save_segment, subscriber, to_audience
from support.postgres_tools import run
from support.welcome import Welcome, step

MARK = "zq-private"
OLD, NEW, PENDING = (f"{MARK}-{name}@example.org" for name in ("old", "new", "pending"))
OTHER = "other@example.org"
NAME, TAG, CITY, NOTE, SUBJECT, REASON = DETAILS = [
    f"{MARK}-{name}" for name in ("name", "tag", "city", "note", "subject", "reason")
]


def email(operator, value):
    return {"field": "email", "op": operator, "value": value}


async def dump(world):
    return await run("pg_dump", "--data-only", world.database_url)


async def sign_up(world, contacts):
    await contacts.audience(metadata_keys=["note"])
    await declare(world, "city")
    await subscriber(world, "other")
    welcome = Welcome(contacts)
    await welcome.put(step("0s", "Welcome, {{ first_name }}"), step("3d", "Later"))
    await welcome.join(OLD, first_name=NAME, metadata={"note": NOTE})
    await eventually(lambda: welcome.mails(OLD))
    await contacts.do("link-subject", OLD, subject={"namespace": "crm", "id": SUBJECT})
    await contacts.do("update", OLD, add_tags=[TAG], fields={"city": CITY})


async def read_a_filtered_newsletter(world):
    (await save_segment(world, "named", email("in", [f" {OLD.upper()}", OTHER]))).expect(200)
    rule = {"any": [{"segment": "named"}, email("contains", OLD)]}
    body = '<p>{{ fields.city }} <a href="https://example.org/?c={{ fields.city }}">news</a></p>'
    newsletter = await world.publish(**to_audience(rule, body_html=body))
    mail = [mail for mail in world.mails if mail.to == OLD][-1]
    assert CITY in mail.text
    await world.fetch("GET", mail.link("newsletter-opens"))
    await world.fetch("GET", mail.link("click"))
    return newsletter, mail.link("unsubscribe")


async def use_own_links(contacts, link):
    page = await contacts.submit(link, "leave")
    undo = link.partition("?")[0] + unescape(re.search(r'"(\?t=[^"]*&amp;s=[^"]*)"', page.text)[1])
    await contacts.submit(undo, "undo")
    assert "UNSUBSCRIBE_UNDONE" in await contacts.history(OLD)
    preferences = link.replace("/unsubscribe?", "/preferences?")
    await contacts.next_link("preferences", contacts.submit(preferences, "mail"))


async def change_address(contacts):
    def ask(current, new):
        request = contacts.do("change-address", current, new_email=new)
        return contacts.next_link("change-address", request)

    assert await contacts.use(await ask(OLD, NEW))
    await ask(NEW, PENDING)


async def get_a_schedules_notice(world):
    """Leaves a draft, with a stored count, whose filter names the reader."""
    world.peers.users[world.principal].primary_email = NEW
    draft = await world.draft([OTHER], filter={"not": email("eq", NEW)})
    committees = {"committee_uids": draft["committee_uids"]}
    (await world.call("POST", world.path(draft, "audience"), committees)).expect(202)
    later = {"scheduled_at": (datetime.now(UTC) + timedelta(hours=1)).isoformat()}
    path = world.path(draft, "schedule")
    (await world.call("POST", path, later, version=draft["version"])).expect(202)
    world.committee([], uid=draft["committee_uids"][0])
    due = "UPDATE newsletters SET scheduled_at = now(), start_after = now() WHERE id = $1"
    await world.sql(due, draft["id"])
    await eventually(lambda: [m for m in world.mails if m.to == NEW and "Not sent" in m.subject])
    return draft


async def be_changed_in_bulk_and_complain(world, contacts):
    assert (await contacts.bulk("tag", email("eq", NEW), add_tags=["bulk"]))["changed"] == 1
    await contacts.do("unsubscribe", NEW, reason=REASON)
    feedback = {"provider": "desk", "type": "COMPLAINT", "email": OLD, "event_id": MARK}
    feedback["occurred_at"] = "2030-01-01T00:00:00Z"
    (await world.call("POST", "newsletter-feedback", feedback)).expect(200)


@pytest.mark.parametrize("how", ["DELETE", "ANONYMIZE", "in bulk"])
async def test_after_erasure_a_dump_holds_nothing_that_the_export_did(private_world, how):
    world, contacts = private_world, Contacts(private_world)
    await world.start(**ALLOW_LOOPBACK, **NO_LIMITS)
    async with listening(world) as app:

        async def echo(_):
            return web.Response(status=500, body=app.requests[-1][0])

        app.answer = echo
        await app.register()
        await sign_up(world, contacts)
        newsletter, link = await read_a_filtered_newsletter(world)
        await use_own_links(contacts, link)
        await change_address(contacts)
        draft = await get_a_schedules_notice(world)
        await be_changed_in_bulk_and_complain(world, contacts)
        await contacts.indexed()
        await eventually(lambda: any(MARK.encode() in body for body, _ in app.requests))
        assert any(each["attempts"] for each in await app.log())

    async def exported():
        export = await contacts.do("export", NEW)
        return export["opens"] and export["clicks"] and export

    export, before = await eventually(exported), await dump(world)
    held = set(re.findall(rf"{MARK}[\w@.-]*", before.lower()))
    assert held >= {OLD, NEW, PENDING, *DETAILS}
    assert [each for each in held if each not in json.dumps(export)] == []
    assert OTHER not in json.dumps(export)
    kinds = {row["kind"] for row in export["deliveries"]}
    assert kinds == {"confirmation", "welcome", "newsletter", "test"}
    assert "digest" not in export["confirmation_tokens"][0]
    named_in = {key for mention in export["filters"] for key in mention.values()}
    assert named_in == {"named", newsletter["id"], draft["id"]}

    if how == "in bulk":
        await contacts.bulk("erase", email("eq", NEW), strategy="DELETE")
    else:
        erasure = await contacts.do("erase", NEW, strategy=how)
        assert erasure == {"erased": True, "hash_retained": True}

    secrets = [MARK, *(mail.email_id for mail in world.mails if mail.to != OTHER)]
    lines = (await dump(world)).lower().splitlines()
    assert [line for line in lines if any(secret.lower() in line for secret in secrets)] == []
    assert MARK not in world.log.lower()
    for address in (OLD, NEW, PENDING):
        assert (await contacts.call("export", address)).status == 404
    assert (await world.read(newsletter))["delivery"]["accepted"] == 2
    assert not (await contacts.do("erase", NEW, strategy="DELETE"))["erased"]
    page = await contacts.press(link)
    assert (page.status, "was erased" in page.text) == (410, True)


@pytest.mark.parametrize(
    ("rule", "others", "stays"),
    [
        (email("eq", "Ada@Example.org"), [], False),
        (email("ne", "ada@example.org\N{NO-BREAK SPACE}"), ["ben", "nada"], False),
        ({"not": email("in", ["ada@example.org"])}, ["ben", "nada"], False),
        (email("in", ["ben@example.org", "ada@example.org"]), ["ben"], False),
        (email("starts_with", "ada@example.org"), [], False),
        (email("ends_with", "ada@example.org"), ["nada"], True),
    ],
)
async def test_a_filter_means_the_same_for_everyone_else(world, consent, rule, others, stays):
    await consent.audience()
    for name in ("ada", "ben", "nada"):
        await subscriber(world, name)
    await save_segment(world, "some", rule)
    assert [name for name in await picked(world, rule) if name != "ada"] == others

    await consent.do("erase", "ada@example.org", strategy="ANONYMIZE")

    assert await picked(world, {"segment": "some"}) == others
    segment = await world.get("newsletter-segments/some")
    assert ("ada@" in json.dumps(segment).lower()) == stays


async def test_an_address_that_only_filters_hold_is_erased_in_its_project_alone(world, consent):
    rule = {"not": email("eq", "desk@Bücher.example")}
    own, world.project = world.project, world.new_project()
    await save_segment(world, "some", rule)
    other, world.project = world.project, own
    draft, sent = await world.draft(filter=rule), await world.publish([OTHER], filter=rule)
    address = "desk@xn--bcher-kva.example"
    assert len((await consent.do("export", address))["filters"]) == 2

    assert (await consent.do("erase", address, strategy="DELETE"))["erased"]

    erased = {"not": email("eq", "erased@erased.invalid")}
    assert await world.read(sent) == sent | {"filter": erased, "applied_filter": erased}
    now = await world.read(draft)
    assert (now["filter"], now["version"]) == (erased, draft["version"] + 1)
    with pytest.raises(asyncpg.CheckViolationError):
        change = "UPDATE newsletters SET filter = '{}', subject = 'New' WHERE id = $1"
        await world.sql(change, sent["id"])
    world.project = other
    assert (await world.get("newsletter-segments/some"))["filter"] == rule
