# SPDX-License-Identifier: MIT
"""Lists a sent newsletter's tracked links, and changes where one leads."""

from collections.abc import Callable

import structlog

from newsletter_api import links as api
from newsletter_api.drafts import NewsletterRef
from newsletter_api.errors import Conflict, NotFound
from newsletter_service.analytics.sql import links
from newsletter_service.core.caller import Caller
from newsletter_service.core.database import Connection, Database
from newsletter_service.core.serving import serves
from newsletter_service.core.web_urls import WebUrls
from newsletter_service.newsletters.sql import begun
from newsletter_service.render.link_target import tracked_link_to

log = structlog.get_logger()

_NOT_SENT = "the newsletter has not been sent: change the link in its draft"


class LinkRepair:
    def __init__(self, db: Database, web_urls: WebUrls) -> None:
        self._db = db
        self._web_urls = web_urls
        self.on_repaired: list[Callable[[str, int], None]] = []
        """Called with the project and the send, to drop what this replica has cached."""

    @serves(api.LIST_LINKS)
    async def list(self, request: NewsletterRef, _: Caller) -> api.LinkList:
        async with self._db.connection() as conn:
            send = await begun.progress(conn, request, refusal=_NOT_SENT)
            return api.LinkList(links=await links.with_history(conn, send.id))

    @serves(api.REPAIR_LINK)
    async def repair(self, request: api.RepairLink, caller: Caller) -> api.Link:
        web_url = self._web_urls.of(request.newsletter_uid)
        leads_to, number = tracked_link_to(request.url, "url", web_url), request.number

        async def record(conn: Connection) -> tuple[int, api.Link]:
            send = await begun.progress(conn, request, lock=True, refusal=_NOT_SENT)
            if send.imported:
                raise Conflict("the Go service sent this newsletter, and its links bypass this one")
            current = await links.with_history(conn, send.id)
            if number >= len(current):
                raise NotFound(f"the newsletter has no tracked link {number}")
            if current[number].url != leads_to.label:
                await links.repair(conn, send.id, number, leads_to, caller.name)
                current = await links.with_history(conn, send.id)
            return send.id, current[number]

        send_id, link = await self._db.transaction(record)
        for forget in self.on_repaired:
            forget(request.project_uid, send_id)
        log.info("link repaired", newsletter=str(request.newsletter_uid), link=number)
        return link
