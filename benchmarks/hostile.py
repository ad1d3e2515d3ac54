# SPDX-License-Identifier: MIT
"""Bodies that are legal but made to be slow, while another author reads a draft."""

import asyncio
import time

from benchmarks import report
from benchmarks.bodies import body
from benchmarks.rig import milliseconds, new_world

_LINKS = "".join(f'<a href="https://example.org/{n}">{n}</a>' for n in range(2300))
TEXT_BLOCK = {"block_type": "text", "content": {"body": "<p>Some words.</p>" * 20}}
_FORMATTED_BLOCK = {"block_type": "text", "content": {"body": "<b>x</b>" * 9000}}
_BODIES = {
    "ordinary, 100 KB": ("body_html", body(100)),
    "20,000 nested elements": ("body_html", "<div>" * 19_999 + "x"),
    "nested tables": ("body_html", "<table><tr><td>" * 6600 + "x"),
    "misnested formatting": ("body_html", "<b><i><p>x</b></i>" * 5500),
    "2,300 links": ("body_html", _LINKS),
    "6,000 merge tags": ("body_html", "{{ first_name }}" * 6000),
    "12,000 paragraphs": ("body_html", "<p>x</p>" * 12_000),
    "one word of 100,000 characters": ("body_html", "界" * 100_000),
    "design, 100 KB": ("body_html", "<html>" + body(100)),
    "design, 16,000 backgrounds": ("body_html", "<html>x<style>" + "url(a)" * 16_000 + "</style>"),
    "design, 4,000 comments": ("body_html", "<html>x" + "<!--[if mso]><b><![endif]-->" * 4000),
    "Markdown, unclosed brackets": ("body_markdown", "[a](" * 25_000),
    "Markdown, nested emphasis": ("body_markdown", "*a **b " * 14_000),
    "Markdown, 8,000 bare addresses": ("body_markdown", "www.a.org/b " * 8_000),
    "Markdown, unclosed footnotes": ("body_markdown", "[^a]: x\n\n" + "[^" * 50_000),
    "8 MB that hold no picture": ("body_html", "data:" + "a " * 4_000_000),
    "layout, 50 ordinary blocks": ("body_layout", {"blocks": [TEXT_BLOCK] * 50}),
    "layout, 1,000 blocks": ("body_layout", {"blocks": [TEXT_BLOCK] * 1000}),
    "layout, 45,000 elements": ("body_layout", {"blocks": [_FORMATTED_BLOCK] * 5}),
    "Markdown, nested quotes": ("body_markdown", ">" * 99_999 + "x"),
}


async def hostile() -> None:
    report.table("Preview of", "Answer", "Took, ms", "Slowest read meanwhile, ms")
    async with new_world() as world:
        await world.start()
        draft = await world.draft()
        for name, (field, text) in _BODIES.items():
            began, reads = time.perf_counter(), []
            writing = {"subject": "News", field: text}
            preview = asyncio.create_task(world.call("POST", "newsletters/preview", writing))
            while not preview.done():
                reads += await milliseconds(lambda: world.read(draft), 1)
            took = (time.perf_counter() - began) * 1000
            assert preview.result().status in (200, 400, 422)
            report.row(name, preview.result().status, took, max(reads))
