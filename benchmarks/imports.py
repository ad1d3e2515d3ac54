# SPDX-License-Identifier: MIT
"""A Mailchimp export imported over HTTP, against Postgres alone loading the same file."""

import time
from functools import partial
from pathlib import Path

import aiohttp

from benchmarks import report
from benchmarks.rig import milliseconds, new_world
from support import World
from support.console import person_in
from support.console_import import ImportPage
from support.importing import MAILCHIMP_HEADER, Lists, counts
from support.memory import peak_megabytes

_HEADER = MAILCHIMP_HEADER.format("LAST_CHANGED")
_COLUMNS = ", ".join(f"{name.replace(' ', '_')} text" for name in _HEADER.strip().split(","))

# It checks nothing, and trusts that every address is new.
_BARE = """
    WITH created AS (
        INSERT INTO contacts (project_uid, email, first_name, last_name, created_at)
        SELECT $1, email_address, first_name, last_name, optin_time::timestamptz FROM file
        RETURNING id, email
    ), subscribed AS (
        INSERT INTO subscriptions (contact_id, audience_id, status, consent_version, consent_source,
                                   consented_at, confirmed_at, created_at)
        SELECT id, $2, 'ACTIVE', 'imported', 'import', optin_time::timestamptz,
               confirm_time::timestamptz, optin_time::timestamptz
        FROM created JOIN file ON email_address = email RETURNING id, contact_id
    )
    INSERT INTO consent_events (contact_id, subscription_id, type, metadata)
    SELECT contact_id, s.id, 'IMPORTED', jsonb_build_object(
        'status', 'ACTIVE', 'consent_version', 'imported', 'consent_source', 'import',
        'imported_by', $3::text, 'consented_at', optin_time, 'consented_ip', optin_ip,
        'confirmed_at', confirm_time, 'confirmed_ip', confirm_ip)
    FROM subscribed s JOIN created c ON c.id = contact_id JOIN file ON email_address = email
"""


def write_export(path: Path, rows: int, domain: str = "example.org", tags: str = "") -> Path:
    """Its addresses are in no order, as real ones are, and no two neighbours share a time."""
    with path.open("w") as file:
        file.write(_HEADER)
        for n in range(rows):
            at = f'"{time.strftime("%F %T", time.gmtime(1_600_000_000 + 97 * n))}"'
            ip = f"192.0.2.{n % 250}"
            file.write(
                f"reader.{n * 2654435761 % 2**32:08x}@{domain},Reader,North {n},html,2,{at},{ip},"
                f"{at},{ip},'52.52,'13.405,'1,'2,Europe/Berlin,DE,BE,{at},{n},{n:010x},,"
                f"{tags}\n"
            )
    return path


async def upload(world: World, path: Path, key: str = "default") -> dict[str, int]:
    with path.open("rb") as file:
        route, patience = f"newsletter-audiences/{key}/import", aiohttp.ClientTimeout(total=900)
        response = await world.call("POST", route, data=file, timeout=patience)
    return counts(response.expect(200))


async def imports() -> None:
    report.table("Rows", "A second", "Bare", "Share", "Into a second audience", "Peak memory, MB")
    for rows in (1000, 100_000, 1_000_000):
        async with new_world() as world:
            replica = await world.start()
            ours, bare, again = await _measure(world, rows)
            report.row(rows, ours, bare, f"{ours / bare:.0%}", again, peak_megabytes(replica))
    await _other_imports(100_000)


async def _other_imports(rows: int) -> None:
    report.table(f"Importing {rows:,} rows", "A second", "Share of the first")
    async with new_world() as world:
        await world.start()
        await Lists(world).audience()
        page = ImportPage(await person_in(world))
        first = write_export(world.folder / "first.csv", rows)
        tagged = write_export(world.folder / "tagged.csv", rows, tags="vip")
        others = write_export(world.folder / "others.csv", rows, "example.net").read_bytes()

        async def over_http(path: Path, outcome: str) -> None:
            assert await upload(world, path) == {outcome: rows}

        async def in_console() -> None:
            assert f"New subscribers {rows:,}" in await page.run(others, consent="in_file")

        rates = []
        for name, work in {
            "new contacts": partial(over_http, first, "subscribed"),
            "the same again": partial(over_http, first, "unchanged"),
            "the same, each with a new tag": partial(over_http, tagged, "updated"),
            "new contacts, in the console": in_console,
        }.items():
            [elapsed] = await milliseconds(work, times=1)
            rates.append(1000 * rows / elapsed)
            report.row(name, rates[-1], f"{rates[-1] / rates[0]:.0%}")


async def _measure(world: World, rows: int) -> tuple[float, float, float]:
    """Rows a second: ours, bare, and ours when every contact exists already."""
    lists, path = Lists(world), write_export(world.folder / "export.csv", rows)
    await lists.audience()
    async with world.connect() as conn:
        audience_id = await conn.fetchval(
            "SELECT id FROM audiences WHERE project_uid = $1 AND key = 'default'", world.project
        )
        await conn.execute("CHECKPOINT")
        began = time.perf_counter()
        async with conn.transaction():
            await conn.execute("SET LOCAL work_mem = '32MB'; SET LOCAL jit = off")
            await conn.execute(f"CREATE TEMPORARY TABLE file ({_COLUMNS}) ON COMMIT DROP")
            await conn.copy_to_table("file", source=path, format="csv", header=True)
            await conn.execute(_BARE, world.project, audience_id, world.principal)
        bare = rows / (time.perf_counter() - began)
        # Both start from empty tables.
        await conn.execute("TRUNCATE contacts, subscriptions, consent_events CASCADE")
        await conn.execute("CHECKPOINT")
    await lists.audience("second")
    rates = []
    for key in ("default", "second"):
        began = time.perf_counter()
        imported = await upload(world, path, key)
        rates.append(rows / (time.perf_counter() - began))
        assert imported == {"subscribed": rows}, imported
    return rates[0], bare, rates[1]
