# SPDX-License-Identifier: MIT
import re

from playwright.async_api import expect

from newsletter_api.event_feed import FeedEventType
from newsletter_api.webhooks import AttemptError, DisabledReason, WebhookDeliveryState
from newsletter_service.console.rules import webhook_words
from support import eventually, readers
from support.console import person_in, text_of
from support.events import ALLOW_LOOPBACK, listening
from support.pictures import hosted, listed, new_png


async def test_a_look_is_previewed_before_it_is_saved(world, window_in):
    window = await window_in(world)
    mail = window.page.frame_locator("iframe")
    await window.open("/settings", "Settings")

    await window.type("Name", "Harbour <b>Post</b>")
    await window.page.get_by_label("Colour", exact=True).fill("green")
    logo = {"name": "logo.png", "mimeType": "image/png", "buffer": new_png()}
    await window.page.get_by_label("Upload").set_input_files(logo)

    await expect(mail.locator("body")).to_contain_text("Harbour <b>Post</b>")
    await expect(mail.locator("img[src*='/newsletters/images/']")).to_have_js_property(
        "naturalWidth", 40
    )
    assert (await world.get("newsletter-settings"))["display_name"] is None

    await window.activate("Save")
    await window.sees("Settings", "This is not in the expected form.")
    await expect(window.page.get_by_label("Colour", exact=True)).to_be_focused()
    await expect(mail.locator("body")).to_contain_text("Harbour <b>Post</b>")
    await window.page.keyboard.press("ControlOrMeta+A")
    await window.page.keyboard.type("1a7f5a\n")
    await window.reads("Saved.")

    saved = await world.get("newsletter-settings")
    assert (saved["display_name"], saved["colour"]) == ("Harbour <b>Post</b>", "#1a7f5a")
    assert saved["logo_url"] == (await listed(world))[0]["public_url"]


async def test_the_colour_picker_starts_at_the_colour_that_mail_has(owner):
    picked = re.search(r'type="color".* value="(#\w+)"', (await owner.get("/settings")).text)[1]

    assert f"background:{picked}" in (await owner.get("/settings/preview")).text


async def test_the_preview_is_sandboxed(owner):
    response = await owner.get("/settings/preview", display_name="<script>")

    assert response.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
    assert "&lt;script&gt;" in response.text


async def test_each_tab_keeps_what_the_others_hold(world, owner):
    await world.call("PUT", "newsletter-settings", {"colour": "#112233", "language": "pt-BR"})
    assert "Portuguese (Brazil)" in await owner.reads("/settings/sender")

    await owner.does("/settings/sender", reply_to=" desk@example.org", language="de", track_opens=1)
    await owner.does("/settings", postal_address="1 Main Street\r\nTown")

    assert await world.get("newsletter-settings") == {
        "display_name": None,
        "colour": "#112233",
        "logo_url": None,
        "postal_address": "1 Main Street\nTown",
        "from_address": None,
        "reply_to": "desk@example.org",
        "language": "de",
        "track_opens": True,
        "track_clicks": False,
    }


async def test_a_viewer_is_offered_nothing_to_change(world):
    viewer = await person_in(world, "viewer")
    await hosted(world)

    for path in ("/settings", "/settings/sender", "/settings/fields", "/settings/pictures"):
        assert not re.search("Save|Add the|Delete|Webhooks|People", await viewer.reads(path))


async def test_a_field_is_added_changed_and_deleted(world, window_in):
    window = await window_in(world)
    await window.open("/settings/fields", "Settings")

    await window.type("Name", "Région")
    await window.page.get_by_label("Kind").select_option("One of a list")
    await window.type("The list", "North\n\nSouth\n")
    await window.press("Add the field", "Settings", "North, South", "{{ fields.region }}")
    await window.activate("Edit Région")
    await window.page.get_by_role("link", name="Delete…").click()
    await window.sees("Delete the field “Région”?", "Every reader's value")
    await window.activate("Delete the field")
    await window.reads("No fields yet")


async def test_a_new_field_never_replaces_another(world, owner):
    await owner.does("/settings/fields", label="Job title", type="number")

    again = await owner.post("/settings/fields", label="JOB-TITLE", type="text")
    blank = await owner.post("/settings/fields", label=" ", type="text")
    await owner.does("/settings/fields/job_title", label="Grade", type="number", choices="unused")

    assert "too like the name of the field “Job title”" in text_of(again)
    assert 'value="JOB-TITLE"' in again.text
    assert "Fill this in." in text_of(blank)
    [field] = (await world.get("newsletter-fields"))["fields"]
    assert (field["key"], field["label"], field["type"]) == ("job_title", "Grade", "number")


async def test_pictures_are_uploaded_and_deleted(world, window_in):
    window = await window_in(world)
    await window.page.goto(f"{world.url}/console/{world.project}/settings/pictures")
    files = window.page.get_by_label("Upload pictures")

    await files.set_input_files({"name": "notes.png", "mimeType": "image/png", "buffer": b"text"})
    await window.reads("notes.png: ", "No pictures yet")
    await files.set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": new_png()})
    await window.sees("Settings", "40 × 30")
    await window.activate("Delete picture 1")
    await window.activate("Delete the picture")

    await window.reads("The picture is deleted.")
    assert await listed(world) == []


async def test_a_picture_in_use_is_kept_and_its_draft_named(world, owner):
    picture = await hosted(world)
    await world.draft(subject="June news", body_html=f'<img src="{picture["public_url"]}">')

    refusal = await owner.post(f"/settings/pictures/{picture['hash']}/delete")

    assert "The newsletter “June news” uses the picture" in text_of(refusal)


async def test_a_webhook_is_added_tried_and_replayed(private_world, window_in):
    world = private_world
    await world.start(**ALLOW_LOOPBACK)
    window, owner = await window_in(world), await person_in(world)
    async with listening(world) as app:
        await window.open("/settings/webhooks", "Settings")
        await window.type("The app's address", f"{app.url}\n")
        await expect(window.page.get_by_label("Secret")).to_have_value(re.compile("^whsec_"))
        path = window.page.url.removeprefix(world.url)

        app.answers(500)
        await window.press("Post a sample", "Webhook", "answered with an error (HTTP 500)")
        await expect(window.page.get_by_label("Secret")).to_have_count(0)

        app.answers(410)
        await world.publish(readers(1))

        async def is_reported():
            return "A webhook is off" in await owner.reads("/attention")

        await eventually(is_reported)
        assert "switch it on first" in text_of(await owner.post(f"{path}/replay"))
        app.answers(204)
        await owner.does(f"{path}/switch", to="on")
        await owner.does(f"{path}/replay")

        async def is_delivered():
            return "The app accepted it (HTTP 204)" in await owner.reads(path)

        await eventually(is_delivered)

    assert "needs at least one choice" in text_of(await owner.post(path, url=app.url))
    assert "whsec_" not in await owner.reads(path)
    assert "not shown again" in await owner.does(f"{path}/secret")
    assert "No webhooks yet" in await owner.does(f"{path}/delete")


def test_every_webhook_state_has_words():
    assert set(webhook_words.EVENTS) == set(FeedEventType)
    assert set(webhook_words.ERRORS) == set(AttemptError)
    assert set(webhook_words.WHY_OFF) == set(DisabledReason)
    assert set(webhook_words.DELIVERY_STATES) == set(WebhookDeliveryState)
