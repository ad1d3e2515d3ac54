# SPDX-License-Identifier: MIT
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsletter_service.importing.rules.times import AmbiguousDate, Times

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def read(text, zone="UTC", order=None):
    return Times(zone, order, NOW).read(text)


@pytest.mark.parametrize(
    "text",
    [
        "2024-05-16 19:08:00",
        "2024-05-16T21:08:00.000+02:00",
        "2024-05-16 19:08:00 UTC",
        "2024-05-16 14:08:00 -0500 CDT",
        "2024/5/16 19:08",
        "5/16/2024 7:08 PM",
        "5/16/24 19:08",
        "16/05/2024 19:08",
        "16.05.2024, 19.08",
        "16-May-24 19:08",
        "May 16th, 2024 at 7:08\u202fp.m.",
        "Thu, 16 May 2024 19:08:00 GMT",
        "20240516T190800Z",
        "45428.7972222",
        "1715886480",
        "1715886480000",
    ],
)
def test_one_moment_is_read_however_it_is_written(text):
    assert read(text) == datetime(2024, 5, 16, 19, 8, tzinfo=UTC)


@pytest.mark.parametrize("text", ["05/06/2024", "5.6.2024 07:08", "05-06-24", "24/05/06"])
def test_the_order_of_day_and_month_is_never_guessed(text):
    with pytest.raises(AmbiguousDate):
        read(text)


def test_the_caller_settles_the_order_and_the_zone():
    assert read("05/06/2024 12:00 am", order="mdy") == datetime(2024, 5, 6, tzinfo=UTC)
    assert read("05/06/2024 02:00", "Europe/Berlin", "dmy") == datetime(2024, 6, 5, tzinfo=UTC)
    assert read("2024-06-05T00:00Z", "Europe/Berlin") == datetime(2024, 6, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["yes", "2024", "2024-02-30", "2999-01-01", "0001-01-01", "2024-05-16 19:08 CST"]
)
def test_what_is_no_plausible_time_is_refused(text):
    with pytest.raises(ValueError):
        read(text)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"-/.: T+", "0001", "9999", "2024", "05", "31", "may", "pm"])))
def test_any_text_is_a_past_time_or_refused(pieces):
    with suppress(ValueError, AmbiguousDate):
        assert 1971 <= read("".join(pieces), "Asia/Tokyo").year <= NOW.year
