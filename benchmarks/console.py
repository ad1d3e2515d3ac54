# SPDX-License-Identifier: MIT
"""The answer time and the weight of each kind of console page, in a small and a large project."""

import asyncio
import html
import json
import re
import time
from functools import partial
from itertools import count
from statistics import median
from urllib.parse import urljoin

from benchmarks import report
from benchmarks.bodies import body
from benchmarks.console_project import Project, fill
from benchmarks.rig import milliseconds, new_world
from support import Response, World
from support.console import COOKIE, Person, person_in
from support.sign_in import SIGN_IN, cookies_of, new_address, token_in, use_link

_SIZES = (1000, 1_000_000)
_TIMES = 40
_COLUMNS = ("Median, ms", "p95, ms", "Filled in after, ms", "KB sent", "KB unpacked")
_AFTERWARDS = re.compile(r'data-load="([^"]*)"')
_ASSET = re.compile(r'(?:href|src|data-bundle)="([^"#]*/static/[^"#]*)')
_IMPORT = re.compile(r'\bfrom "(\.[^"]*\.js)"')


async def console() -> None:
    for size in _SIZES:
        async with new_world() as world:
            await world.start()
            owner = await person_in(world)
            project = await fill(world, owner, size)
            report.table(f"With {size:,} readers", *_COLUMNS)
            for name, path in (await pages(owner, project)).items():
                report.row(name, *await measure(owner, path))
            await _actions(owner, project)
            await _signing_in(world)


async def _signing_in(world: World) -> None:
    times = []
    for _ in range(9):
        await world.sign_in("editor", email=(address := new_address()))
        began = time.perf_counter()
        asking = asyncio.create_task(world.fetch("POST", SIGN_IN, data={"email": address}))
        mail, mailed = await world.mail_to(address), time.perf_counter()
        await asking
        answered = time.perf_counter()
        assert COOKIE in cookies_of(await use_link(world, token_in(mail)))
        times.append((mailed - began, answered - began, time.perf_counter() - answered))
    report.table("Signing in", "Median, ms")
    names = ("until the link is mailed", "the form's answer, which is padded", "using the link")
    for name, measured in zip(names, zip(*times, strict=True), strict=True):
        report.row(name, median(measured) * 1000)


async def _actions(owner: Person, project: Project) -> None:
    """What the editor posts while an author types."""
    draft, versions = f"/newsletters/{project.draft_id}", count(1)

    async def post(path: str, size: int) -> None:
        version = next(versions)
        text = body(size, seed=version)
        response = await owner.post(path, subject="News", body_html=text, version=version)
        assert response.status == 200 and '"saved":false' not in response.text.replace(" ", "")

    report.table("While typing, median ms", "2 KB", "100 KB")
    for name, path in {"autosave": f"{draft}/edit/autosave", "preview": "/editor/preview"}.items():
        times = [await milliseconds(partial(post, path, size)) for size in (2, 100)]
        report.row(name, *map(median, times))


async def pages(owner: Person, project: Project) -> dict[str, str]:
    async def search(**fields: str) -> str:
        return (await owner.post("/readers", **fields)).headers["Location"]

    draft, sent = f"/newsletters/{project.draft_id}", f"/newsletters/{project.sent_id}"
    reader, audience = f"/readers/{project.reader_id}", "/audiences/default"
    return {
        "Home": "",
        "Home, a year": "?days=365",
        "Newsletters": "/newsletters",
        "Editor": f"{draft}/edit",
        "Sending": f"{draft}/send",
        "Sending: summary": f"{draft}/summary",
        "Report": sent,
        "Report: links": f"{sent}/links",
        "Report: readers": f"{sent}/readers",
        "Report: who clicked": f"{sent}/readers?group=clicked",
        "Report: who bounced": f"{sent}/readers?group=bounced",
        "Report: mail": f"{sent}/mail",
        "Readers": "/readers",
        "Readers: subscribed": "/readers?audience=default&state=subscribed",
        "Readers: blocked": "/readers?state=suppressed",
        "Readers: a search that many match": await search(query="reader"),
        "Readers: a search that few match": await search(query="999@"),
        "Readers: a search in a small audience": await search(query="reader", audience="early"),
        "Readers: a search among the blocked": await search(query="reader", state="suppressed"),
        "Readers: a filter": await search(filter=json.dumps({"tag": "cohort1"})),
        "Readers: segments": "/readers/segments",
        "Readers: bulk change": "/readers/bulk/tag?segment=speakers",
        "One reader": reader,
        "One reader: why no mail": f"{reader}/mail?newsletter={project.sent_id}",
        "One reader: history": f"{reader}/history",
        "Import": "/import",
        "Import: a past one": f"/import/runs/{project.import_id}",
        "Audiences": "/audiences",
        "One audience": audience,
        **{
            f"One audience: {tab}": f"{audience}/{tab}"
            for tab in ("signup", "confirmation", "welcome", "archive", "settings")
        },
        "Settings": "/settings",
        **{
            f"Settings: {tab}": f"/settings/{tab}"
            for tab in ("sender", "fields", "pictures", "people", "tokens", "webhooks", "log")
        },
        "Settings: checks": "/settings/checks",
    }


async def measure(owner: Person, path: str) -> tuple[float | str, ...]:
    """The weights are of a first visit, with every style, script and part that is filled in."""
    page = await _get(owner, path)
    times = await milliseconds(lambda: _get(owner, path), _TIMES)
    parts, filled = await _filled_in(owner, page)
    files = [page, *parts, *await _assets(owner, [page, *parts])]
    sent = sum(int(each.headers["Content-Length"]) for each in files)
    unpacked = sum(len(each.body) for each in files)
    p95 = times[len(times) * 95 // 100 - 1]
    return median(times), p95, filled or "", sent / 1000, unpacked / 1000


async def _get(owner: Person, path: str) -> Response:
    response = await owner.fetch("GET", path)
    assert response.status == 200, (path, response.status)
    return response


async def _filled_in(owner: Person, page: Response) -> tuple[list[Response], float]:
    """The parts that a page loads afterwards, and the milliseconds until the slowest is there."""
    parts, slowest = [], 0.0
    for url in map(html.unescape, _AFTERWARDS.findall(page.text)):
        part = await _get(owner, url)
        own = median(await milliseconds(lambda url=url: _get(owner, url), 3))
        inner, then = await _filled_in(owner, part)
        parts += [part, *inner]
        slowest = max(slowest, own + then)
    return parts, slowest


async def _assets(owner: Person, parts: list[Response]) -> list[Response]:
    files: dict[str, Response] = {}
    wanted = {url for part in parts for url in _ASSET.findall(part.text)}
    while wanted := wanted - files.keys():
        url = wanted.pop()
        files[url] = await _get(owner, url)
        wanted |= {urljoin(url, each) for each in _IMPORT.findall(files[url].text)}
    return list(files.values())
