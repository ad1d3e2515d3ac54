# SPDX-License-Identifier: MIT
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from newsletter_api.errors import InvalidRequest
from newsletter_service.core.mail import Brand
from newsletter_service.core.template import Field, Slot, clean_name
from newsletter_service.render.markers import mark
from support.rendering import READER, UNSUBSCRIBE_URL, render


def test_only_html_is_escaped():
    reader = replace(READER, first_name="L'Été & <Co>")
    tagged = "🎉 For {{first_name}}"
    mail = render(f"<p>{tagged}</p>", subject=tagged, preheader=tagged, reader=reader)
    assert mail.subject == mail.body_text == "🎉 For L'Été & <Co>"
    assert mail.html.count("🎉 For L&#x27;Été &amp; &lt;Co&gt;") == 3


@pytest.mark.parametrize(
    ("tag", "filled"),
    [
        ("{{ last_name }}", ""),
        ('{{ last_name | "dear reader" }}', "dear reader"),
        ("{{last_name|'you & yours'}}", "you & yours"),
        ("{{ last_name | “l'ami” }}", "l'ami"),
        ('{{ last_name | default: "there" }}', "there"),
        ('{{ last_name | default("there") }}', "there"),
        ("{{ last_name | there }}", "there"),
        ('{{ first_name | "there" }}', "R&D Desk"),
        ("{{ EMAIL }}", READER.email),
        ("&#123;&#x7b;&nbsp;last_name | &quot;&lt;b&gt;&quot;&rbrace;&rbrace;", "<b>"),
    ],
)
def test_a_tag_is_filled_however_it_is_written(tag, filled):
    mail = render(f"<p>[{tag}]</p>")
    assert mail.body.text == mail.body_text == f"[{filled}]"
    assert mail.warnings == {}


@pytest.mark.parametrize("code", ["${{ matrix.os }}", "{{ 7 * 7 }}", "{{}} {0} %s"])
def test_other_braces_stay_as_typed_without_a_warning(code):
    mail = render(f"<p>{code}</p>", subject=code)
    assert (mail.subject, mail.body.text, mail.warnings) == (code, code, {})


@pytest.mark.parametrize(
    "typo",
    ["{{ frist_name }}", "{{ First Name }}", "*|COMPANY|*", "{first_name}", "{{ email | upper }}"],
)
def test_a_likely_typo_stays_as_typed_and_is_reported(typo):
    in_body, in_subject = render(f"<p>{typo}</p>"), render("x", subject=typo)
    assert in_body.body.text == in_subject.subject == typo
    assert typo in in_body.warnings["unknown_merge_tag"]
    assert in_subject.warnings == in_body.warnings


def test_a_tag_split_by_formatting_is_reported():
    assert "unknown_merge_tag" in render("<p>{{ <b>first_name</b> }}</p>").warnings


def test_no_text_can_forge_a_slot():
    forged = mark(Slot(Field.CONFIRM_TOKEN))
    references = "".join(f"&#{ord(character)};" for character in forged)
    text = f"{forged} {references} {{{{ confirm_token }}}}"
    link = f"https://example.org/{forged}{references}%7B%7Blast_name|%01a%02%7D%7D"
    mail = render(f'<a href="{link}" title="{text}">{text}</a>', text, text, brand=Brand(text))
    assert READER.confirm_token not in mail.subject + mail.html + mail.text + mail.targets[0]


def test_an_unsubscribe_url_in_text_is_a_link_and_never_the_tail_of_another_address():
    tail = "https://example.org/?u={{ unsubscribe_url }}"
    mail = render(f"<p>{tail}</p><p>({{{{ unsubscribe_url }}}})</p>", preheader=tail)
    assert mail.body.hrefs == [UNSUBSCRIBE_URL] * 2
    assert mail.body_text == f"https://example.org/?u= {UNSUBSCRIBE_URL}\n\n({UNSUBSCRIBE_URL})"
    assert f"?u={UNSUBSCRIBE_URL}" not in mail.html


def test_a_subject_that_could_be_empty_is_refused():
    with pytest.raises(InvalidRequest, match="subject: would be empty"):
        render("x", subject="{{ first_name }} {{ last_name }}")


def test_an_overlong_fallback_is_refused():
    with pytest.raises(InvalidRequest, match="preheader: has a fallback longer than 64"):
        render("x", preheader='{{ first_name | "' + "x" * 65 + '" }}')


@given(st.text(alphabet="<>\"'&{}/ =a語", min_size=1).map(clean_name))
def test_any_name_stays_text(name):
    body = '<p title="{{ first_name }}">[{{ first_name }}]</p>'
    mail = render(body, reader=replace(READER, first_name=name))
    assert mail.body.text == f"[{name}]"
    assert [attributes["title"] for _, attributes in mail.body.elements] == [name]
