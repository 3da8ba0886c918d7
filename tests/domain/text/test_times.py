from datetime import UTC, datetime

import pytest

from crossver.domain.errors import InputError
from crossver.domain.text.times import parse_time

NOW = datetime(2026, 12, 25, 6, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2026-02", "2026-02-01T00:00:00", "2026-02-28T23:59:59.999999"),
        ("2026-03-01", "2026-03-01T00:00:00", "2026-03-01T23:59:59.999999"),
        ("2026-03-01 12:30", "2026-03-01T12:30:00", "2026-03-01T12:30:59.999999"),
        ("2026-03-01T12:30:04Z", "2026-03-01T12:30:04", "2026-03-01T12:30:04.999999"),
        ("2026-03-01T12:30:04.5+02:00", "2026-03-01T10:30:04.500000", "2026-03-01T10:30:04.500000"),
        ("3d", "2026-12-22T06:00:00", "2026-12-22T06:00:00"),
    ],
)
def test_a_time_stands_for_the_whole_period_that_it_names(text, start, end):
    assert parse_time(text, NOW).isoformat() == f"{start}+00:00"
    assert parse_time(text, NOW, end=True).isoformat() == f"{end}+00:00"


@pytest.mark.parametrize("text", ["", "March", "01/02/2026", "2026-13", "2026-02-30", "9999-12-31", "999999w"])
def test_anything_else_is_refused_with_examples(text):
    with pytest.raises(InputError, match="is not a time; write 2026-03-01"):
        parse_time(text, NOW)
