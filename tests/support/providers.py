# SPDX-License-Identifier: MIT
"""Driving a mail provider through its port, as the dispatcher does."""

import asyncio
from dataclasses import replace

from newsletter_service.core.bounce_ids import BounceIds
from newsletter_service.core.keys import KeyRing
from newsletter_service.core.mail import Mail, Sender
from newsletter_service.core.template import Field, Reader, Slot

BOUNCE_IDS = BounceIds(KeyRing({1: b"k" * 32}))
UNSUBSCRIBE_URL = "https://news.example.org/newsletters/unsubscribe?t="


def mail(**changes):
    usual = Mail(
        sender=Sender("Desk", "news@example.org", "desk@example.org"),
        subject=("News",),
        html=("<p>Hello</p>",),
        text=("Hello",),
        group_id="6f1d2c1e-8a57-4c0b-9d3e-2b7a5c4e9f10",
        list_name="Project",
        list_label="project",
        unsubscribe_url=(UNSUBSCRIBE_URL, Slot(Field.UNSUBSCRIBE_TOKEN)),
    )
    return replace(usual, **changes)


def reader(number=1, **changes):
    tokens = {"tracking_token": f"{number:a>64}", "unsubscribe_token": f"{number:b>64}"}
    return Reader(number, **{"attempt": 1, "email": f"r{number}@example.org"} | tokens | changes)


async def send_all(provider, readers, message=None):
    """The first outcome of each reader, in their order."""
    loop = asyncio.get_running_loop()
    outcomes = {each.delivery_id: loop.create_future() for each in readers}
    encoded = provider.encode(message or mail())
    await encoded.submit(readers, lambda each, got: outcomes[each.delivery_id].set_result(got))
    async with asyncio.timeout(20):
        return await asyncio.gather(*outcomes.values())


async def send(provider, to=None, message=None):
    (outcome,) = await send_all(provider, [to or reader()], message)
    return outcome
