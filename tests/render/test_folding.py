# SPDX-License-Identifier: MIT
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from newsletter_service.core.mail import Brand, Sender
from newsletter_service.core.template import MAX_NAME_LENGTH, fill
from support.rendering import LINKS, READER, Copy, render

LONGEST_ADDRESS = "'" * 64 + "@" + "a" * 189
LONGEST_READERS = [
    replace(READER, email=LONGEST_ADDRESS, first_name=name, last_name=name)
    for name in ("'" * MAX_NAME_LENGTH, "🎉" * MAX_NAME_LENGTH, "")
]
TAGS = ["{{first_name}}", "{{email}}", "{{last_name|" + "🎉" * MAX_NAME_LENGTH + "}}"]


def runs(*units):
    run = st.builds(str.__mul__, st.sampled_from(units), st.integers(1, 700))
    return st.lists(run, max_size=6).map("".join)


PROSE = runs("a", "語", "🎉", "word ", "&", "<", '"', "\xa0", "\n")
TAGGED = st.lists(runs("a", "語", "&amp;", "a ") | st.sampled_from(TAGS), max_size=5).map("".join)


def assert_lines_fit(mail):
    for reader in LONGEST_READERS:
        assert Copy(mail.rendered, reader).longest_line < 998


@settings(max_examples=60)
@given(PROSE, st.sampled_from(["p", "pre"]))
def test_folding_changes_no_character_of_the_text(text, tag):
    mail = render(f"<{tag}>x{escape(text)}</{tag}>")
    assert mail.body.text == f"x{text}"
    assert "".join(mail.body_text.split()) == "".join(f"x{text}".split())
    assert mail.longest_line < 998


@settings(max_examples=60)
@given(TAGGED, TAGGED, TAGGED)
def test_lines_fit_with_every_slot_at_its_longest(text, url, title):
    link = f'<a href="https://example.org/{url}" title="{title}">x{text}</a>'
    assert_lines_fit(render(f"<ul><li>{link}</li></ul>", "x" + title, text, click_url=None))


def test_long_settings_and_styles_fit():
    style = ";".join(f"margin-{side}:{'0 ' * 99}" for side in ("top", "left", "right", "bottom"))
    brand = Brand("&" * 900, None, "https://example.org/" + "a" * 2000, "語" * 900)
    sender = Sender("語" * 900, "a@example.org", LONGEST_ADDRESS)
    body = f'<p style="{style};font-family:{"語" * 200}">x</p>'
    assert_lines_fit(render(body, "&" * 200, brand=brand, sender=sender))


@pytest.mark.parametrize("path", ["a" * 2000, "?f={{ first_name }}&l={{ last_name }}"])
def test_a_url_that_may_not_fit_a_line_still_works_in_the_text_part(path):
    body = f'<a href="https://example.org/{path}">x</a>'
    tracked, untracked = render(body), render(body, click_url=None)
    assert tracked.body_text == f"x ({fill(LINKS.click(0), READER)})"
    assert "".join(untracked.body_text.split()) == f"x(<{tracked.targets[0]}>)"
