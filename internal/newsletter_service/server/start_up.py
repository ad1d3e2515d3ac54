# SPDX-License-Identifier: MIT
"""Opens the outside systems that the settings name."""

from collections.abc import Callable
from contextlib import AsyncExitStack

import nats

from newsletter_service.contacts.sql import retained_hashes
from newsletter_service.core.bus import Bus, open_bus
from newsletter_service.core.database import INDEXES_ONLY, Connection
from newsletter_service.core.errors import SetupError
from newsletter_service.core.http_client import HttpClient
from newsletter_service.core.keys import KeyRing, Purpose
from newsletter_service.core.settings import Settings
from newsletter_service.core.wiring import Resources
from newsletter_service.go_import.sql import opt_outs
from newsletter_service.server.connecting import connect, require_current_schema

_WORKER_CONNECTIONS = 5


async def open_resources(
    stack: AsyncExitStack, settings: Settings, on_bus_closed: Callable[[], None]
) -> Resources:
    enter, size = stack.enter_async_context, settings.database_connections
    authors_db = await enter(connect(settings, size))
    await require_current_schema(authors_db, settings)
    async with authors_db.connection() as conn:
        await require_every_opt_out(conn, settings.newsletter_secrets)
    readers_db = await enter(connect(settings, size // 2, INDEXES_ONLY))
    unsubscribes_db = await enter(connect(settings, size // 2, INDEXES_ONLY))
    worker_db = await enter(connect(settings, _WORKER_CONNECTIONS, INDEXES_ONLY))
    probe_db = await enter(connect(settings, 1))
    bus = await _bus(stack, settings, on_bus_closed)
    http = await enter(HttpClient())
    return Resources(
        settings=settings,
        authors_db=authors_db,
        readers_db=readers_db,
        unsubscribes_db=unsubscribes_db,
        worker_db=worker_db,
        probe_db=probe_db,
        bus=bus,
        http=http,
    )


async def require_every_opt_out(conn: Connection, keys: KeyRing) -> None:
    # Any opt-out that is not imported stops start-up, even after an earlier trial import.
    if await opt_outs.any_waiting(conn):
        raise SetupError(
            "the Go service has opt-outs in this database that were never imported, "
            "so readers who said no would be mailed: run `newsletter import-lfx`"
        )
    if lost := await retained_hashes.key_versions(conn) - keys.keys(Purpose.RETAINED_HASH).keys():
        raise SetupError(
            f"NEWSLETTER_SECRETS: lacks version {min(lost)}, "
            "without which erased readers who said no would be mailed again"
        )


async def _bus(
    stack: AsyncExitStack, settings: Settings, on_closed: Callable[[], None]
) -> Bus | None:
    if settings.nats_url is None:
        return None
    opening = open_bus(
        settings.nats_url,
        timeout=settings.nats_timeout,
        max_reconnect=settings.nats_max_reconnect,
        reconnect_wait=settings.nats_reconnect_wait,
        on_closed=on_closed,
    )
    try:
        return await stack.enter_async_context(opening)
    except (nats.errors.Error, OSError, ValueError) as error:
        raise SetupError(f"NATS_URL: cannot connect: {type(error).__name__}") from None
