# SPDX-License-Identifier: MIT
"""The URLs that readers follow. They come from a setting, never from a request's headers."""

from dataclasses import dataclass
from urllib.parse import quote
from uuid import UUID

from newsletter_service.core.template import Field, Slot, Template

NO_NEWSLETTER = UUID(int=0)
"""Takes the newsletter's place in the pixel of tracked mail that is none, such as a welcome."""


@dataclass(frozen=True)
class Links:
    base_url: str

    def page(self, name: str, token: str) -> str:
        return f"{self.base_url}/newsletters/{name}?t={token}"

    def signup(self, project_uid: str, audience_key: str) -> str:
        page = f"{self.base_url}/projects/{project_uid}/newsletter-signup"
        return f"{page}?audience={quote(audience_key, safe='')}"

    def subscribe(self, project_uid: str) -> str:
        return f"{self.base_url}/projects/{project_uid}/newsletter-subscribe"

    def archive(self, project_uid: str) -> str:
        return f"{self.base_url}/newsletters/read/{project_uid}"

    def unsubscribe(self) -> Template:
        return self.page("unsubscribe", ""), Slot(Field.UNSUBSCRIBE_TOKEN)

    def preferences(self) -> Template:
        """It shares the unsubscribe link's token, so that a message needs no further signature."""
        return self.page("preferences", ""), Slot(Field.UNSUBSCRIBE_TOKEN)

    def confirm(self) -> Template:
        return self.page("confirm", ""), Slot(Field.CONFIRM_TOKEN)

    def change_address(self) -> Template:
        return self.page("change-address", ""), Slot(Field.CONFIRM_TOKEN)

    def mailed_preferences(self) -> Template:
        return self.page("preferences", ""), Slot(Field.CONFIRM_TOKEN)

    def pixel(self, project_uid: str, newsletter_id: UUID) -> Template:
        url = f"{self.base_url}/projects/{project_uid}/newsletter-opens/{newsletter_id}?r="
        return url, Slot(Field.TRACKING_TOKEN)

    def image(self, project_uid: str, image_hash: str) -> str:
        return f"{self.base_url}/projects/{project_uid}/newsletters/images/{image_hash}"

    def click(self, link_number: int) -> Template:
        return f"{self.base_url}/newsletters/click/{link_number}/", Slot(Field.TRACKING_TOKEN)
