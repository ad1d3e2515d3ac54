# SPDX-License-Identifier: MIT
"""The OpenAPI document, its page, and whether the service keeps to it."""

import asyncio
import json
import os
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from newsletter_api.operations import ROUTES
from newsletter_sandbox.replica import environment
from support import readers

NEWSLETTER = "/projects/{project_uid}/newsletters/{newsletter_uid}"
# `make fuzz` adds the coverage phase, which tries the edges of every field and takes minutes.
_FULL = os.environ.get("FUZZ") == "full"
_PHASES, _EXAMPLES = ("examples,coverage,fuzzing", "5") if _FULL else ("examples,fuzzing", "3")


async def described(world):
    return (await world.fetch("GET", "/openapi.json")).expect(200)


async def test_every_route_is_described_in_valid_openapi(world):
    import schemathesis  # Here, since every worker would pay for it at the top.

    document = await described(world)

    schemathesis.openapi.from_dict(document).validate()
    named = {op["operationId"] for path in document["paths"].values() for op in path.values()}
    assert (document["openapi"], named) == ("3.1.0", set(ROUTES))


async def test_a_request_is_split_as_the_service_reads_it(world):
    paths = (await described(world))["paths"]
    update, page = paths[NEWSLETTER]["put"], paths[f"{NEWSLETTER}/deliveries"]["get"]

    body = update["requestBody"]["content"]["application/json"]["schema"]
    assert {p["name"]: p["in"] for p in update["parameters"]} == {
        "project_uid": "path",
        "newsletter_uid": "path",
        "If-Match": "header",
    }
    assert not body["properties"].keys() & {"project_uid", "newsletter_uid", "version"}
    assert body["required"] == ["subject"]
    assert {p["name"] for p in page["parameters"] if p["in"] == "query"} >= {"state", "limit"}
    assert "requestBody" not in page
    assert "version_mismatch" in update["responses"]["412"]["description"]


async def test_a_field_that_is_left_out_is_told_from_one_that_is_null(world):
    schemas = (await described(world))["components"]["schemas"]
    analytics = schemas["Analytics"]

    assert analytics["properties"]["sent_at"] == {"type": "string", "format": "date-time"}
    assert "sent_at" not in analytics["required"]
    assert "bounces" in analytics["required"]
    assert "erased" in schemas["Delivery"]["properties"]["email"]["description"]


async def test_the_page_tries_a_request_and_asks_no_other_host(world, page):
    # Swagger UI computes for two seconds, which is many times that beside other tests.
    page.set_default_timeout(60_000)
    asked, problems = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))

    await page.goto(f"{world.url}/docs#/health/livez")
    await page.get_by_role("button", name="Try it out").click()
    await page.get_by_role("button", name="Execute").click()

    await page.locator(".live-responses-table").get_by_text("ok", exact=True).wait_for()
    assert all(url.startswith((world.url, "data:")) for url in asked)
    assert problems == []


async def test_only_the_pages_own_files_are_served(world):
    for name in ("page.py", "..%2Fpage.py", "index.html"):
        assert (await world.fetch("GET", f"/docs/{name}")).status == 404


@pytest.mark.timeout(1200 if _FULL else 400)
async def test_schemathesis_finds_no_500_and_no_mismatch(private_world, tmp_path):
    world = private_world
    await world.start()
    reader, expendable = readers(2)
    audience = {"name": "News", "public": True}
    (await world.call("PUT", "newsletter-audiences/default", audience)).expect(200)
    signup = {"email": reader, "consent": True, "consent_version": "v1"}
    (await world.fetch("POST", "newsletter-subscribe", json=signup)).expect(200)
    draft = world.draft_fields([reader, expendable])
    fields = draft | {
        "project_uid": world.project,
        "newsletter_uid": (await world.publish(**draft))["id"],
        "committee_uid": draft["committee_uids"][0],
        "audience_key": "default",
        "audience": "default",
        "audience_keys": [],
        "scheduled_at": (datetime.now(UTC) + timedelta(days=1)).isoformat(),
        "email": reader,
        "to_email": "author@example.org",
        "consent_version": "v1",
    }
    del fields["subject"]
    bearer = f"Bearer {world.token}"
    known = {
        "url": world.url,
        "authorization": bearer,
        "draft": draft,
        "fields": fields,
        "expendable": expendable,
    }
    hooks = Path(__file__).with_name("known_values.py")

    run = await asyncio.create_subprocess_exec(
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{world.url}/openapi.json"),
        *("--header", f"Authorization: {bearer}", "--max-redirects", "0"),
        *("--phases", _PHASES, "--max-examples", _EXAMPLES, "--seed", "1"),
        *("--generation-database", "none", "--no-shrink", "--suppress-health-check", "all"),
        # A schema cannot say that a body needs exactly one of two fields, or that a token is ours.
        *("--exclude-checks", "positive_data_acceptance"),
        env=environment({"KNOWN": json.dumps(known), "SCHEMATHESIS_HOOKS": hooks}),
        cwd=tmp_path,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output = (await run.communicate())[0].decode()

    assert run.returncode == 0, output
    logged = [json.loads(line) for line in world.log.splitlines()]
    succeeded = {entry["route"] for entry in logged if entry.get("status", 400) < 300}
    assert len(succeeded) > len(ROUTES) / 2, "too few successes were held against their schemas"
