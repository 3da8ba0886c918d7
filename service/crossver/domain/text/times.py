"""Parses and formats times and durations. A time without a zone is in UTC, like every time that crossver prints."""

import re
from calendar import month_name, monthrange
from datetime import UTC, date, datetime, timedelta

from crossver.domain.errors import InputError
from crossver.domain.text.quoting import quoted

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_INSTANT = timedelta(microseconds=1)
_EPOCH = datetime.fromtimestamp(0, UTC)
"""Earlier times are raised to this one, because a query that looks back from the year 1 would overflow."""
_AGO = re.compile(r"([0-9]{1,6}|an?(?= )) ?([mhdw]|(?:second|min|minute|hr|hour|day|week|month|year)s?)(?: ago)?")
_WEEKDAY = re.compile(r"^(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? ")
_AS_DATE_PRINTS = re.compile(r"^([a-z]{3} [0-9]{1,2}) ([0-9:]{8} \S+) ([0-9]{4})$")
_WITH_MONTH_NAME = re.compile(
    r"(?:(?P<before>[0-9]{1,2})(?:st|nd|rd|th)? )?(?P<month>[a-z]{3,9})\.? "
    r"(?:(?P<after>[0-9]{1,2})(?:st|nd|rd|th)?,? )?(?P<year>[0-9]{4})"
)
_DAY_AND_TIME = re.compile(
    r"(?P<day>[0-9]{4}-[0-9]{2}-[0-9]{2})"
    r"(?:(?:t|,? )(?P<minute>[0-9]{1,2}:[0-9]{2})(?P<second>:[0-9]{2}(?P<fraction>\.[0-9]+)?)?"
    r"(?: ?(?P<offset>[+-][0-9:]+))?)?(?(offset)|(?: ?(?:z|utc|gmt))?)"
)


def format_time(when: datetime) -> str:
    return f"{when.replace(tzinfo=None, microsecond=0).isoformat()}Z"


def format_readable(when: datetime) -> str:
    return f"{when:%Y-%m-%d %H:%M} UTC"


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
        # A capital M may mean months, so it is not lowered to the m of minutes.
        typed = " ".join(word if re.fullmatch("[0-9]*M", word) else word.lower() for word in text.split())
        start, following = _relative_period(typed, now) or _period(_with_iso_date(typed))
        return max(_EPOCH, (following - _INSTANT if end else start).astimezone(UTC))
    except (ValueError, OverflowError):
        examples = "2026-03-01, 2026-03-01 12:00 UTC, 2026-03-01T12:00+01:00, 2026-03, yesterday or 7 days"
        raise InputError(f"{quoted(text)} is not a time; write {examples}") from None


def _relative_period(text: str, now: datetime) -> tuple[datetime, datetime] | None:
    if text in ("today", "yesterday"):
        return _period(str(now.astimezone(UTC).date() - timedelta(days=text == "yesterday")))
    if not (ago := _AGO.fullmatch("0m" if text == "now" else text)):
        return None
    count, unit = int(ago[1]) if ago[1].isdigit() else 1, ago[2]
    if unit.startswith(("mo", "y")):
        year, month = divmod(now.year * 12 + now.month - 1 - count * (12 if unit[0] == "y" else 1), 12)
        then = now.replace(year, month + 1, min(now.day, monthrange(year, month + 1)[1]))
    else:
        then = now - timedelta(**{_UNITS[unit[0]]: count})
    return then, then + _INSTANT


def _with_iso_date(text: str) -> str:
    """Rewrites the date that the text starts with as 2026-03-01, or as 2026-03 if it has no day."""
    text = _AS_DATE_PRINTS.sub(r"\1 \3 \2", _WEEKDAY.sub("", text))
    if found := re.match(r"([0-9]{1,2})[/.-]([0-9]{1,2})[/.-]([0-9]{4})\b", text):
        first, second, year = map(int, found.groups())
        days = sorted({date(year, month, day) for month, day in ((first, second), (second, first)) if month <= 12})
        if len(days) > 1:
            readings = " or ".join(f"{day} for {day.day} {day:%B}" for day in days)
            raise InputError(f"{quoted(text)} is ambiguous, as the day or the month may come first; write {readings}")
        return f"{min(days)}{text[found.end() :]}"
    if found := re.match(r"([0-9]{4})[/.-]([0-9]{1,2})[/.-]([0-9]{1,2})(?![0-9])", text):
        return f"{date(*map(int, found.groups()))}{text[found.end() :]}"
    if (found := _WITH_MONTH_NAME.match(text)) and not (found["before"] and found["after"]):
        [month] = (number for number, name in enumerate(month_name) if name.lower().startswith(found["month"]))
        day = found["before"] or found["after"]
        return f"{found['year']}-{month:02}{f'-{day:0>2}' if day else ''}{text[found.end() :]}"
    return text


def _period(text: str) -> tuple[datetime, datetime]:
    if month := re.fullmatch(r"([0-9]{4})-([0-9]{2})", text):
        first = datetime(int(month[1]), int(month[2]), 1, tzinfo=UTC)
        return first, (first + timedelta(days=31)).replace(day=1)
    if not (form := _DAY_AND_TIME.fullmatch(text)):
        raise ValueError(text)
    clock = f"{form['minute'] or '00:00':0>5}{form['second'] or ''}{form['offset'] or 'Z'}"
    start = datetime.fromisoformat(f"{form['day']}T{clock}")
    seconds = 1 if form["second"] else 60 if form["minute"] else 86400
    return start, start + (_INSTANT if form["fraction"] else timedelta(seconds=seconds))
