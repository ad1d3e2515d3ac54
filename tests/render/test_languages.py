# SPDX-License-Identifier: MIT
"""A mail's language, and the direction of its blocks, names and code."""

from dataclasses import replace

import pytest
from msgspec import structs

from newsletter_api.errors import InvalidRequest
from newsletter_api.layouts import stored_layout
from newsletter_service.core.mail import Content
from newsletter_service.render.newsletter import render_newsletter
from support.rendering import FRAME, PREFERENCES_URL, READER, Copy, render

MUHAMMAD = structs.replace(READER, first_name="محمد")
ARABIC = "مرحبا بكم في هذا العدد"
_LOOKS = """all => all.map(each => {
    const range = document.createRange();
    range.selectNodeContents(each);
    const text = range.getBoundingClientRect(), box = each.getBoundingClientRect();
    const side = text.left - box.left < box.right - text.right ? "left" : "right";
    return `${getComputedStyle(each).direction} ${side}`;
})"""


async def looks(page, mail, selector):
    """The direction of each matching element, and the side that its text is on."""
    await page.route("**/*", lambda route: route.abort())
    await page.set_content(mail.html)
    return await page.locator(selector).evaluate_all(_LOOKS)


async def test_a_name_decides_no_direction_and_reorders_nothing(page):
    greeting = "{{ first_name }}, <b>3</b> releases are out"
    mail = render(f"<p>{greeting}</p><p>More.</p>", "{{ first_name }}, news", reader=MUHAMMAD)

    assert await looks(page, mail, "h1, .card p") == ["ltr left"] * 3
    name, number = [await page.locator(f".card {each}").bounding_box() for each in ("span", "b")]
    assert name["x"] < number["x"]


def test_a_name_is_isolated_only_where_it_could_reorder_text():
    body = '<p>Hi {{ first_name }}!</p><img src="https://example.org/a.png" alt="{{ first_name }}">'

    assert "Hi José!" in render(body, reader=structs.replace(READER, first_name="José")).html
    mail = render(body, reader=MUHAMMAD)
    assert 'Hi <span dir="auto">محمد</span>!' in mail.html
    assert (mail.body.all("img")[0]["alt"], "Hi محمد!" in mail.text) == ("محمد", True)
    assert '<span dir="auto">R&amp;D Desk</span>' in render(body, language="ar").html


@pytest.mark.parametrize("language", ["en", "ar"])
async def test_each_block_has_its_own_direction_and_code_runs_left_to_right(page, language):
    body = f"""<p>Plain English words.</p><p>Kubernetes {ARABIC} <code>make run;</code></p>
        <ul><li>{ARABIC}</li><li>{ARABIC}</li><li>One item</li></ul>
        <blockquote>{ARABIC}</blockquote><pre>print("{ARABIC}")</pre><p dir="rtl">As I say</p>"""
    mail = render(body, language=language)
    left, right = "ltr left", "rtl right"

    blocks = await looks(page, mail, ".card :is(p, li, blockquote, pre)")

    assert blocks == [left, right, right, right, left, right, left, right]
    read = "each => getComputedStyle(each)"
    assert await page.locator("code").evaluate(f"{read}.direction") == "ltr"
    assert await page.locator("ul").evaluate(f"{read}.direction") == "rtl"
    assert await page.locator("blockquote").evaluate(f"{read}.borderRightWidth") == "4px"


async def test_a_layout_gets_the_language_and_its_blocks_their_direction(page):
    blocks = [{"block_type": "text", "content": {"body": f"<p>{ARABIC}</p><p>In English</p>"}}]
    content = Content("Update", "", layout=stored_layout({"blocks": blocks}))
    mail = Copy(render_newsletter(content, replace(FRAME, language="ar")))

    assert await looks(page, mail, f"p:text('{ARABIC}'), p:text('In English')") == [
        "rtl right",
        "ltr left",
    ]
    assert mail.document.all("html")[0]["lang"] == "ar"
    assert ("إلغاء الاشتراك" in mail.html, "Unsubscribe" in mail.html) == (True, False)


def test_a_language_without_a_catalogue_sets_the_direction_and_keeps_an_english_footer():
    mail = render("<p>שלום</p>", language="he")

    assert mail.document.all("html") == [{"lang": "he", "dir": "rtl"}]
    footer = mail.document.all("td")[-1]
    assert (footer["lang"], footer["dir"], "Unsubscribe: " in mail.text) == ("en", "ltr", True)


def test_the_preferences_tag_is_an_untracked_link_that_no_other_address_may_carry():
    mail = render('<p><a href="{{ preferences_url }}">Choose</a> or *|UPDATE_PROFILE|*</p>')

    assert (mail.body.hrefs, mail.targets, mail.warnings) == ([PREFERENCES_URL] * 2, [], {})
    with pytest.raises(InvalidRequest, match="preferences_url"):
        render('<a href="https://example.org/?next={{ preferences_url }}">x</a>')


async def test_a_newsletter_follows_its_own_language_then_its_audiences_then_the_projects(
    world, consent
):
    await consent.imported()

    async def footer(**fields):
        await world.publish(audience_keys=["default"], **fields)
        return world.mails[-1].text.splitlines()[-2:]

    (await world.call("PUT", "newsletter-settings", {"language": "fr"})).expect(200)
    (await world.call("PUT", "newsletter-settings", {"colour": "#112233"})).expect(200)
    assert "Se désabonner" in str(await footer())
    await consent.audience(language="es")
    assert "Darse de baja" in str(await footer())
    assert "Abbestellen" in str(await footer(language="de-AT"))
    assert '<html lang="de-AT" dir="ltr">' in world.mails[-1].html
    assert (
        "The default list" in (await world.fetch("GET", world.mails[-1].link("preferences"))).text
    )


async def test_a_put_keeps_the_language_unless_it_is_null(world):
    fields = world.draft_fields(["reader@example.org"])
    draft = await world.draft(**fields, language="ja")

    async def put(version, **more):
        return await world.call("PUT", world.path(draft), fields | more, version=version)

    assert (await put(1)).expect(200)["language"] == "ja"
    assert (await put(2, language='"><b>')).status == 400
    assert "language" not in (await put(2, language=None)).expect(200)
