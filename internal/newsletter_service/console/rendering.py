# SPDX-License-Identifier: MIT
"""The console's templates, and what every one of them can use."""

import itertools
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from newsletter_service.console import assets, navigation
from newsletter_service.console.rules import (
    charts,
    filters,
    mail_words,
    numbers,
    problems,
    reader_words,
    times,
)

templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    extensions=["jinja2.ext.do"],
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    cache_size=-1,
)
_COMPONENTS = {"ui": "components/ui.html", "form": "components/form.html"}
# Unique across a page and the fragments that are later put into it.
_element_ids = itertools.count()


def render(template: str, shared: dict[str, object], values: Mapping[str, object]) -> str:
    """The components are bound to this visit, so that a template need not import them."""
    for name, components in _COMPONENTS.items():
        shared[name] = templates.get_template(components).make_module(shared)
    return templates.get_template(template).render(shared | dict(values))


@pass_context
def _day(context: Context, value: date | None) -> Markup | str:
    return _time(value, times.day(value, context["visit"].zone)) if value else numbers.UNKNOWN


@pass_context
def _moment(context: Context, value: datetime | None) -> Markup | str:
    return _time(value, times.moment(value, context["visit"].zone)) if value else numbers.UNKNOWN


def _time(value: date, text: str) -> Markup:
    return Markup('<time datetime="{}">{}</time>').format(value.isoformat(), text)


templates.filters |= {
    "number": numbers.number,
    "percent": numbers.percent,
    "counted": numbers.counted,
    "day": _day,
    "moment": _moment,
    "sentence": problems.sentence,
    "in_words": problems.in_words,
}
templates.globals |= {
    "assets": assets,
    "navigation": navigation,
    "filter_as_text": filters.as_text,
    "filter_problems": filters.problems_by_rule,
    "reader_words": reader_words,
    "mail_words": mail_words,
    "chart_of": charts.chart_of,
    "new_id": lambda: f"e{next(_element_ids):x}",
}
