# SPDX-License-Identifier: MIT
"""What a mail's language and direction cost: once to render it, and then for each reader."""

import re
import time
import timeit
from dataclasses import replace
from functools import partial

from msgspec import structs

from benchmarks import report
from benchmarks.bodies import body
from newsletter_service.core.mail import Content
from newsletter_service.providers.json_stencil import json_stencil
from newsletter_service.render.newsletter import render_newsletter
from support.rendering import FRAME, READER

_FILLS = 2000


async def languages() -> None:
    report.table("Mail", "Render, ms", "Each reader, µs")
    for kilobytes in (10, 300):
        english = body(kilobytes, merge_tags=True)
        arabic = re.sub(r"\b[a-z]{4,}(?= [a-z“])", "مشروع", english)
        for language, html, name in (
            ("en", english, "José"),
            ("en", english, "محمد"),
            ("ar", arabic, "محمد"),
        ):
            content, frame = Content("News", html), replace(FRAME, language=language)
            render = partial(render_newsletter, content, frame)
            rendered = render()
            stencil = json_stencil({"html": rendered.html, "text": rendered.text})
            fill = partial(stencil.fill, structs.replace(READER, first_name=name))
            render_seconds = min(timeit.repeat(render, timer=time.process_time, number=1, repeat=3))
            fill_seconds = min(timeit.repeat(fill, timer=time.process_time, number=_FILLS))
            label = f"{kilobytes} KB in {language}, to {name}"
            report.row(label, 1000 * render_seconds, 1e6 * fill_seconds / _FILLS)
