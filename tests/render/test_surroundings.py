# SPDX-License-Identifier: MIT
"""The date line, placeholders, and what a long mail puts first."""

from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

import pytest
from msgspec.structs import replace

from newsletter_service.core.mail import Brand
from newsletter_service.core.template import fill
from newsletter_service.render.newsletter import CommitteeReaders
from newsletter_service.render.placeholders import LFX_TIME_ZONE, written_date
from support.rendering import FRAME, READER, UNSUBSCRIBE_URL, render

DATE, ONLINE = "October 13, 2026", "https://app.example.org/newsletters/example/1"
DATED = {"date": DATE, "online_url": ONLINE}


def test_the_date_is_that_of_the_time_zone():
    assert written_date(datetime(2026, 10, 4, 3, tzinfo=UTC), LFX_TIME_ZONE) == "October 3, 2026"


def test_committee_mail_starts_with_the_date_and_untracked_links_to_its_page():
    mail = render("x", 'Q&A for {{ first_name | "you" }} {{ email }}', **DATED)

    assert mail.text.startswith(f"{DATE}\nRead online: {ONLINE}\n\n")
    assert mail.html.index(DATE) < mail.html.index("<h1")
    online, *shares = mail.document.hrefs[:5]
    assert (online, mail.targets) == (ONLINE, [])
    assert [parse_qs(urlsplit(url).query) for url in shares] == [
        {"url": [ONLINE], "text": ["Q&A for you"]},
        {"url": [ONLINE]},
        {"url": [ONLINE], "title": ["Q&A for you"]},
        {"body": [ONLINE], "subject": ["Q&A for you"]},
    ]


@pytest.mark.parametrize("via_committee", [True, False])
def test_in_a_mixed_send_only_committee_members_get_the_links(via_committee):
    reader = replace(READER, via_committee=via_committee)
    mail = render("x", "語" * 200, reader=reader, committee_readers=CommitteeReaders.SOME, **DATED)
    assert (ONLINE in mail.document.hrefs) is (ONLINE in mail.text) is via_committee
    assert ("reddit" in mail.html) is via_committee
    assert mail.longest_line <= 998


@pytest.mark.parametrize(
    "frame", [{"self_serve_url": None}, {"committee_readers": CommitteeReaders.NONE}]
)
def test_other_mail_has_no_date_line(frame):
    mail = render("x", **DATED, **frame)
    assert DATE not in mail.html + mail.text
    assert ONLINE not in mail.html + mail.text


def test_placeholders_of_imported_html_are_filled():
    body = """<p>%%SENDER_NAME%% for %%PROJECT_NAME%%, %%SEND_DATE%%.
        <a href="%%UNSUBSCRIBE_URL%%">Leave</a> <a href="%%MANAGE_SUBSCRIPTIONS_URL%%">Mine</a>
        <a href="%%VIEW_ONLINE_URL%%">Online</a></p>"""
    mail = render(body, date=DATE, brand=Brand("<R&D> {{ email }}"))
    assert f"Project Author for <R&D> {{{{ email }}}}, {DATE}." in mail.body.text
    assert mail.body.hrefs == [UNSUBSCRIBE_URL, "https://app.example.org/newsletters/my"]
    assert "%%" not in mail.html + mail.text


def test_a_mail_that_gmail_clips_has_its_unsubscribe_link_and_pixel_before_the_cut():
    mail = render("<p>Some words.</p>" * 3000)
    shown = mail.html[:10_000]
    assert "gmail_clipping" in mail.warnings
    assert UNSUBSCRIBE_URL in shown
    assert shown.count(pixel := fill(FRAME.pixel_url, READER)) == mail.html.count(pixel) == 1


@pytest.mark.parametrize("hiding", ["hidden", 'style="visibility:hidden"'])
def test_what_the_author_hid_stays_hidden(hiding):
    mail = render(f"<p>Shown</p><div {hiding}>Note to self</div>")
    assert mail.body.all("div")[0]["style"] in ("display:none", "visibility:hidden")
    assert "Note" not in mail.text
