# SPDX-License-Identifier: MIT
"""Restoring a backup, and going back to the Go service, as the manual describes them."""

import asyncio
import re
from datetime import UTC, datetime, timedelta

from newsletter_service.admin.sql import restore_mark
from support import eventually, readers
from support.chart import ROOT
from support.delivery import begin, ledger, until
from support.postgres_tools import run


async def back_up(world):
    await run("pg_dump", "-Fc", "--schema=mailing", "-f", world.folder / "dump", world.database_url)


async def restore(world):
    world.settings["DATABASE_URL"] = await world.postgres.create_database()
    await run("pg_restore", "--exit-on-error", "-d", world.database_url, world.folder / "dump")


async def add_reader(world, address):
    """Returns the link that ends all of their mail."""
    audience = {"name": "News", "consent_version": "v1"}
    (await world.call("PUT", "newsletter-audiences/news", audience)).expect(200, 201)
    subscription = {"email": address, "audience_key": "news", "status": "ACTIVE"}
    subscription |= dict.fromkeys(("consented_at", "confirmed_at"), "2026-01-01T00:00:00Z")
    subscription["consent_version"] = "v1"
    (await world.call("POST", "newsletter-contacts/import", subscription)).expect(200, 201)
    links = (await world.call("POST", "newsletter-contacts/links", {"email": address})).expect(200)
    return links["unsubscribe_all"]["url"]


async def test_a_restore_mails_nobody_twice_and_lets_no_link_act_on_a_stranger(private_world):
    world, members = private_world, readers(20)
    replica = await world.start(SEND_LEASE="2s")
    schedules = [await world.draft(readers(1, name)) for name in ("soon", "later")]
    for draft in schedules:
        at = {"scheduled_at": (datetime.now(UTC) + timedelta(days=1)).isoformat()}
        path = world.path(draft, "schedule")
        (await world.call("POST", path, at, version=draft["version"])).expect(200, 202)
    soon, later = schedules
    fall_due = "UPDATE newsletters SET scheduled_at = now(), start_after = now() WHERE id = $1"
    backed_up = asyncio.Event()

    async def hold_the_sixth(_):
        if len(world.mails) >= 5:
            await backed_up.wait()

    world.email.script = hold_the_sixth
    under_way = await begin(world, members, until=5)
    await until(world, under_way, lambda now: now["delivery"]["accepted"] == 5)
    await back_up(world)
    backed_up.set()
    await world.sql(fall_due, soon["id"])
    await world.until_sent(under_way)
    await world.until_sent(soon)
    await world.publish(readers(1, "forgotten"))
    old_links = [world.mails[-1].link("unsubscribe"), await add_reader(world, "gone@example.org")]
    refused = await world.command("after-restore")
    assert "stop every worker" in refused.stderr
    await replica.stop()

    await restore(world)
    await world.sql(fall_due, soon["id"])
    # While email-service is away, its records cannot settle the unknown rows.
    await world.email.stop()
    await eventually(lambda: world.sql("SELECT FROM workers HAVING max(lease_until) < now()"))
    result = await world.command("after-restore")
    await world.start()

    assert f"{under_way['id']}: 15 unfinished deliveries are now unknown" in result.stdout
    assert (await world.until_sent(under_way))["delivery"]["unknown"] == 15
    unknown = await ledger(world, under_way, state="unknown")
    assert {row["reason"] for row in unknown.values()} == {"restored"}
    assert (await world.read(soon))["last_error"].startswith("restored:")
    assert [(await world.read(each))["status"] for each in schedules] == ["draft", "scheduled"]
    await world.email.start()
    await until(world, under_way, lambda now: now["delivery"]["accepted"] == 20)
    await world.publish(readers(1, "newcomer"))
    await add_reader(world, "new@example.org")
    for link in old_links:
        await world.fetch("POST", link, json={})
    assert (await world.get("newsletter-opt-outs"))["opt_outs"] == []
    assert set(world.copies().values()) == {1}
    assert (await world.read(later))["status"] == "scheduled"


async def test_after_restore_does_not_deadlock_with_a_replica_that_notices(private_world):
    world = private_world
    replica = await world.start(role="api")
    audience = {"name": "News", "public": True}
    (await world.call("PUT", "newsletter-audiences/default", audience)).expect(200)
    signup = {"email": "reader@example.org", "consent": True, "consent_version": "v1"}
    (await world.fetch("POST", "newsletter-subscribe", json=signup)).expect(200)
    await replica.stop()
    await back_up(world)
    await restore(world)
    blocked = "SELECT FROM pg_stat_activity WHERE $1 = ANY(pg_blocking_pids(pid))"

    async with world.connect() as noticing, noticing.transaction():
        assert await restore_mark.note_first_notice(noticing)
        command = asyncio.create_task(world.command("after-restore"))
        await eventually(lambda: world.sql(blocked, noticing.get_server_pid()))
        assert await noticing.fetch("SELECT FROM confirmation_sends FOR UPDATE NOWAIT")

    assert "Newsletters are released." in (await command).stdout


async def test_the_way_back_carries_everyone_who_said_no(private_world):
    world, members = private_world, readers(4)
    await world.start()
    await world.publish(members)
    for address in members[:2]:
        await world.fetch("POST", (await world.mail_to(address)).link("unsubscribe"), json={})
    await add_reader(world, members[2])
    suppression = {"email": members[2], "reason": "MANUAL"}
    (await world.call("POST", "newsletter-contacts/suppress", suppression)).expect(200)
    [way_back] = re.findall(
        r"```sql\n(INSERT.*?)```", (ROOT / "docs/migrating-from-go.md").read_text(), re.S
    )

    async with world.connect() as conn:
        await conn.execute(
            """
            CREATE TABLE public.newsletter_unsubscribes (
                id uuid PRIMARY KEY, project_uid text NOT NULL, email text NOT NULL,
                created_at timestamptz NOT NULL, updated_at timestamptz NOT NULL,
                UNIQUE (project_uid, email))
            """
        )
        await conn.execute(
            "INSERT INTO newsletter_unsubscribes VALUES (gen_random_uuid(), $1, $2, now(), now())",
            world.project,
            members[0],
        )
        await conn.execute(way_back * 2)
        rows = await conn.fetch("SELECT project_uid, email FROM newsletter_unsubscribes")

    assert sorted(map(tuple, rows)) == [(world.project, address) for address in members[:3]]
