# SPDX-License-Identifier: MIT
"""Uploading, serving, listing and deleting pictures."""

import asyncio
from hashlib import sha256

import aiohttp
import pytest

from newsletter_api.client import Client
from newsletter_api.errors import NotFound
from newsletter_service.images.use_cases.cache import ImageCache
from support.database import open_database
from support.pictures import delete, hosted, listed, new_png, upload


async def post_form(world, **parts):
    form = aiohttp.FormData(default_to_multipart=True)
    for name, value in parts.items():
        form.add_field(name, value, filename="chart.png" if isinstance(value, bytes) else None)
    return await world.call("POST", "newsletters/images", data=form, headers={"Content-Type": None})


async def test_an_upload_is_served_to_anyone_as_immutable(world):
    image = (await upload(world, new_png((2400, 100)))).expect(201)

    served = await world.fetch("GET", image["public_url"])
    again = await world.fetch(
        "GET", image["public_url"], headers={"If-None-Match": served.headers["ETag"]}
    )

    assert (image["width"], image["height"], image["content_type"]) == (1200, 50, "image/png")
    assert (sha256(served.body).hexdigest(), len(served.body)) == (
        image["hash"],
        image["byte_size"],
    )
    assert served.headers["Content-Type"] == "image/png"
    assert served.headers["Cache-Control"] == "public, max-age=31536000, immutable"
    assert (again.status, again.body) == (304, b"")


async def test_a_form_gives_the_same_picture_as_the_raw_file(world):
    png = new_png()

    raw = (await upload(world, png)).expect(201)
    in_form = (await post_form(world, note="ignored", file=png)).expect(201)

    assert raw["is_new"]
    assert in_form == raw | {"is_new": False}
    assert len(await listed(world)) == 1


async def test_what_is_no_picture_is_refused_with_the_cause(world):
    too_large = new_png() + bytes(20 * 1024 * 1024)

    async def in_chunks():
        yield too_large

    broken_form = {"Content-Type": "multipart/form-data; boundary=x"}
    answers = {
        "SVG": await upload(world, b'<?xml version="1.0"?><svg xmlns="x"/>'),
        "not a PNG": await upload(world, b""),
        "damaged": await upload(world, new_png()[:45]),
        "over 20 MiB": await upload(world, in_chunks()),
        "is over 20 MiB": await post_form(world, file=too_large),
        "file: is required": await post_form(world, picture=new_png()),
        "multipart": await world.call("POST", "newsletters/images", data=b"x", headers=broken_form),
    }

    for cause, answer in answers.items():
        assert cause in answer.expect(400)["message"]
    assert await listed(world) == []


async def test_the_client_uploads_pages_through_and_deletes(world, client):
    first, second, third = [await client.upload_image(new_png()) for _ in range(3)]

    await client.delete_image(second.hash)
    page = await world.get("newsletter-images", limit="1")
    rest = await world.get("newsletter-images", page_token=page["next_page_token"])

    assert [image.hash async for image in client.images()] == [third.hash, first.hash]
    assert [image["hash"] for image in page["images"] + rest["images"]] == [third.hash, first.hash]


async def test_a_deleted_picture_is_no_longer_served_or_stored(world):
    image = await hosted(world)
    assert (await world.fetch("GET", image["public_url"])).status == 200

    assert (await delete(world, image)).status == 204

    gone = await world.fetch("GET", image["public_url"])
    assert (gone.status, gone.headers["Cache-Control"]) == (404, "no-store")
    assert (await delete(world, image)).status == 404
    assert not await world.sql("SELECT FROM images WHERE hash = $1", image["hash"])
    assert (await world.fetch("GET", "newsletters/images/%00")).status == 404


async def test_projects_neither_see_nor_delete_each_others_pictures(world, client):
    png = new_png()
    ours = await client.upload_image(png)

    async with Client(world.url, world.token, world.new_project()) as other:
        assert [image async for image in other.images()] == []
        with pytest.raises(NotFound):
            await other.delete_image(ours.hash)
        theirs = await other.upload_image(png)
        await other.delete_image(theirs.hash)

    assert theirs.is_new and theirs.created_at > ours.created_at
    assert [image.hash async for image in client.images()] == [ours.hash]
    assert (await world.fetch("GET", ours.public_url)).status == 200


async def test_a_picture_that_a_draft_or_the_logo_uses_stays_until_they_let_go(world):
    shown, logo = await hosted(world), await hosted(world)
    draft = await world.draft(body_html=f'<img src="{shown["public_url"]}" alt="Chart">')
    (await world.call("PUT", "newsletter-settings", {"logo_url": logo["public_url"]})).expect(200)

    assert draft["subject"] in (await delete(world, shown)).expect(409)["message"]
    assert "logo" in (await delete(world, logo)).expect(409)["message"]

    await world.call("DELETE", world.path(draft))
    await world.call("PUT", "newsletter-settings", {"logo_url": None})
    assert [(await delete(world, image)).status for image in (shown, logo)] == [204, 204]


async def test_the_cache_is_bounded_and_reads_a_picture_once_for_a_crowd(world):
    hashes = [(await hosted(world))["hash"] for _ in range(3)]

    async with open_database(world.database_url, 2) as db:
        cache = ImageCache(db, capacity=1400)
        crowd = await asyncio.gather(*(cache.get(hashes[0]) for _ in range(50)))
        second = await cache.get(hashes[1])
        await cache.get(hashes[0])
        await cache.get(hashes[2])

        assert len({id(picture) for picture in crowd}) == 1
        assert await cache.get(hashes[0]) is crowd[0]
        assert await cache.get(hashes[1]) is not second


async def test_a_readers_page_may_load_a_logo_that_is_hosted_over_plain_http(world):
    logo = (await hosted(world))["public_url"]
    await world.call("PUT", "newsletter-settings", {"logo_url": logo})
    audience = await world.call("PUT", "newsletter-audiences/news", {"name": "N", "public": True})

    page = await world.fetch("GET", audience.expect(200)["signup_url"])

    assert logo.startswith("http://") and logo in page.text
    assert "img-src http:;" in page.headers["Content-Security-Policy"]
