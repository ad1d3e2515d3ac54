# SPDX-License-Identifier: MIT
"""Signing in with a mailed link."""

import asyncio
import math
import re
from datetime import timedelta

import pytest

from newsletter_service.projects.rules.people import safe_next_path
from newsletter_service.sign_in.sql import mail as sign_in_mail
from support import Reply, eventually
from support.console import COOKIE, Person, text_of
from support.database import open_database
from support.events import feed
from support.postgres_tools import run
from support.sign_in import (
    LINK,
    SIGN_IN,
    cookie_header,
    cookies_of,
    new_address,
    signed_in_by,
    token_in,
    use_link,
)
from support.subject_tests import track


@pytest.fixture
async def email(world):
    address = new_address()
    await world.sign_in("editor", email=address)
    return address


def dump(world):
    tables = ("sign_in_links", "sessions", "sends", "deliveries", "counters")
    return run("pg_dump", "-a", *(f"--table=mailing.{t}" for t in tables), world.database_url)


def ask(world, email, **fields):
    return world.fetch("POST", SIGN_IN, data={"email": email} | fields)


async def mailed_token(world, email, **fields):
    assert (await ask(world, email, **fields)).status == 303
    return token_in(await world.mail_to(email.strip().lower()))


async def test_a_link_survives_scanners_and_signs_in_once(world, email):
    wanted = f"/console/{world.project}?days=90"
    token = await mailed_token(world, f" {email.upper()} ", next=wanted)

    for method in ("HEAD", "GET", "GET"):
        opened = await world.fetch(method, f"{LINK}?t={token}")
        assert (opened.status, COOKIE in cookies_of(opened)) == (200, False)
    uses = await asyncio.gather(*(use_link(world, token) for _ in range(3)))

    assert sorted(each.status for each in uses) == [303, 410, 410]
    [entered] = [each for each in uses if each.status == 303]
    assert entered.headers["Location"] == wanted
    cookie = cookies_of(entered)[COOKIE]
    assert (cookie["httponly"], cookie["samesite"], cookie["path"]) == (True, "Lax", "/console")
    assert email in (await signed_in_by(world, entered).get("")).text
    assert "no longer works" in text_of(await world.fetch("GET", f"{LINK}?t={token}"))


async def test_no_secret_is_stored_or_logged(world, email):
    token = await mailed_token(world, email)
    stored = await dump(world)
    session = cookies_of(await use_link(world, token))[COOKIE].value

    everything = stored + await dump(world) + world.log
    assert token not in everything and session not in everything
    assert email not in world.log


async def test_the_form_reveals_no_account(world, email):
    async def answer(address):
        response = await ask(world, address)
        page = await world.fetch(
            "GET", response.headers["Location"], headers=cookie_header(response)
        )
        return response.status, page.text.replace(address, "")

    known, unknown = await asyncio.gather(answer(email), answer(new_address()))

    assert known == unknown
    assert [mail.to for mail in await world.until_mails(1)] == [email]


async def test_known_and_unknown_addresses_have_the_same_limit(world, email):
    for address in (email, new_address()):
        # More than two windows' worth, in case one ends meanwhile.
        answers = await asyncio.gather(*(ask(world, address) for _ in range(11)))
        refused = [each for each in answers if each.status != 303]
        assert {each.status for each in refused} == {429} and len(refused) <= 6
        assert f'value="{address}"' in refused[0].text
        minutes = math.ceil(int(refused[0].headers["Retry-After"]) / 60)
        assert f"try again in {minutes if minutes > 1 else 'a'} minute" in text_of(refused[0])


async def test_a_mistyped_address_is_kept_beside_its_error(world):
    response = await ask(world, "desk.example.org")

    assert response.status == 400
    assert "not an email address" in text_of(response)
    assert 'value="desk.example.org"' in response.text


async def test_another_site_can_neither_ask_for_a_link_nor_use_one(world, email):
    token, elsewhere = await mailed_token(world, email), {"Sec-Fetch-Site": "cross-site"}

    asked = await world.fetch("POST", SIGN_IN, data={"email": email}, headers=elsewhere)

    assert (asked.status, (await use_link(world, token, headers=elsewhere)).status) == (403, 403)
    assert (await use_link(world, token)).status == 303


async def test_an_expired_link_and_a_removed_persons_link_are_dead(world, email):
    removed = new_address()
    await world.sign_in("viewer", email=removed)
    tokens = await asyncio.gather(mailed_token(world, email), mailed_token(world, removed))
    await world.sql("DELETE FROM people WHERE email = $1", removed)
    await world.sql("UPDATE sign_in_links SET expires_at = now()")

    for token in (*tokens, "", "nonsense"):
        assert (await world.fetch("GET", LINK, params={"t": token})).status == 410
        assert (await use_link(world, token)).status == 410


@pytest.mark.parametrize(
    ("verb", "fields"),
    [
        ("unsubscribe", {}),
        ("suppress", {"reason": "by an editor"}),
        ("erase", {"strategy": "DELETE", "suppression": "RETAIN_HASH"}),
    ],
)
async def test_a_persons_standing_as_a_reader_does_not_lock_them_out(world, email, verb, fields):
    (await world.call("POST", "newsletter-contacts/upsert", {"email": email})).expect(200, 201)
    (await world.call("POST", f"newsletter-contacts/{verb}", {"email": email} | fields)).expect(200)

    assert (await use_link(world, await mailed_token(world, email))).status == 303


async def test_the_mail_gives_an_editor_nothing(world, email):
    look = {"reply_to": "editor@linuxfoundation.org", "logo_url": "https://example.org/logo.png"}
    (await world.call("PUT", "newsletter-settings", look)).expect(200)

    token = await mailed_token(world, email)

    [mail] = world.mails
    assert not mail.reply_to and "<img" not in mail.html
    export = await world.call("POST", "newsletter-contacts/export", {"email": email})
    assert [each["kind"] for each in export.expect(200)["deliveries"]] == ["sign_in"]
    assert token not in export.text


async def test_the_mail_is_not_tracked(world, email):
    await track(world)

    token = await mailed_token(world, email)
    await world.email.deliver(world.mails[0])

    [mail] = world.mails
    assert set(mail.links) == {f"{world.url}{LINK}?t={token}"}
    assert re.findall("<(?:a|img) .*?(?:href|src)=", mail.html) == [
        "<a clicktracking=off ses:no-track href="
    ]
    assert await feed(world) == []


async def test_without_a_sender_it_says_why_no_mail_comes(private_world):
    world, email = private_world, new_address()
    await world.start(LFX_MODE="false")
    owner = Person(world, await world.sign_in(email=email))
    set_sender = "init", "--sender-only", "--from", "news@lfx.linuxfoundation.org", "--project"

    for address in (email, new_address()):
        assert "no address to send from yet" in text_of(await ask(world, address))
    invited = await owner.does("/settings/people", email=new_address(), role="editor")
    assert "has access, but was not mailed" in invited

    await world.command(*set_sender, "another-project")
    assert (await ask(world, email)).status == 303
    await eventually(lambda: "a sign-in link has no sender" in world.log)
    assert world.mails == []

    await world.command(*set_sender, world.project)
    assert (await use_link(world, await mailed_token(world, email))).status == 303


async def test_a_reader_who_also_signs_in_has_that_mail_named(world, email, owner):
    made = await world.call("POST", "newsletter-contacts/upsert", {"email": email})
    await mailed_token(world, email)

    page = await owner.reads(f"/readers/{made.expect(200, 201)['contact']['id']}/mail")

    assert "A link to sign in to this console" in page


async def test_a_second_attempt_carries_the_same_link(world, email):
    replies = [Reply.raw(b"<html>", sent=True)]
    world.email.script = lambda _: replies.pop() if replies else None
    await ask(world, email)

    async def retried():
        await world.sql(
            "UPDATE deliveries SET due_at = now() WHERE email = $1 AND due_at > now()", email
        )
        return len(world.mails) == 2

    await eventually(retried)
    assert token_in(world.mails[0]) == token_in(world.mails[1])


async def test_old_mail_leaves_the_ledger(world, email):
    await mailed_token(world, email)
    await eventually(
        lambda: world.sql("SELECT FROM sends WHERE project_uid = $1 AND NOT open", world.project)
    )

    async with open_database(world.database_url, 1) as db, db.connection() as conn:
        await sign_in_mail.delete_old(conn, timedelta(days=1))
        assert await world.sql("SELECT FROM deliveries WHERE email = $1", email)
        await sign_in_mail.delete_old(conn, timedelta(0))

    assert not await world.sql("SELECT FROM deliveries WHERE email = $1", email)
    assert not await world.sql("SELECT FROM sends WHERE project_uid = $1", world.project)


async def test_signing_out_ends_the_session_itself(world):
    person = Person(world, await world.sign_in())
    assert (await person.fetch("POST", "/console/_/sign-out", data={"csrf": "x"})).status == 403

    assert "You are signed out" in await person.does("/console/_/sign-out")

    assert (await person.get("")).headers["Location"].startswith(SIGN_IN)


async def test_the_root_lists_projects_unless_there_is_only_one(world, email):
    person = Person(world, await world.sign_in("editor", email=email))
    assert (await person.get("/console")).headers["Location"] == f"/console/{world.project}"

    await world.sign_in("viewer", email=email, project=world.new_project(name="Second"))

    assert "Second Viewer" in await person.reads("/console")


@pytest.mark.parametrize(
    "asked",
    [
        "",
        "https://example.org/console",
        "//example.org/console",
        "/console.example.org",
        "/console@example.org",
        "/console/..//example.org",
        "/console/%2E%2e//example.org",
        "/console/\\example.org",
        "/console/.\t.//example.org",
        "/console/p\r\nSet-Cookie: a=b",
        "/console/p\n",
        "/newsletters/unsubscribe",
        "/console/" + "p" * 1000,
    ],
)
def test_only_the_consoles_own_pages_are_returned_to(asked):
    assert safe_next_path(asked) == "/console"


def test_a_readers_address_is_not_stored_with_a_link():
    assert safe_next_path("/console/p/readers?q=ada") == "/console/p/readers?q=ada"
    assert safe_next_path("/console/p/readers?q=ada%40example.org") == "/console/p/readers"
