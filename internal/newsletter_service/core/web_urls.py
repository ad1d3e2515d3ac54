# SPDX-License-Identifier: MIT
"""The unguessable address of a newsletter's web copy, which is the same for every reader."""

from dataclasses import dataclass
from uuid import UUID

from newsletter_api.archive import VIEW_IN_BROWSER
from newsletter_service.core.keys import KeyRing, Purpose
from newsletter_service.core.links import Links

UNSENT = "unsent"
"""Takes the token's place in a test or a preview, which has no web copy."""


@dataclass(frozen=True)
class WebUrls:
    links: Links
    keys: KeyRing

    def of(self, newsletter_id: UUID | None) -> str:
        token = self.keys.sign(Purpose.WEB_COPY, newsletter_id.bytes) if newsletter_id else UNSENT
        return self.links.base_url + VIEW_IN_BROWSER.path.format(token=token)

    def newsletter_id(self, token: str) -> UUID | None:
        payload = self.keys.verify(Purpose.WEB_COPY, token)
        return None if payload is None else UUID(bytes=payload)
