"""Turning schedules into runs. Any number of beats may do so at once."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from crossver.app.reproducers.loading import load_valid
from crossver.app.runs.request import RunOptions, request_run
from crossver.app.schedules import rehearsals
from crossver.app.targets.images import shared_offer
from crossver.domain.errors import InputError, did_you_mean
from crossver.domain.events import Trigger
from crossver.domain.outcomes.cells import NOT_MEASURED, Gap
from crossver.domain.plans import Request
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.schedules import Schedule
from crossver.domain.targets.sources import Source
from crossver.domain.targets.subjects import check_name, declared_in
from crossver.domain.text.quoting import printable, quoted
from crossver.store import database
from crossver.store.database import Database, Transaction
from crossver.store.events import log
from crossver.store.work import scheduled_files
from crossver.store.work.schedules import ScheduleStart, has_open_run, last_slot, record_start, starts

logger = logging.getLogger(__name__)

# While an old beat and a new one disagree on a timing, each keeps resetting it, and would never see a slot pass.
_OVERLAP = timedelta(minutes=1)


@dataclass(frozen=True, slots=True)
class _Files:
    valid: Mapping[Path, Reproducer]
    faults: Sequence[tuple[str, InputError]]


def request_due(
    store: Database, schedules: Sequence[Schedule], sources: Sequence[Source], now: datetime | None = None
) -> list[str]:
    """Requests the runs that are due, and returns their ids. If none is due, it reads no reproducer."""
    with store.read() as tx:
        now = now or database.now(tx)
        known = starts(tx)
        current = {schedule.name: _start_of(schedule, known.get(schedule.name), now) for schedule in schedules}
        due = [(each, options) for each in schedules if (options := _due_run(tx, each, current[each.name].since, now))]
    for name, start in current.items():
        if start != known.get(name):
            with store.write() as tx:
                record_start(tx, name, start)
    return [_request(store, schedule, sources, options) for schedule, options in due]


def next_due(schedule: Schedule, now: datetime) -> datetime:
    """Returns the schedule's next slot, in UTC."""
    return next(schedule.slots_after(now))


def request_of(schedule: Schedule, sources: Sequence[Source] = ()) -> tuple[Request, list[Gap]]:
    """Returns what the schedule would run with its files as they are now, and a gap for each name that fails."""
    return _request_of(schedule, _load(schedule, sources))


def _load(schedule: Schedule, sources: Sequence[Source]) -> _Files:
    subjects = declared_in(sources)
    return _Files(*load_valid(schedule.reproducers, schedule.folder, None, lambda name: check_name(name, subjects)))


def _request_of(schedule: Schedule, files: _Files) -> tuple[Request, list[Gap]]:
    if schedule.rehearsal:
        try:
            return rehearsals.request_of(schedule.rehearsal), []
        except InputError as fault:
            return Request([]), [_gap("the rehearsal", fault)]
    loaded, gaps = files.valid.values(), [_gap(thing, fault) for thing, fault in files.faults]
    tags = {tag for reproducer in loaded for tag in reproducer.tags if tag.isprintable()}
    gaps += [
        _gap(f"tag {quoted(tag)}", f"none of the schedule's reproducers has it{did_you_mean(tag, tags)}")
        for tag in schedule.tags
        if tag not in tags
    ]
    chosen = [reproducer for reproducer in loaded if not schedule.tags or set(schedule.tags) & set(reproducer.tags)]
    chosen = [reproducer for reproducer in chosen if not set(schedule.skip_tags) & set(reproducer.tags)]
    subjects = {reproducer.script.subject for reproducer in chosen}
    gaps += [
        _gap(str(selector), f"none of the schedule's reproducers tests {selector.subject}")
        for selector in schedule.targets
        if chosen and selector.subject not in subjects
    ]
    return Request(chosen, schedule.targets, repeat=schedule.repeat), gaps


def _start_of(schedule: Schedule, known: ScheduleStart | None, now: datetime) -> ScheduleStart:
    if known is None:
        return ScheduleStart(schedule.timing, now)
    return (
        known if known.timing == schedule.timing else ScheduleStart(schedule.timing, max(known.since, now - _OVERLAP))
    )


def _due_run(tx: Transaction, schedule: Schedule, since: datetime, now: datetime) -> RunOptions | None:
    """Only the newest slot is due, however many passed while no beat ran or the last run was still open."""
    slot = schedule.last_slot(max(since, last_slot(tx, schedule.name) or since), now)
    if slot is None or has_open_run(tx, schedule.name):
        return None
    run = schedule.run_id(log.store_id(tx), slot)
    fresh_since = None if schedule.refresh is None else now - schedule.refresh
    return RunOptions(Trigger.SCHEDULE, True, run, schedule.name, slot, schedule.deadline, fresh_since=fresh_since)


def _request(store: Database, schedule: Schedule, sources: Sequence[Source], options: RunOptions) -> str:
    files = _load(schedule, sources)
    request, gaps = _request_of(schedule, files)
    with store.read() as tx:
        paths, left = _compare(scheduled_files.present(tx, schedule.name), files, request)
    gaps += [_gap(id, "its file has left the schedule, which will not report it again") for id in left]
    offer = shared_offer(store, sources)
    try:
        request_run(store, request, offer, replace(options, gaps=tuple(gaps)))
    except InputError as refusal:
        # An empty run fills the slot and is reported. Otherwise the request would silently fail every second.
        gaps.append(_gap(f"schedule {schedule.name}", refusal))
        request_run(store, Request([]), offer, replace(options, gaps=tuple(gaps)))
    # This comes last, so that a crash repeats the report and does not lose it.
    with store.write() as tx:
        scheduled_files.record(tx, schedule.name, paths, left)
    for gap in gaps:
        logger.warning("run %s of schedule %s: %s: %s", options.run, schedule.name, gap.selector, gap.reason)
    return options.run


def _compare(before: Mapping[str, Path], files: _Files, request: Request) -> tuple[dict[str, Path], list[str]]:
    """Returns the schedule's files by their ids, and the ids that have left it.

    A file that is still there has not left: it is either faulty, or was taken out of the schedule in crossver.toml.
    """
    valid, faulty = {each.id: path for path, each in files.valid.items()}, {name for name, _ in files.faults}
    missing = {id: path for id, path in before.items() if id not in valid}
    left = sorted(id for id, path in missing.items() if path in files.valid or not os.path.lexists(path))
    awaited = {id: path for id, path in missing.items() if id not in left and path.name in faulty}
    return awaited | {each.id: valid[each.id] for each in request.reproducers if each.id in valid}, left


def _gap(thing: str, cause: object) -> Gap:
    return Gap(printable(thing), f"{NOT_MEASURED}: {printable(str(cause))}")
