# SPDX-License-Identifier: MIT
import asyncio
import json

from newsletter_sandbox.email_service import SEND_EMAIL
from newsletter_sandbox.ports import free_port
from newsletter_service.schema import migrations
from support import eventually, readers
from support.postgres_tools import psql


async def test_five_replicas_start_together_on_an_empty_database(private_world):
    world = private_world

    await asyncio.gather(*(world.start() for _ in range(5)))

    applied = await world.sql("SELECT name FROM migrations ORDER BY name")
    assert [row["name"] for row in applied] == [m.name for m in migrations.known()]
    assert not await world.sql("SELECT FROM pg_tables WHERE schemaname = 'public'")


async def test_an_index_build_outlasts_the_databases_statement_timeout(private_world):
    world = private_world
    building = """SELECT FROM pg_stat_progress_create_index
                  WHERE datname = current_database() AND command LIKE '%CONCURRENTLY'"""

    async with world.connect() as backup:
        name = await backup.fetchval("SELECT current_database()")
        await backup.execute(f"ALTER DATABASE {name} SET statement_timeout = '3s'")
        # A concurrent build waits for every older snapshot.
        async with backup.transaction(isolation="repeatable_read"):
            await backup.execute("SELECT")
            migrating = asyncio.create_task(world.command("migrate"))
            await eventually(lambda: world.sql(building))
            await asyncio.sleep(3.2)

    migrated = await migrating
    assert (migrated.status, migrated.stderr) == (0, "")


async def test_without_bootstrap_an_operator_runs_the_printed_sql(private_world):
    world = private_world
    refused = await world.command("serve", SCHEMA_BOOTSTRAP="false", PORT=free_port())
    assert (refused.status, refused.stderr.count("\n")) == (1, 1)
    assert "newsletter migrate" in refused.stderr

    script = (await world.command("migrate", "--sql")).stdout
    assert not await world.sql("SELECT FROM pg_namespace WHERE nspname = 'mailing'")
    await psql(world.database_url, script)

    assert (await world.command("migrate")).stdout == "The schema is current.\n"
    await world.start(SCHEMA_BOOTSTRAP="false")
    assert (await world.publish(readers(1)))["delivery"]["accepted"] == 1


async def test_a_failed_start_is_one_line_that_names_the_setting(world):
    nowhere = f"postgresql://desk:open-sesame@127.0.0.1:{free_port()}/none"

    for name, value in [("DATABASE_URL", nowhere), ("PORT", world.port)]:
        result = await world.command("serve", **{name: value})
        assert (result.status, result.stderr.count("\n")) == (1, 1)
        assert result.stderr.startswith(f"newsletter: {name}: ")
        assert "open-sesame" not in result.stderr + result.stdout


async def test_logs_are_json_and_one_trace_reaches_the_peers(world):
    trace_id, draft = "4bf92f3577b34da6a3ce929d0e0e4736", await world.draft(readers(2))
    headers = {"traceparent": f"00-{trace_id}-00f067aa0ba902b7-01", "X-Request-ID": "send-1"}

    (await world.send(draft, headers=headers)).expect(200, 202)
    await world.until_sent(draft)

    asked = [*world.peers.requests, *(m for m in world.email.requests if m.subject == SEND_EMAIL)]
    assert len(asked) > 4
    assert {message.headers["traceparent"].split("-")[1] for message in asked} == {trace_id}
    lines = [json.loads(line) for line in world.log.splitlines()]
    assert {line["trace_id"] for line in lines if line.get("request_id") == "send-1"} == {trace_id}


async def test_logs_hold_no_address_body_or_token(world):
    await world.publish(readers(2), subject="Confidential", body_html="<p>Confidential</p>")
    link = world.mails[0].link("unsubscribe")
    await world.fetch("GET", link)
    await world.call("GET", "newsletters", params={"status": "reader0@example.org"})
    _, raw = await asyncio.open_connection("127.0.0.1", world.port)
    raw.write(f"GET /?t=Confidential HTTP/1.1\r\nAuthorization {world.token}\r\n\r\n".encode())
    await raw.drain()
    await world.get("newsletters")
    raw.close()

    assert "send settled" in world.log
    for secret in ("@example.org", "Confidential", world.token[-20:], link[-20:]):
        assert secret not in world.log


async def test_only_a_sampled_trace_reaches_every_message_of_a_large_send(world):
    for flags, untraced in [("01", 0), ("00", 5)]:
        draft = await world.draft(readers(1005))
        heard = await world.bus.subscribe(SEND_EMAIL)
        headers = {"traceparent": f"00-{'4' * 32}-{'5' * 16}-{flags}"}

        await world.send(draft, headers=headers)
        await world.until_sent(draft)

        bare = [not (await heard.next_msg()).headers for _ in range(1005)]
        await heard.unsubscribe()
        assert sum(bare) == untraced


async def test_a_database_that_refuses_a_command_is_one_line(private_world):
    world, role = private_world, f"guest_{free_port()}"
    await world.sql(f"CREATE ROLE {role}")
    as_guest = f"{world.database_url}{'&' if '?' in world.database_url else '?'}role={role}"

    for command in (["serve"], ["migrate"], ["token", "list"]):
        refused = await world.command(*command, DATABASE_URL=as_guest, PORT=free_port())

        assert (refused.status, refused.stderr.count("\n")) == (1, 1)
        assert "permission denied" in refused.stderr


async def test_a_malformed_resend_key_is_named_and_not_shown(world):
    result = await world.command("serve", EMAIL_PROVIDER="resend", RESEND_API_KEY="re_one two")

    assert result.status == 1
    assert result.stderr == "newsletter: RESEND_API_KEY: must be one word of ASCII\n"
