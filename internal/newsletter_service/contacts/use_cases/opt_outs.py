# SPDX-License-Identifier: MIT
"""The list of a project's opt-outs."""

from collections.abc import AsyncGenerator, Sequence

from newsletter_api import opt_outs as api
from newsletter_api.base import InProject, NoContent
from newsletter_api.contacts import ContactRef
from newsletter_api.errors import NotFound
from newsletter_api.reader_care import LIFT_OPT_OUT
from newsletter_service.contacts.sql import opt_outs
from newsletter_service.contacts.use_cases.finding import get_contact
from newsletter_service.core.caller import Caller
from newsletter_service.core.database import Connection, Database
from newsletter_service.core.serving import serves
from newsletter_service.core.streams import Stream, json_stream


class OptOuts:
    def __init__(self, db: Database) -> None:
        self._db = db

    @serves(api.LIST_OPT_OUTS)
    async def list(self, request: InProject, _: Caller) -> Stream:
        async def batches() -> AsyncGenerator[Sequence[object], None]:
            async with self._db.connection() as conn, conn.transaction():
                async for batch in opt_outs.batches(conn, request.project_uid):
                    yield batch

        return json_stream({}, "opt_outs", batches())

    @serves(api.DELETE_OPT_OUT)
    async def delete(self, request: api.OptOutRef, _: Caller) -> NoContent:
        removed = await self._db.transaction(
            lambda conn: opt_outs.remove(conn, request.project_uid, request.opt_out_id)
        )
        if not removed:
            raise NotFound("opt-out not found")
        return NoContent()

    @serves(LIFT_OPT_OUT)
    async def lift(self, request: ContactRef, _: Caller) -> NoContent:
        async def work(conn: Connection) -> None:
            if opt_out_id := (await get_contact(conn, request, lock=True)).opt_out_id:
                await opt_outs.remove(conn, request.project_uid, opt_out_id, via="operator")

        await self._db.transaction(work)
        return NoContent()
