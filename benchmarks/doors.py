# SPDX-License-Identifier: MIT
"""The same operations through HTTP, NATS, the Python client and the command line."""

import itertools
import json
import time
from statistics import median
from typing import Any

import aiohttp

from benchmarks import report
from benchmarks.bodies import body
from benchmarks.hostile import TEXT_BLOCK
from benchmarks.rig import milliseconds, new_world, sink
from newsletter_api.client import Client
from newsletter_api.operations import ROUTES
from support import World, readers
from support.consent import NO_LIMITS, Consent
from support.subject_tests import TEST, track
from support.welcome import step


async def doors() -> None:
    async with new_world() as world:
        await world.start(**NO_LIMITS)
        await Consent(world).audience()
        async with sink(world):
            await _operations(world)
            await _commands(world)
        # The sink would fail the check of the provider, and the sender has no DNS records.
        checks = ["doctor", "settings", "database", "provider", "public-url"]
        await _time_command(world, "`doctor`, but for DNS", checks)


async def _operations(world: World) -> None:
    small, large = (world.draft_fields(readers(100), body_html=body(size)) for size in (2, 100))
    many = {"committee_uids": world.draft_fields(readers(50_000))["committee_uids"]}
    sent, big = await world.publish(**small), await world.draft(**large)
    numbers, of_sent = itertools.count(), {"newsletter_uid": sent["id"]}

    async def to_send() -> dict[str, Any]:
        return {"newsletter_uid": (await world.draft(**small))["id"], "version": 1}

    async def to_erase() -> dict[str, Any]:
        await Consent(world).imported(address := f"gone{next(numbers)}@example.org")
        return {"email": address, "strategy": "DELETE"}

    async def to_subscribe() -> dict[str, Any]:
        address = f"new{next(numbers)}@example.org"
        return {"email": address, "consent": True, "consent_version": "v1"}

    async def to_publish() -> dict[str, Any]:
        return {"name": f"Series {next(numbers)}"}

    async def to_report() -> dict[str, Any]:
        event = {"provider": "relay", "type": "SOFT_BOUNCE", "event_id": str(next(numbers))}
        return event | {"email": "reader2@example.org", "occurred_at": sent["sent_at"]}

    await track(world)
    steps = [step(f"{day}d", f"Day {day}", f"Day {day}. " * 200) for day in range(10)]
    cases = [
        ("create, 2 KB", "create_newsletter", small),
        ("list of 20", "list_newsletters", {}),
        ("create, 100 KB", "create_newsletter", large),
        ("read, 2 KB", "get_newsletter", of_sent),
        ("read, 100 KB", "get_newsletter", {"newsletter_uid": big["id"]}),
        ("count 100", "count_recipients", {"committee_uids": small["committee_uids"]}),
        ("count 50,000", "count_recipients", many),
        ("send to 100, until sent", "send_newsletter", to_send),
        ("analytics", "get_analytics", of_sent),
        ("check eligibility", "check_eligibility", {"email": "reader1@example.org"}),
        ("subscribe, padded to 100 ms", "subscribe", to_subscribe),
        ("export a reader", "export_contact", {"email": "reader1@example.org"}),
        ("erase a reader", "erase_contact", to_erase),
        ("upsert a contact", "upsert_contact", {"email": "a@example.org", "add_tags": ["x"]}),
        ("search contacts", "search_contacts", {"query": "new1"}),
        ("check a filter", "check_filter", {"filter": {"tag": "x"}}),
        ("explain a delivery", "explain_delivery", of_sent | {"email": "reader1@example.org"}),
        ("duplicate", "duplicate_newsletter", of_sent),
        ("list links", "list_links", of_sent),
        ("growth figures", "get_project_figures", {}),
        ("read the event feed", "read_event_feed", {}),
        ("preview, 2 KB", "preview_newsletter", {"subject": "News", "body_html": body(2)}),
        ("preview, 100 KB", "preview_newsletter", {"subject": "News", "body_html": body(100)}),
        ("render 50 blocks", "render_layout", {"body_layout": {"blocks": [TEXT_BLOCK] * 50}}),
        ("find repeats, 100 KB", "find_repeats", many | {"subject": "N", "body_html": body(100)}),
        ("plan a subject test, 50,000", "plan_subject_test", many | {"subject_test": TEST}),
        ("create a publication", "create_publication", to_publish),
        ("make a review link", "create_review_link", {"newsletter_uid": big["id"]}),
        ("read a web copy's state", "get_web_copy", of_sent),
        ("save a segment", "put_segment", {"key": "x", "filter": {"tag": "x"}}),
        ("save ten welcome steps", "put_welcome", {"audience_key": "default", "steps": steps}),
        ("update a contact", "update_contact", {"email": "a@example.org", "first_name": "A"}),
        ("start a bulk change", "bulk_tag", {"filter": {"tag": "x"}, "add_tags": ["y"]}),
        ("report a bounce", "process_feedback", to_report),
        ("list webhooks", "list_webhooks", {}),
    ]
    async with (
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {world.token}"}) as session,
        Client(world.url, world.token, world.project) as client,
    ):

        async def by_http(name: str, fields: dict[str, Any]) -> None:
            route, fields = ROUTES[name], fields | {"project_uid": world.project}
            path = route.path.format(**{field: fields.pop(field) for field in route.path_fields})
            headers = {"If-Match": str(fields.pop("version"))} if "version" in fields else {}
            options = {"json": fields} if route.method in ("POST", "PUT") else {}
            async with session.request(
                route.method, world.url + path, headers=headers, raise_for_status=True, **options
            ) as reply:
                json.loads(await reply.read())

        async def by_nats(name: str, fields: dict[str, Any]) -> None:
            request = fields | {"project_uid": world.project}
            assert "error" not in await world.ask(f"lfx.newsletter-api.{name}", request)

        async def by_client(name: str, fields: dict[str, Any]) -> None:
            await client.call(ROUTES[name], **fields)

        report.table("Median, ms", "HTTP", "NATS", "Client")
        for title, name, given in cases:
            medians: list[float | str] = []
            for door in (by_http, by_nats, by_client):
                if door is by_nats and not ROUTES[name].on_nats:
                    medians.append("")
                    continue
                durations = []
                for _ in range(15):
                    fields = await given() if callable(given) else given
                    began = time.perf_counter()
                    await door(name, fields)
                    durations.append((time.perf_counter() - began) * 1000)
                medians.append(median(durations))
            report.row(title, *medians)


async def _commands(world: World) -> None:
    def sending(count: int) -> list[object]:
        committees = ", ".join(world.draft_fields(readers(count))["committee_uids"])
        issue = world.folder / f"{count}.html"
        issue.write_text(
            f"---\nsubject: News\nreply_to: desk@example.org\ncommittees: {committees}\n---\n"
            + body(17.5)
        )
        return ["send", issue, "--yes", "--again"]

    report.table("Command line", "Median, ms")
    for title, arguments in {
        "`--help`": ["--help"],
        "`list`": ["list"],
        "`report`": ["report"],
        "`contact export`": ["contact", "export", "reader1@example.org"],
        "`contact search`": ["contact", "search", "new1"],
        "`events`": ["events"],
        "`segment list`": ["segment", "list"],
        "`welcome show`": ["welcome", "show"],
        "`user list`": ["user", "list"],
        "`send`, 100 readers": sending(100),
        "`send`, 50,000 readers": sending(50_000),
    }.items():
        await _time_command(world, title, arguments)


async def _time_command(world: World, title: str, arguments: list[object]) -> None:
    service = {
        "NEWSLETTER_URL": world.url,
        "NEWSLETTER_TOKEN": world.token,
        "NEWSLETTER_PROJECT": world.project,
    }

    async def run() -> None:
        result = await world.command(*arguments, **service)
        assert result.status == 0, result.stderr

    report.row(title, median(await milliseconds(run, 3)))
