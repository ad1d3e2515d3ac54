# SPDX-License-Identifier: MIT
"""The port to LFX's committees, projects and users."""

from dataclasses import dataclass
from typing import Protocol

import msgspec


class Member(msgspec.Struct, frozen=True, gc=False):
    """As the committee has it: the address may be missing, untidy or no address at all."""

    email: str | None = None
    first_name: str | None = None
    last_name: str | None = None


@dataclass(frozen=True)
class Author:
    name: str | None = None
    email: str | None = None


class Directory(Protocol):
    async def committee_project(self, committee_uid: str) -> str | None:
        """None if there is no such committee."""

    async def members(self, committee_uid: str) -> list[Member] | None:
        """None if there is no such committee. Raises rather than return part of a list."""

    async def project_name(self, project_uid: str) -> str | None: ...

    async def project_slug(self, project_uid: str) -> str | None: ...

    async def author(self, principal: str) -> Author: ...

    async def primary_email(self, principal: str) -> str | None:
        """None if the user has none. Raises Unavailable if auth-service does not answer."""

    async def may_audit(self, principal: str, project_uid: str) -> bool:
        """Whether they are an auditor or writer. Raises Unavailable if the check cannot be made."""
