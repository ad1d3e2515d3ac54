# SPDX-License-Identifier: MIT
"""Imports a file: checks all of it first, then writes it in short transactions.

No lock outlives a batch, so readers can sign up, confirm and leave while an import runs.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import closing
from typing import IO

import asyncpg
import structlog

from newsletter_api.errors import Unavailable
from newsletter_api.importing import IMPORT_AUDIENCE, ImportAudience
from newsletter_service.contacts.sql import audiences, fields
from newsletter_service.core.caller import Caller
from newsletter_service.core.concurrency import all_or_none
from newsletter_service.core.database import Connection, Database
from newsletter_service.core.locks import wait_briefly
from newsletter_service.core.serving import serves_upload
from newsletter_service.core.streams import Stream
from newsletter_service.importing.rules.field_keys import FieldKeys
from newsletter_service.importing.rules.progress import Progress
from newsletter_service.importing.rules.report import ReportBuilder
from newsletter_service.importing.sql import statistics
from newsletter_service.importing.sql.reconciling import Reconciler
from newsletter_service.importing.sql.spool import Spool
from newsletter_service.importing.use_cases.file_reader import FileReader
from newsletter_service.importing.use_cases.unpacker import Unpacker

log = structlog.get_logger()

_BATCH_ROWS = 1000
_BATCHES_AT_ONCE = 2
_RETRY_FOR_SECONDS = 60
_RETRY_PAUSE_SECONDS = 0.2
_ROWS_THAT_MISLEAD_THE_PLANNER = 500


class Importer:
    def __init__(self, db: Database, hash_keys: list[bytes], unpacker: Unpacker) -> None:
        self._db = db
        self._hash_keys = hash_keys
        self._unpacker = unpacker

    @serves_upload(IMPORT_AUDIENCE)
    async def run(self, request: ImportAudience, caller: Caller, file: IO[bytes]) -> Stream:
        """Returns the report, once everything is committed."""
        return (await self.import_file(request, caller, file, Progress(), {})).stream()

    async def import_file(
        self,
        request: ImportAudience,
        caller: Caller,
        file: IO[bytes],
        progress: Progress,
        new_field_types: Mapping[str, str],
    ) -> ReportBuilder:
        async with self._db.connection() as conn:
            audience = await audiences.get(conn, request.project_uid, request.audience_key)
            field_keys = FieldKeys(
                await fields.declared(conn, request.project_uid), new_field_types
            )
        with closing(Spool()) as spool:
            reader = FileReader(request, caller.name, field_keys, spool, progress)
            async with self._unpacker.tables(file, request) as tables:
                await reader.read(tables)
            await spool.sort()
            await progress.start_writing(reader.report.accepted)
            new_fields = field_keys.new()
            labels = {field.key: field.label for field in new_fields}
            if labels and not request.dry_run:
                types = {field.key: field.type for field in new_fields}
                await self._db.transaction(
                    lambda conn: fields.declare_missing(conn, request.project_uid, labels, types)
                )
            reconciler = Reconciler(
                audience,
                self._hash_keys,
                field_keys.used(),
                overwrite_names=request.overwrite_names,
                overwrite_fields=request.overwrite_fields,
            )
            batches = spool.batches(_BATCH_ROWS)
            outcomes = await self._write(batches, reconciler, request.dry_run, progress)
        if not request.dry_run:
            await self._db.transaction(lambda conn: reconciler.announce_end(conn, outcomes))
        log.info("imported a file", dry_run=request.dry_run, **outcomes)
        changed = outcomes.total() - outcomes["unchanged"]
        if changed >= _ROWS_THAT_MISLEAD_THE_PLANNER and not request.dry_run:
            await self._refresh_statistics()
        reader.report.finish(outcomes, labels, request.dry_run)
        return reader.report

    async def _write(
        self,
        batches: AsyncIterator[Mapping[str, str]],
        reconciler: Reconciler,
        dry_run: bool,
        progress: Progress,
    ) -> Counter[str]:
        outcomes: Counter[str] = Counter()
        taking = asyncio.Lock()

        async def next_batch() -> Mapping[str, str] | None:
            async with taking:
                return await anext(batches, None)

        async def write_batches() -> None:
            while batch := await next_batch():
                outcomes.update(await self._write_batch(batch, reconciler, dry_run))
                progress.done += len(batch)

        await all_or_none(write_batches() for _ in range(_BATCHES_AT_ONCE))
        return outcomes

    async def _write_batch(
        self, batch: Mapping[str, str], reconciler: Reconciler, dry_run: bool
    ) -> Counter[str]:
        async def work(conn: Connection) -> Counter[str]:
            # The audience may have been deleted since the import began.
            await audiences.get(conn, reconciler.audience.project_uid, reconciler.audience.key)
            if dry_run:
                return await reconciler.foresee(conn, batch)
            # While a batch waits for one lock it holds others, which readers may need.
            await wait_briefly(conn)
            return await reconciler.apply(conn, batch)

        deadline = time.monotonic() + _RETRY_FOR_SECONDS
        while True:
            try:
                return await self._db.transaction(work)
            except (asyncpg.LockNotAvailableError, Unavailable) as error:
                if time.monotonic() > deadline:
                    raise Unavailable(
                        "the database stayed busy or out of reach, so the file may be imported "
                        "only in part. Import it again to finish",
                        retry_after=10,
                    ) from error
            await asyncio.sleep(_RETRY_PAUSE_SECONDS)

    async def _refresh_statistics(self) -> None:
        try:
            async with self._db.connection() as conn:
                await statistics.refresh(conn)
        except Unavailable as error:  # The import itself is done, and must be reported so.
            log.warning("left the statistics to autovacuum", exc_info=error)
