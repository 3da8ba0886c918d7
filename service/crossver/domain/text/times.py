"""Parses and formats times and durations. A time without a zone is in UTC, like every time that crossver prints."""

import re
from datetime import UTC, datetime, timedelta

from crossver.domain.errors import InputError
from crossver.domain.text.quoting import quoted

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_INSTANT = timedelta(microseconds=1)
_EPOCH = datetime.fromtimestamp(0, UTC)
"""Earlier times are raised to this one, because a query that looks back from the year 1 would overflow."""


def format_time(when: datetime) -> str:
    return f"{when.replace(tzinfo=None, microsecond=0).isoformat()}Z"


def format_iso(when: datetime) -> str:
    """Formats a time to the microsecond, so that `parse_time` returns exactly the same time."""
    return f"{when.replace(tzinfo=None).isoformat(timespec='microseconds')}Z"


def parse_duration(text: str) -> timedelta | None:
    """Parses a duration such as 90s, 12h or 2d. It returns None for any other text."""
    found = re.fullmatch(r"([0-9]{1,7}) ?([smhdw])|0", text)
    return timedelta(**({_UNITS[found[2]]: int(found[1])} if found[1] else {})) if found else None


def parse_time(text: str, now: datetime, *, end: bool = False) -> datetime:
    """A month, a day, a minute or a second stands for its start, or with `end` for its last instant."""
    try:
        start, following = _period(text.strip(), now)
        return max(_EPOCH, (following - _INSTANT if end else start).astimezone(UTC))
    except (ValueError, OverflowError):
        raise InputError(f"{quoted(text)} is not a time; write 2026-03-01, 2026-03-01T12:00Z, 2026-03 or 30d") from None


def _period(text: str, now: datetime) -> tuple[datetime, datetime]:
    if ago := re.fullmatch(r"([0-9]{1,6}) ?([mhdw])", text):
        then = now - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        return then, then + _INSTANT
    if month := re.fullmatch(r"([0-9]{4})-([0-9]{2})", text):
        first = datetime(int(month[1]), int(month[2]), 1, tzinfo=UTC)
        return first, (first + timedelta(days=31)).replace(day=1)
    form = re.fullmatch(
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?(Z|[+-][0-9:]+)?)?", text
    )
    if not form:
        raise ValueError(text)
    start = datetime.fromisoformat(text)
    start = start.replace(tzinfo=start.tzinfo or UTC)
    length = _INSTANT if form[3] else timedelta(seconds=1 if form[2] else 60 if form[1] else 86400)
    return start, start + length
