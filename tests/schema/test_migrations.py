# SPDX-License-Identifier: MIT
"""Migrations with several steps: together, interrupted and by hand."""

import asyncio

import asyncpg
import pytest

from newsletter_service.schema import migrations
from newsletter_service.schema.steps import split
from support import eventually
from support.postgres_tools import psql

# `visits` counts how often the backfill reached a row, and `builds` how often the index was built.
# Holding advisory lock 1 stops the backfill at row 250, and holding lock 2 stops the index build.
SQL = """
CREATE TABLE mailing.things (id bigint PRIMARY KEY, visits integer NOT NULL DEFAULT 0);
INSERT INTO mailing.things SELECT generate_series(-5, 500);
CREATE SEQUENCE mailing.builds;
CREATE FUNCTION mailing.after_lock(key bigint, value bigint) RETURNS bigint IMMUTABLE AS $$
BEGIN
    IF value = 250 THEN PERFORM pg_advisory_xact_lock_shared(key); END IF;
    IF (key, value) = (2, 250) THEN PERFORM nextval('mailing.builds'); END IF;
    RETURN value;
END $$ LANGUAGE plpgsql;

-- step: batches of 100 over mailing.things.id
UPDATE mailing.things SET visits = visits + 1
WHERE id BETWEEN $1 AND $2 AND mailing.after_lock(1, id) = id;

-- step: index
CREATE INDEX CONCURRENTLY things_by_number ON mailing.things (mailing.after_lock(2, id));

-- step: transaction
ALTER TABLE mailing.things ADD CHECK (visits = 1);
"""
PLAN = [migrations.Migration("0001_things", split(SQL))]
BLOCKED = "SELECT pid FROM pg_stat_activity WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
BUILDS = "SELECT last_value FROM mailing.builds"
INDEXES = "SELECT indisvalid FROM pg_index WHERE indrelid = 'mailing.things'::regclass"


@pytest.fixture
async def conn(database_url):
    conn = await asyncpg.connect(database_url)
    yield conn
    await conn.close()


async def upgrade(url, plan=PLAN, **options):
    conn = await asyncpg.connect(url, statement_cache_size=0, **options)
    builder = await asyncpg.connect(url, statement_cache_size=0, **options)
    try:
        await migrations.apply(conn, builder, plan)
    finally:
        conn.terminate()
        builder.terminate()


async def by_hand(url):
    conn = await asyncpg.connect(url)
    await psql(url, migrations.script(await migrations.pending(conn, PLAN)))
    await conn.close()


async def assert_upgraded(conn):
    assert not await migrations.pending(conn, PLAN)
    assert await conn.fetchval("SELECT count(*) FROM mailing.things WHERE visits = 1") == 506
    assert [row[0] for row in await conn.fetch(INDEXES)] == [True, True]


async def test_replicas_that_start_together_do_each_step_once(database_url, conn):
    await asyncio.gather(*(upgrade(database_url) for _ in range(5)))

    await assert_upgraded(conn)


@pytest.mark.parametrize("resume", [upgrade, by_hand])
@pytest.mark.parametrize(("lock", "rows_done"), [(1, 200), (2, 506)], ids=["backfill", "index"])
async def test_an_interrupted_upgrade_resumes(database_url, conn, lock, rows_done, resume):
    await conn.execute("SELECT pg_advisory_lock($1)", lock)
    interrupted = asyncio.create_task(upgrade(database_url))
    await conn.execute(
        "SELECT pg_cancel_backend($1)", await eventually(lambda: conn.fetchval(BLOCKED))
    )
    with pytest.raises(asyncpg.QueryCanceledError):
        await interrupted
    await conn.execute("SELECT pg_advisory_unlock_all()")
    assert await conn.fetchval("SELECT sum(visits) FROM mailing.things") == rows_done

    await resume(database_url)

    await assert_upgraded(conn)


async def test_a_slow_index_outlasts_the_timeouts_and_is_built_once(database_url, conn):
    idle = {"idle_in_transaction_session_timeout": "3s"}
    await conn.execute("SELECT pg_advisory_lock(2)")
    first = asyncio.create_task(upgrade(database_url, command_timeout=3, server_settings=idle))
    await eventually(lambda: conn.fetchval(BLOCKED))
    second = asyncio.create_task(upgrade(database_url))
    await asyncio.sleep(3.2)

    await conn.execute("SELECT pg_advisory_unlock_all()")
    await asyncio.gather(first, second)

    await assert_upgraded(conn)
    assert await conn.fetchval(BUILDS) == 1


async def test_a_build_that_outlives_its_replica_is_waited_for(database_url, conn):
    """Postgres goes on with a statement whose client has been killed."""
    tables, _, index, _ = PLAN[0].steps
    await conn.execute(f"CREATE SCHEMA mailing; {tables.sql}")
    await conn.execute("SELECT pg_advisory_lock(2)")
    killed = await asyncpg.connect(database_url)
    orphan = asyncio.create_task(killed.execute(index.sql))
    await eventually(lambda: conn.fetchval(BLOCKED))
    resumed = asyncio.create_task(upgrade(database_url, [migrations.Migration("0001", [index])]))
    await asyncio.sleep(1.2)  # Past deadlock_timeout, so that a deadlock would end the build.

    await conn.execute("SELECT pg_advisory_unlock_all()")
    await asyncio.gather(orphan, resumed)

    await killed.close()
    assert [row[0] for row in await conn.fetch(INDEXES)] == [True, True]


async def test_a_build_that_waits_for_its_table_is_left_to_one_replica(database_url, conn):
    """Postgres lists a build only once it has the table, which autovacuum may be holding."""
    waiting = "SELECT FROM pg_locks WHERE NOT granted AND relation = 'mailing.things'::regclass"
    await conn.execute("SELECT pg_advisory_lock(1)")
    first = asyncio.create_task(upgrade(database_url))
    await eventually(lambda: conn.fetchval(BLOCKED))
    async with conn.transaction():
        await conn.execute("LOCK mailing.things IN SHARE UPDATE EXCLUSIVE MODE")
        await conn.execute("SELECT pg_advisory_unlock_all()")
        await eventually(lambda: conn.fetch(waiting))
        others = [asyncio.create_task(upgrade(database_url)) for _ in range(3)]
        await asyncio.sleep(1.2)  # Past deadlock_timeout, so that a deadlock would end the build.

    await asyncio.gather(first, *others)

    await assert_upgraded(conn)
    assert await conn.fetchval(BUILDS) == 1


async def test_the_printed_script_does_the_same(database_url, conn):
    await by_hand(database_url)

    await assert_upgraded(conn)


@pytest.mark.parametrize(
    "sql",
    [
        "-- step: batches over contacts\nSELECT 1;",
        "-- step: index\nCREATE INDEX CONCURRENTLY IF NOT EXISTS a ON mailing.contacts (id);",
    ],
)
def test_a_malformed_step_is_refused(sql):
    with pytest.raises(ValueError, match="step"):
        split(sql)
