# SPDX-License-Identifier: MIT
"""What RETENTION removes, what goes on working, and what is refused."""

import asyncio
from datetime import UTC, datetime
from signal import SIGKILL

import pytest

from newsletter_service.core.errors import SetupError
from newsletter_service.core.settings import Settings
from support import Reply, eventually, readers
from support.analytics import CLICK, PIXEL, about, figures, suppression
from support.consent import Consent
from support.console import person_in, text_of
from support.delivery import begin, ledger, steer, until
from support.filters import count, declare, picked, save_segment, subscriber, to_audience
from support.retention import (
    RETENTION,
    age,
    end_grace,
    mark,
    prune,
    remove,
    until_removed,
    until_true,
)
from support.subject_tests import draft_with_test, end_wait, in_phase, track

NAMES = ["ana", "ben", "cai", "dee", "eli", "fay"]
BODY = """<p>Hello {{ last_name }} of {{ fields.team }}:
    <a href="https://example.org/?n={{ first_name }}&c={{ fields.country }}">read</a>
    or <a href="{{ web_url }}">view</a></p>"""
ONE_CLICK = {"List-Unsubscribe": "One-Click"}


def address(name):
    return f"{name}@example.org"


@pytest.fixture
async def world(private_world):
    private_world.email.generation = 2
    await private_world.start()
    await track(private_world)
    return private_world


@pytest.fixture
async def old(world):
    """Sent 40 days ago: ana clicked, ben opened, cai's bounced, and fay's was refused."""
    await Consent(world).audience()
    for key in ("country", "team"):
        await declare(world, key)
    for name in NAMES:
        await subscriber(world, name, country="DE", team="Quince")
    await world.sql("UPDATE contacts SET first_name = 'Zed', last_name = 'Yarrow'")
    world.email.script = lambda mail: (
        Reply.error("invalid request payload") if mail.to == address("fay") else None
    )
    sent = await world.publish(**to_audience(None), body_html=BODY)
    world.email.script = None
    sent["mails"] = mails = {mail.to.partition("@")[0]: mail for mail in world.mails}
    await world.fetch("GET", mails["ana"].link(CLICK))
    await world.fetch("GET", mails["ben"].link(PIXEL))
    await world.email.bounce(mails["cai"])
    await figures(world, sent, unique_opens=2, unique_clicks=1, failed=2)
    await age(world, sent, 40)
    return sent


async def everything_shown(world, owner, newsletter):
    page = f"/newsletters/{newsletter['id']}"
    analytics = await world.get(world.path(newsletter, "analytics"))
    del analytics["failed_recipients"]
    [listed] = (await world.get("newsletters"))["newsletters"]
    return {
        "analytics": analytics | {"detail_removed_at": None},
        "listed": listed | {"detail_removed_at": None},
        "links": await world.get(world.path(newsletter, "links")),
        "growth": await world.get("newsletter-figures", since=str(await days_ago(world, 50))),
        "over time": (await owner.get(f"{page}/over-time")).text,
        "reasons": await owner.reads(f"{page}/reasons"),
        "list": await owner.reads("/newsletters"),
    }


async def days_ago(world, days):
    return (await world.sql("SELECT current_date - $1::int", days))[0][0]


async def hard_bounce(world, email, **fields):
    event = {"provider": "relay", "type": "HARD_BOUNCE", "email": email}
    event["occurred_at"] = datetime.now(UTC).isoformat()
    return (await world.call("POST", "newsletter-feedback", event | fields)).expect(200)


async def rows_in(world, *tables):
    return [(await world.sql(f"SELECT count(*) FROM {table}"))[0][0] for table in tables]


async def test_detail_goes_and_totals_stay(world, old):
    owner = await person_in(world)
    before = await everything_shown(world, owner, old)
    assert "by hour" in before["over time"]
    assert before["growth"]["totals"]["mailed"] == 5
    printed = await report(world)

    await mark(world)
    assert await rows_in(world, "deliveries", "receipts", "hits") == [6, 5, 2]
    assert await everything_shown(world, owner, old) == before
    await remove(world)

    assert await rows_in(world, "deliveries", "receipts", "hits") == [0, 0, 0]
    assert await everything_shown(world, owner, old) == before
    now_printed = await report(world)
    assert set(printed.splitlines()) < set(now_printed.splitlines())
    assert "Per-reader detail was removed" in now_printed
    kept = str(await world.sql("SELECT d::text FROM pruned_deliveries d"))
    assert "Yarrow" not in kept
    assert "Quince" not in kept

    # Without ana's first click, this one would count as a new reader's.
    await world.fetch("GET", old["mails"]["ana"].link(CLICK))
    await until_true(world, "count(*) = 1 FROM hits")
    assert await everything_shown(world, owner, old) == before


async def report(world):
    login = {"NEWSLETTER_URL": world.url, "NEWSLETTER_TOKEN": world.token}
    result = await world.command("report", "--project", world.project, **login)
    assert result.status == 0, result.stderr
    return result.stdout


async def test_links_feedback_and_privacy_go_on_working(world, old):
    consent, mails = Consent(world), old["mails"]
    await prune(world)

    click = await world.fetch("GET", mails["dee"].link(CLICK))
    assert click.headers["Location"] == "https://example.org/?n=Zed&c=DE"
    web_url = (await world.get(world.path(old, "web")))["web_url"]
    assert web_url in mails["dee"].links
    assert "Hello" in (await world.fetch("GET", web_url)).text

    for _ in range(2):
        left = await world.fetch("POST", mails["ana"].link("unsubscribe"), data=ONE_CLICK)
        assert left.status == 200
    preferences = await world.fetch("GET", mails["ben"].link("preferences"))
    assert (preferences.status, "<form" in preferences.text) == (200, True)
    assert await consent.use(mails["ben"].link("unsubscribe"))
    await figures(world, old, unsubscribes=2)

    await world.email.complain(mails["dee"])
    await eventually(lambda: suppression(world, address("dee")))
    assert (await hard_bounce(world, address("eli"), message_id=mails["eli"].email_id))[
        "suppressed"
    ]
    assert set(await consent.eligible()) <= {address("cai"), address("fay")}

    await until_true(world, "count(*) = 1 FROM hits")
    export = (await about(world, "export", address("dee"))).expect(200)
    [row], [_] = export["deliveries"], export["clicks"]
    assert (row["state"], row["detail_removed"], row["via_audience"]) == ("accepted", True, True)
    assert (row["first_name"], row["last_name"], row["fields"]) == ("Zed", "", {"country": "DE"})

    (await about(world, "erase", address("dee"), strategy="DELETE")).expect(200)
    [erased] = await world.sql("SELECT * FROM pruned_deliveries WHERE id = $1", int(row["id"]))
    assert (erased["email"], erased["message_key"], erased["link_values"]) == (None, None, None)
    assert await rows_in(world, "hits") == [0]
    assert (await consent.press(mails["dee"].link("unsubscribe"))).status == 410
    click = await world.fetch("GET", mails["dee"].link(CLICK))
    assert click.headers["Location"] == "https://example.org/?n=&c="


async def test_a_committees_reader_is_known_by_a_pruned_row_alone(world):
    members = leaves, bounces, erased = readers(3)
    sent = await world.publish(members)
    await age(world, sent, 40)
    await prune(world)

    assert await Consent(world).use((await world.mail_to(leaves)).link("unsubscribe"))
    assert (await hard_bounce(world, bounces))["suppressed"]
    assert len((await about(world, "export", erased)).expect(200)["deliveries"]) == 1
    assert (await about(world, "erase", erased, strategy="DELETE")).expect(200)["erased"]
    assert (await about(world, "export", erased)).status == 404

    assert list(await ledger(world, await world.publish(members), state="accepted")) == [erased]


async def test_what_needs_the_detail_is_refused_and_the_rest_is_answered(world, old):
    uid, path = old["id"], world.path
    (await save_segment(world, "quiet", {"not": {"opened": uid}})).expect(200)
    follow_up = await steer(world, old, "duplicate", {"readers": "ignored"})
    await subscriber(world, "newcomer")
    await prune(world)

    refused = [
        (409, await world.call("GET", path(old, "deliveries"))),
        (409, await world.call("GET", path(old, "analytics/recipients"))),
        (409, await steer(world, old, "retry", {"states": ["failed", "unknown"]})),
        (
            409,
            await world.call(
                "POST", "newsletter-contacts/lift-suppressions", {"newsletter_uid": uid}
            ),
        ),
        (400, await steer(world, old, "duplicate", {"readers": "ignored"})),
        (400, await world.send(follow_up.expect(201))),
        (400, await count(world, {"segment": "quiet"})),
        (400, await count(world, {"clicked": uid})),
        (400, await count(world, {"ignored": uid})),
    ]
    for status, response in refused:
        assert (response.status, "retention period" in response.text) == (status, True), response
    assert "retention period" in (await world.get("newsletter-segments/quiet"))["problem"]

    assert await picked(world, {"not": {"received": uid}}) == ["fay", "newcomer"]
    findings = {"ana": "accepted", "cai": "bounced", "fay": "failed", "newcomer": "joined_later"}
    for name, finding in findings.items():
        explained = await steer(world, old, "explain", {"email": address(name)})
        assert explained.expect(200)["finding"] == finding

    missed = (await steer(world, old, "duplicate", {"readers": "not_reached"})).expect(201)
    (await world.send(missed)).expect(200, 202)
    await world.until_sent(missed)
    assert world.copies() == {address(name): 1 for name in [*NAMES, "newcomer"]}


async def test_inactivity_is_exact_within_the_period_and_refused_beyond_it(world, old):
    await world.fetch("GET", old["mails"]["dee"].link(PIXEL))
    await figures(world, old, unique_opens=3)
    await world.publish(**to_audience(None), subject="Recent")
    assert await picked(world, {"inactive_days": 30}) == ["ana", "ben", "eli"]

    await prune(world)

    assert await picked(world, {"inactive_days": 30}) == ["ana", "ben", "eli"]
    await world.fetch("GET", old["mails"]["eli"].link(PIXEL))
    await until_true(world, "count(*) = 2 FROM hits")
    assert await picked(world, {"inactive_days": 30}) == ["ana", "ben"]
    refusal = await count(world, {"inactive_days": 31})
    assert (refusal.status, "ask for 30 days or fewer" in refusal.text) == (400, True)

    # Those two opens go in their turn.
    await age(world, old, 31)
    await world.sql("UPDATE pruned_sends SET horizon = horizon - interval '31 days'")
    await world.start(role="worker", **RETENTION)
    await until_true(world, "due_at IS NOT NULL FROM pruned_sends")
    assert await rows_in(world, "hits") == [2]
    await remove(world)
    assert await rows_in(world, "hits") == [0]


async def test_only_settled_newsletters_past_the_period_are_pruned(world):
    tested = await draft_with_test(world, readers(8, "tested"))
    (await world.send(tested)).expect(200, 202)
    await in_phase(world, tested, "waiting")
    await world.fetch("GET", world.mails[0].link(PIXEL))
    await figures(world, tested, unique_opens=1)
    await end_wait(world)
    result = await in_phase(world, tested, "decided")
    await until_true(world, "NOT bool_or(open) FROM sends")
    young, lately_settled = [await world.publish(readers(1, name)) for name in ("young", "late")]
    world.email.delay = 0.05
    paused = await begin(world, readers(100, "paused"))
    (await steer(world, paused, "pause")).expect(200)
    await until(world, paused, lambda now: not now["delivery"]["in_flight"])
    for newsletter, days in ((tested, 31), (young, 29), (lately_settled, 40), (paused, 40)):
        await age(world, newsletter, days)
    await world.sql(
        "UPDATE sends SET settled_at = now() WHERE newsletter_id = $1", lately_settled["id"]
    )

    await prune(world)

    assert await rows_in(world, "pruned_sends", "pruned_deliveries", "deliveries") == [1, 8, 102]
    assert await in_phase(world, tested, "decided") == result
    assert sum(arm["responded"] for arm in result["arms"]) == 1


async def test_replicas_share_the_work_and_a_crash_loses_no_row(private_world):
    world = private_world
    await world.start(SEND_FANOUT_ENABLED="false")
    await Consent(world).audience()
    await subscriber(world, "ana")
    sent = await world.publish(**to_audience(None))
    await world.sql(
        """
        INSERT INTO deliveries (id, email, state, reason)
        SELECT id + n, n || email, state, reason FROM deliveries, generate_series(1, 5999) AS n
        """
    )
    await age(world, sent, 40)
    await mark(world)
    await end_grace(world)

    # An erasure holds a row of the third batch, so the replica dies in the middle of that.
    async with world.connect() as conn, conn.transaction():
        await conn.execute("UPDATE deliveries SET email = NULL WHERE email = '2500ana@example.org'")
        doomed = await world.start(role="worker", **RETENTION)
        await until_true(world, "count(*) > 0 FROM pg_locks WHERE NOT granted")
        await until_true(world, "count(*) = 2000 FROM pruned_deliveries")
        await doomed.stop(SIGKILL)
    await until_true(world, "EXISTS (SELECT FROM pruned_sends FOR UPDATE)")
    await asyncio.gather(*(world.start(role="worker", **RETENTION) for _ in range(2)))
    await until_removed(world)

    [kept] = await world.sql("SELECT count(*), count(DISTINCT email) FROM pruned_deliveries")
    assert (tuple(kept), await rows_in(world, "deliveries")) == ((6000, 5999), [0])
    assert [row["count"] for row in await world.sql("TABLE reason_totals")] == [6000]


async def test_a_send_that_is_locked_for_a_moment_does_not_wait_for_the_next_look(world, old):
    other = await world.publish(**to_audience(None))
    await age(world, other, 40)

    # As the sync of the provider's records does, which also begins when a replica starts.
    async with world.connect() as conn, conn.transaction():
        await conn.execute("UPDATE sends SET sync_from = 0 WHERE newsletter_id = $1", old["id"])
        await world.start(role="worker", **RETENTION)
        await until_true(world, "count(*) = 1 FROM pruned_sends")
        await asyncio.sleep(0.5)

    await until_true(world, "count(*) = 2 FROM pruned_sends")


async def test_the_console_says_so(world, old, window_in):
    await prune(world)
    page, said = f"/newsletters/{old['id']}", "What each reader did is no longer kept."
    window, owner = await window_in(world), await person_in(world)

    await window.open(page, old["subject"])
    await window.sees(old["subject"], said, "Opens by hour")
    assert "Try again" not in await owner.reads(page)
    await window.open(f"{page}/follow-up", "Send a follow-up")
    await window.sees("Send a follow-up", said, "Those it did not reach")
    await window.open(f"{page}/readers", old["subject"])
    await window.page.get_by_label("A whole address").fill(address("cai"))
    await window.page.get_by_role("button", name="Look up").click()
    await window.sees(old["subject"], said, "and then it bounced")

    assert "retention period" in text_of(await owner.get(f"{page}/readers.csv"))
    [(contact_id,)] = await world.sql("SELECT id FROM contacts WHERE email = $1", address("ana"))
    assert "is no longer kept" in await owner.reads(f"/readers/{contact_id}/mail")


@pytest.mark.parametrize("value", ["6m", "6d", "0s", "90", "1y"])
def test_a_period_that_is_too_short_or_has_no_known_unit_is_refused(value, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://localhost/newsletter")
    monkeypatch.setenv("NEWSLETTER_SECRETS", f"1:{'ab' * 32}")
    monkeypatch.setenv("RETENTION", value)

    with pytest.raises(SetupError, match=r"^RETENTION: "):
        Settings.load()
