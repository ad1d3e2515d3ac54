# SPDX-License-Identifier: MIT
"""A session's secret finds its person, with the permissions of their role in each project."""

import pytest

from newsletter_service.core.keys import KeyRing
from newsletter_service.projects.rules.permissions import BY_ROLE
from newsletter_service.projects.use_cases.sessions import Sessions
from support.database import open_database


@pytest.fixture
async def sessions(world):
    async with open_database(world.database_url, 1) as db:
        yield Sessions(db, KeyRing({1: b"k" * 32}))


def test_each_role_has_its_permissions():
    viewer = {"view_newsletter", "view_committee", "read"}
    editor = viewer | {"read_readers", "send", "manage_readers", "configure"}
    owner = editor | {"erase", "manage_webhooks", "manage_people", "manage_tokens", "read_log"}

    assert {"viewer": viewer, "editor": editor, "owner": owner} == BY_ROLE


async def test_a_person_has_permissions_only_where_they_have_a_role(world, sessions):
    person = await sessions.find(await world.sign_in("editor"))

    assert person.roles == {world.project: "editor"}
    assert person.caller(world.project).permissions == BY_ROLE["editor"]
    assert person.caller(world.project).email == person.email
    assert not person.caller("another").permissions


async def test_each_session_has_its_own_csrf_token(world, sessions):
    first = await sessions.find(await world.sign_in())
    second = await sessions.find(await world.sign_in(email=first.email))

    assert first.csrf_token != second.csrf_token


async def test_an_unknown_or_expired_secret_finds_nobody(world, sessions):
    secret = await world.sign_in()
    await world.sql("UPDATE sessions SET expires_at = now()")

    for each in (secret, "", "unknown", "\udcff"):
        assert await sessions.find(each) is None
