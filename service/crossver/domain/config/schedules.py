"""Reads the `[[schedule]]` entries of crossver.toml."""

import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError

from crossver.domain.errors import InputError, did_you_mean
from crossver.domain.plans import MAX_CELL_REPEATS
from crossver.domain.rehearsals.model import check_versions
from crossver.domain.schedules import DEFAULT_DEADLINE, Schedule, ScheduledRehearsal
from crossver.domain.targets.selectors import Selector, parse_selector
from crossver.domain.targets.subjects import check_name
from crossver.domain.text.quoting import quoted
from crossver.domain.text.times import parse_duration
from crossver.domain.toml.values import Value

_NOT_WITH_A_REHEARSAL = ("reproducers", "tags", "skip_tags", "targets", "repeat")
_KEYS = ("name", "cron", "timezone", *_NOT_WITH_A_REHEARSAL, "deadline", "refresh", "rehearse")
_SHORTHANDS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_CRON_FORM = 'write minute, hour, day of month, month and day of week, as in "0 2 * * *"'
_LONGEST_DEADLINE = timedelta(days=30)
_OLDEST_IMAGE = timedelta(days=3650)


def read_schedules(document: Value, folder: Path, subjects: Collection[str] = ()) -> tuple[Schedule, ...]:
    """Returns the schedules, or a nightly one if there are none. `subjects` are those that the sources declare."""
    if not document["schedule"]:
        return (Schedule("nightly", "0 2 * * *", folder=folder),)
    schedules: dict[str, Schedule] = {}
    for entry in document["schedule"].entries():
        schedule = _schedule(entry, folder, subjects)
        if schedules.setdefault(schedule.name, schedule) is not schedule:
            entry["name"].refuse(f'two schedules are called "{schedule.name}"; rename one')
    return tuple(schedules.values())


def _schedule(entry: Value, folder: Path, subjects: Collection[str]) -> Schedule:
    entry.allow(_KEYS)
    return Schedule(
        name=_name(entry["name"]),
        cron=_cron(entry["cron"]),
        timezone=_timezone(entry["timezone"]),
        reproducers=tuple(item.line() for item in _nonempty_list(entry["reproducers"], "the catalogue"))
        or (() if entry["rehearse"] else ("catalogue",)),
        folder=folder,
        tags=tuple(item.line() for item in _nonempty_list(entry["tags"], "any")),
        skip_tags=tuple(item.line() for item in entry["skip_tags"].distinct()),
        targets=tuple(_selector(item, subjects) for item in _nonempty_list(entry["targets"], "all")),
        repeat=entry["repeat"].integer(1, MAX_CELL_REPEATS, 1),
        deadline=_deadline(entry["deadline"]),
        refresh=_refresh(entry["refresh"]),
        rehearsal=_rehearsal(entry, folder) if entry["rehearse"] else None,
    )


def _rehearsal(entry: Value, folder: Path) -> ScheduledRehearsal:
    table = entry["rehearse"]
    table.allow(("site", "from", "to", "jobs", "vm"))
    for key in filter(entry.__getitem__, _NOT_WITH_A_REHEARSAL):
        entry[key].refuse(f'"{key}" cannot go with "rehearse"; give it a schedule of its own')
    for key in ("site", "from", "to"):
        if not table[key].line().strip():
            example = '{ site = "/etc/slurm", from = "slurm@24.11", to = "slurm@latest" }'
            table.refuse(f'"rehearse" has no "{key}"; write it like {example}')
    old, new = _selector(table["from"], ()), _selector(table["to"], ())
    try:
        check_versions(old, new)
    except InputError as error:
        table.refuse(str(error))
    jobs = tuple(folder / item.line() for item in _nonempty_list(table["jobs"], "none"))
    return ScheduledRehearsal(folder / table["site"].line(), old, new, jobs, table["vm"].boolean())


def _name(value: Value) -> str:
    if not value:
        value.refuse('this schedule has no "name"; add one, such as name = "nightly"')
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", value.string()):
        value.refuse(f"{quoted(value.string())} cannot name a schedule; use up to 64 letters, digits, dots and dashes")
    return value.string()


def _cron(value: Value) -> str:
    if not value:
        value.refuse('this schedule has no "cron"; add one, such as cron = "0 2 * * *" for 02:00 each night')
    text = " ".join(value.string().split())
    if text.startswith("@") and text not in _SHORTHANDS:
        value.refuse(f"unknown shorthand {quoted(text)}; use one of {', '.join(_SHORTHANDS)}, or {_CRON_FORM}")
    text = _SHORTHANDS.get(text, text)
    # Tools disagree on which end a sixth field, the seconds, belongs to.
    if len(text.split()) != 5:
        value.refuse(f"the cron expression {quoted(text)} does not have five fields; {_CRON_FORM}")
    try:
        first = next(CronSim(text, datetime(2000, 1, 1, tzinfo=UTC)), None)
    except CronSimError as error:
        value.refuse(f"the cron expression {quoted(text)} has a {str(error).lower()}; {_CRON_FORM}")
    except (ValueError, TypeError, AssertionError):
        # cronsim raises these on some steps and numbers, such as "1#2/2".
        value.refuse(f"the cron expression {quoted(text)} cannot be read; {_CRON_FORM}")
    if first is None:
        value.refuse(f"the cron expression {quoted(text)} names a day that never comes; check its days and months")
    return text


def _timezone(value: Value) -> str:
    if not value:
        return "UTC"
    name, known = value.string(), _zones()
    if name not in known:
        alike = (zone for zone in sorted(known) if name.lower() in (zone.lower(), zone.lower().rpartition("/")[2]))
        hint = did_you_mean(next(alike, name[:100]), known) or '; write one like "Europe/Berlin" or "UTC"'
        value.refuse(f"unknown time zone {quoted(name)}{hint}")
    return name


@cache
def _zones() -> set[str]:
    # "localtime" would differ between the machines that run a beat.
    return available_timezones() - {"localtime"}


def _nonempty_list(value: Value, default: str) -> list[Value]:
    if value and not value.items():
        value.refuse(f'an empty "{value.key}" names nothing; list some, or remove the key to mean {default}')
    for item in value.distinct():
        if not item.string().strip():
            item.refuse(f'"{value.key}" holds an empty string; remove it')
    return value.items()


def _selector(item: Value, subjects: Collection[str]) -> Selector:
    text = item.string()
    try:
        selector = parse_selector(text)
        check_name(selector.name, subjects)
    except InputError as error:
        item.refuse(str(error))
    return selector


def _deadline(value: Value) -> timedelta:
    if not value:
        return DEFAULT_DEADLINE
    if (length := parse_duration(value.raw) if isinstance(value.raw, str) else None) is None:
        value.refuse('"deadline" is not a length of time; write one like "90m", "12h" or "2d"')
    if not timedelta() < length <= _LONGEST_DEADLINE:
        value.refuse(f'"deadline" is out of range; write one from "1s" to "{_LONGEST_DEADLINE.days}d"')
    return length


def _refresh(value: Value) -> timedelta | None:
    if not value or isinstance(value.raw, bool):
        return timedelta() if value.raw else None
    if (age := parse_duration(value.raw) if isinstance(value.raw, str) else None) is None or age > _OLDEST_IMAGE:
        value.refuse('"refresh" is not valid; write true, or the age at which an image is rebuilt, as in "7d"')
    return age
