from datetime import UTC, datetime

import pytest

from crossver.domain.errors import InputError
from crossver.domain.text.times import format_readable, parse_time

NOW = datetime(2026, 12, 25, 6, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2026-02", "2026-02-01T00:00:00", "2026-02-28T23:59:59.999999"),
        ("2026-03-01", "2026-03-01T00:00:00", "2026-03-01T23:59:59.999999"),
        ("2026-03-01 12:30", "2026-03-01T12:30:00", "2026-03-01T12:30:59.999999"),
        ("2026-03-01T12:30:04Z", "2026-03-01T12:30:04", "2026-03-01T12:30:04.999999"),
        ("2026-03-01T12:30:04.5+02:00", "2026-03-01T10:30:04.500000", "2026-03-01T10:30:04.500000"),
        *((text, "2026-12-22T06:00:00", "2026-12-22T06:00:00") for text in ("3d", "3 days", " 3 Days ago", "72 hours")),
        ("a week ago", "2026-12-18T06:00:00", "2026-12-18T06:00:00"),
        ("10 months", "2026-02-25T06:00:00", "2026-02-25T06:00:00"),
        ("10m", "2026-12-25T05:50:00", "2026-12-25T05:50:00"),
        ("now", "2026-12-25T06:00:00", "2026-12-25T06:00:00"),
        ("Today", "2026-12-25T00:00:00", "2026-12-25T23:59:59.999999"),
        ("yesterday", "2026-12-24T00:00:00", "2026-12-24T23:59:59.999999"),
        (format_readable(NOW), "2026-12-25T06:00:00", "2026-12-25T06:00:59.999999"),
        ("2026-12-25 7:00:04 +0100", "2026-12-25T06:00:04", "2026-12-25T06:00:04.999999"),
        ("Sat Dec  5 09:12:59 UTC 2026", "2026-12-05T09:12:59", "2026-12-05T09:12:59.999999"),
        ("February 2026", "2026-02-01T00:00:00", "2026-02-28T23:59:59.999999"),
        *(
            (text, "2026-03-14T00:00:00", "2026-03-14T23:59:59.999999")
            for text in ("14/03/2026", "3/14/2026", "14.3.2026", "2026/3/14", "14 Mar 2026", "March 14th, 2026")
        ),
        ("04/04/2026", "2026-04-04T00:00:00", "2026-04-04T23:59:59.999999"),
    ],
)
def test_a_time_stands_for_the_whole_period_that_it_names(text, start, end):
    assert parse_time(text, NOW).isoformat() == f"{start}+00:00"
    assert parse_time(text, NOW, end=True).isoformat() == f"{end}+00:00"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "March",
        "13/13/2026",
        "01/02/26",
        "7M",
        "7",
        "ju 2026",
        "2026-03-01 12:00 CET",
        "9999 years",
        "2026-13",
        "2026-02-30",
        "9999-12-31",
        "999999w",
    ],
)
def test_anything_else_is_refused_with_examples(text):
    with pytest.raises(InputError, match="is not a time; write 2026-03-01"):
        parse_time(text, NOW)


@pytest.mark.parametrize("text", ["03/04/2026", "3.4.2026", "04-03-2026 12:00"])
def test_a_date_whose_day_may_be_its_month_gets_both_readings(text):
    with pytest.raises(InputError, match=r"is ambiguous.*write 2026-03-04 for 4 March or 2026-04-03 for 3 April$"):
        parse_time(text, NOW)


def test_a_month_before_a_long_months_end_is_the_end_of_the_short_one():
    assert parse_time("1 month ago", datetime(2026, 3, 31, tzinfo=UTC)) == datetime(2026, 2, 28, tzinfo=UTC)
