# SPDX-License-Identifier: MIT
"""The life of a serving process: start-up, signals and an orderly stop."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import structlog
from aiohttp import web

from newsletter_api.operation import Access
from newsletter_api.operations import ROUTES
from newsletter_service.admin.wiring import watch_for_restores
from newsletter_service.console import wiring as console
from newsletter_service.core.background import running
from newsletter_service.core.errors import SetupError
from newsletter_service.core.logs import configure_logging
from newsletter_service.core.settings import Settings
from newsletter_service.core.wiring import Service
from newsletter_service.doors import wiring as doors
from newsletter_service.doors.http.app import build_app
from newsletter_service.doors.nats.door import answering_peers
from newsletter_service.projects.use_cases.gate import Gate
from newsletter_service.providers.wiring import open_provider
from newsletter_service.server.roles import Role
from newsletter_service.server.start_up import open_resources
from newsletter_service.server.telemetry import start_telemetry
from newsletter_service.server.wiring import watchers, wire_features
from newsletter_service.web.admission import Admission

log = structlog.get_logger()

_LAST_REQUESTS_SECONDS = 20
# A body is read this far before its request is admitted or refused. The libraries' own limits
# come to most of a megabyte for each connection.
_READ_AHEAD = 32 * 1024


async def run(settings: Settings, role: Role) -> None:
    configure_logging(settings.log_level)
    stopping, bus_closed = asyncio.Event(), asyncio.Event()

    def on_bus_closed() -> None:
        if not stopping.is_set():
            bus_closed.set()
            stopping.set()

    # Things stop in the reverse of the order in which they start.
    async with AsyncExitStack() as stack:
        measured = start_telemetry(stack, settings)
        resources = await open_resources(stack, settings, on_bus_closed)
        provider = await open_provider(settings, resources.bus)
        stack.push_async_callback(provider.close)
        service = Service()
        dispatcher = wire_features(service, resources, provider)
        sender = dispatcher if role.sends_mail else None
        restore_watch = await watch_for_restores(resources, sender)
        auth = doors.wire(service, resources, stopping)
        # Until here a signal may end the process at once: it holds nothing.
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        routes = [r for r in ROUTES.values() if role.answers_requests or r.access is Access.PROBE]
        admission = Admission(settings.max_requests, transfers=settings.database_connections // 2)
        gate = Gate(service.handlers, service.after_call)
        has_console = role.answers_requests and settings.serves_console
        screens = console.wire(resources) if has_console else []
        app = build_app(routes, service.handlers, screens, gate, auth, admission)
        async with (
            running(restore_watch, *watchers(resources, sender, measured)),
            running(*(service.api_workers if role.answers_requests else [])),
            AsyncExitStack() as nats_door,
        ):
            await nats_door.enter_async_context(
                answering_peers(resources.bus, routes, gate, _LAST_REQUESTS_SECONDS)
            )
            workers = service.workers if role.sends_mail else []
            async with _listening(app, settings), running(*workers, stop=stopping):
                log.info("started", role=role, port=settings.port, provider=provider.name)
                await stopping.wait()
                log.info("stopping")
                # NATS has no readiness probe, so its door closes without waiting for the workers.
                await nats_door.aclose()
    if bus_closed.is_set():
        raise SetupError("NATS_URL: the connection was closed for good")


@asynccontextmanager
async def _listening(app: web.Application, settings: Settings) -> AsyncIterator[None]:
    runner = web.AppRunner(
        app, access_log=None, shutdown_timeout=_LAST_REQUESTS_SECONDS, read_bufsize=_READ_AHEAD // 2
    )
    await runner.setup()
    try:
        try:
            family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
            listener = socket.create_server(
                (settings.host, settings.port), family=family, dualstack_ipv6=settings.host == "::"
            )
        except OSError as error:
            raise SetupError(f"PORT: cannot listen on {settings.port}: {error.strerror}") from None
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _READ_AHEAD)
        await web.SockSite(runner, listener, backlog=1024).start()
        yield
    finally:
        await runner.cleanup()
