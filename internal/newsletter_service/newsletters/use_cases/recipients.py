# SPDX-License-Identifier: MIT
"""Resolves committees and audiences to the people who may be mailed."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import NamedTuple, TypeAlias
from uuid import UUID

import structlog

from newsletter_api import recipients as api
from newsletter_api.address import MAX_ADDRESS_BYTES, parse_address
from newsletter_api.drafts import CreateNewsletter, Newsletter
from newsletter_api.errors import AlreadySent, AudienceNotReady, Conflict, InvalidRequest, NotFound
from newsletter_api.recipient_counts import CountStatus
from newsletter_api.states import Status
from newsletter_service.contacts.sql import eligibility
from newsletter_service.core.caller import Caller
from newsletter_service.core.concurrency import all_or_none
from newsletter_service.core.database import Connection, Database
from newsletter_service.core.keys import KeyRing
from newsletter_service.core.lfx.directory import Directory, Member
from newsletter_service.core.serving import serves
from newsletter_service.core.streams import Stream, json_stream
from newsletter_service.core.template import clean_name
from newsletter_service.newsletters.sql import drafts, recipient_counts, recipients
from newsletter_service.newsletters.sql.recipient_counts import CountJob
from newsletter_service.newsletters.sql.recipients import Candidates
from newsletter_service.segments.sql import filters

log = structlog.get_logger()

# Each reply may be a megabyte, and NATS cuts off a client that lets 64 of them pile up.
_COMMITTEES_AT_ONCE = 16

_Sources: TypeAlias = api.FindRecipients | CreateNewsletter | Newsletter | CountJob


class _Committee(NamedTuple):
    names: dict[str, tuple[str, str]]
    """First and last name, by address."""
    malformed: set[str]
    without_address: int


class Recipients:
    def __init__(self, db: Database, keys: KeyRing, directory: Directory | None) -> None:
        self._db = db
        self._hash_keys = eligibility.hash_keys(keys)
        self._directory = directory

    @serves(api.COUNT_RECIPIENTS)
    async def count(self, request: api.FindRecipients, _: Caller) -> api.RecipientCount:
        if request.newsletter_uid:
            async with self._db.connection() as conn:
                newsletter = await drafts.get(conn, request.project_uid, request.newsletter_uid)
                return api.RecipientCount(count=await _ready_count(conn, newsletter))
        found = await self.resolve(request)
        async with self._db.connection() as conn:
            return api.RecipientCount(count=await recipients.count(conn, found))

    @serves(api.LIST_RECIPIENTS)
    async def listing(self, request: api.FindRecipients, _: Caller) -> Stream:
        sources: api.FindRecipients | Newsletter = request
        if request.newsletter_uid:
            async with self._db.connection() as conn:
                sources = await drafts.get(conn, request.project_uid, request.newsletter_uid)
                if sources.status is not Status.DRAFT:
                    raise AlreadySent("the newsletter is no longer a draft")
                await _ready_count(conn, sources)
        found = await self.resolve(sources)

        async def batches() -> AsyncGenerator[list[dict[str, str]], None]:
            async with self._db.connection() as conn, conn.transaction():
                async for batch in recipients.batches(conn, found):
                    yield batch

        return json_stream({}, "recipients", batches())

    async def resolve(self, sources: _Sources) -> Candidates:
        project_uid, rule = sources.project_uid, sources.filter
        async with self._db.connection() as conn:
            audience_ids = await recipients.audience_ids(conn, project_uid, sources.audience_keys)
            checked = await filters.check(conn, project_uid, rule) if rule else None
        slots = asyncio.Semaphore(_COMMITTEES_AT_ONCE)

        async def committee(uid: str) -> _Committee:
            async with slots:
                directory = await self.require_committee(project_uid, uid)
                members = await directory.members(uid)
            if members is None:
                raise NotFound(f"committee not found: {uid}")
            # Parsing tens of thousands of addresses would stall the event loop.
            return await asyncio.to_thread(_by_address, uid, members)

        committees = await all_or_none(map(committee, sources.committee_uids))
        names: dict[str, tuple[str, str]] = {}
        # In reverse, so that someone's name comes from the first committee that lists them.
        for each in reversed(committees):
            names |= each.names
        return Candidates(
            project_uid,
            self._hash_keys,
            audience_ids,
            emails=list(names),
            first_names=[first for first, _ in names.values()],
            last_names=[last for _, last in names.values()],
            malformed=list({address for each in committees for address in each.malformed}),
            without_address=sum(each.without_address for each in committees),
            filter=checked,
        )

    async def shares_readers(self, found: Candidates, other_id: UUID) -> bool:
        """Whether the filter lets through anyone who had the other newsletter, or is due to."""
        async with self._db.connection() as conn:
            other = await drafts.get(conn, found.project_uid, other_id)
            theirs = (
                other.filter if other.status is Status.SCHEDULED else {"received": str(other.id)}
            )
            if found.filter is None or theirs is None:
                return True
            try:
                both = found.filter.narrowed_by(
                    await filters.check(conn, found.project_uid, theirs)
                )
            except (InvalidRequest, Conflict):
                return True  # Its readers are not known.
            return bool(await recipients.count(conn, replace(found, filter=both)))

    async def require_committee(self, project_uid: str, committee_uid: str) -> Directory:
        """Another project's committee looks the same as one that does not exist."""
        if self._directory is None:
            raise InvalidRequest.about("committee_uids", "there are no committees without NATS_URL")
        if await self._directory.committee_project(committee_uid) != project_uid:
            raise NotFound(f"committee not found: {committee_uid}")
        return self._directory


async def _ready_count(conn: Connection, newsletter: Newsletter) -> int:
    latest = await recipient_counts.latest(conn, newsletter)
    if latest and not latest.is_stale and latest.stored.status is CountStatus.READY:
        return latest.stored.recipient_count
    state = "none" if latest is None else "stale" if latest.is_stale else latest.stored.status.value
    raise AudienceNotReady(f"the recipients have not been counted ({state})", reason=state)


def _by_address(uid: str, members: list[Member]) -> _Committee:
    names, malformed, without_address = {}, set(), 0
    for member in members:
        email, first_name, last_name = member.email or "", member.first_name, member.last_name
        try:
            names[parse_address(email)] = clean_name(first_name or ""), clean_name(last_name or "")
        except ValueError:
            if "@" in email:
                malformed.add(email.replace("\0", "\ufffd").strip().lower()[:MAX_ADDRESS_BYTES])
            else:
                without_address += 1
    if without_address:
        log.warning("committee members have no address", committee=uid, count=without_address)
    return _Committee(names, malformed, without_address)
