"""Requesting runs, and following them."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from crossver.app.runs.finish import end_if_done
from crossver.app.targets.images import Offer, record_images
from crossver.domain.errors import BusyError, InputError
from crossver.domain.events import ReproducerRegistered, RunRequested, RunState, Trigger
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.observations import Status
from crossver.domain.plans import Plan, PlanEntry, Request
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import selector_among
from crossver.store import blobs
from crossver.store.database import Database, Transaction, allow_long_idle
from crossver.store.events.log import Log, appending
from crossver.store.reads import records
from crossver.store.work import queue

DEADLINE = timedelta(hours=24)


@dataclass(frozen=True, slots=True)
class RunOptions:
    """On whose behalf a run is made, and who measures it."""

    trigger: Trigger = Trigger.COMMAND
    shared: bool = False
    """Whether it is left to workers."""
    run: str = field(default_factory=lambda: secrets.token_hex(8))
    schedule: str | None = None
    slot: datetime | None = None
    deadline: timedelta = DEADLINE
    gaps: tuple[Gap, ...] = ()
    fresh_since: datetime | None = None
    queue_limit: int | None = None
    """It is refused if more cells than this would then wait for workers, those of schedules aside."""


@dataclass(frozen=True, slots=True)
class Progress:
    run: records.Run
    done: int
    total: int
    """Of tickets. It grows when cells are rerun."""


def request_run(store: Database, request: Request, offer: Offer, terms: RunOptions | None = None) -> str:
    """Records the request, queues its cells, and returns the run's id. A run that is there already is left alone."""
    terms = terms or RunOptions()
    terms = terms if request.kept else replace(terms, trigger=Trigger.ONE_OFF)
    chosen = request.chosen(offer.targets, offer.unbuilt)
    definitions = {reproducer.id: blobs.Blob(reproducer) for reproducer in request.reproducers}
    wanted = {target for targets in chosen.values() for target in targets}
    parts = tuple(
        PlanEntry(
            reproducer.id,
            definitions[reproducer.id].digest,
            tuple(request.rows_of(reproducer)),
            tuple(target for target in chosen[reproducer.id] if target.source not in offer.failures),
        )
        for reproducer in request.reproducers
        if chosen[reproducer.id]
    )
    sources = tuple(source for source in offer.sources if any(target.source == source.name for target in wanted))
    plan = Plan(parts, sources, tuple(map(str, request.on)), request.repeat, terms.fresh_since)
    with appending(store) as log:
        if not records.has_run(log.tx, terms.run):
            record_images(log, offer.pairs)
            blobs.put(log.tx, *(definitions[part.reproducer] for part in parts))
            _register(log, parts, request.kept)
            gaps = _gaps(request, offer, wanted, records.known_targets(log.tx))
            _open(log, plan, replace(terms, gaps=(*terms.gaps, *gaps)), pinned=not terms.shared)
    return terms.run


def retry_run(store: Database, run: str, terms: RunOptions) -> str | None:
    """A new run of the cells that erred in this one, with the reproducers as they were. None where none did."""
    with appending(store) as log:
        found = records.own_run(log.tx, run)
        if found.state is RunState.RUNNING:
            raise InputError(f"run {run} has not ended; wait for it, or cancel it first")
        plan = blobs.get(log.tx, found.request.plan, Plan)
        if not (parts := _erred(plan, records.of_run(log.tx, run))):
            return None
        trigger = Trigger.ONE_OFF if found.request.trigger is Trigger.ONE_OFF else terms.trigger
        _open(log, replace(plan, parts=parts), replace(terms, trigger=trigger), pinned=False)
    return terms.run


def _erred(plan: Plan, outcomes: Sequence[records.Record]) -> tuple[PlanEntry, ...]:
    measured = {record.event.cell.key for record in outcomes if record.event.behaviour}
    erred = {record.event.cell.key: record.event.cell for record in outcomes if record.event.status is Status.ERROR}
    rows = defaultdict(list)
    for key in sorted(erred.keys() - measured):
        rows[erred[key].reproducer, erred[key].target].append(erred[key].params)
    definitions = {part.reproducer: part.definition for part in plan.parts}
    return tuple(PlanEntry(id, definitions[id], tuple(rows[id, target]), (target,)) for id, target in sorted(rows))


def _open(log: Log, plan: Plan, terms: RunOptions, *, pinned: bool) -> None:
    allow_long_idle(log.tx)
    if terms.queue_limit is not None:
        _check_room(log.tx, plan.size, terms.queue_limit)
    stored = blobs.Blob(plan)
    if stored.size > blobs.MAX_BLOB_BYTES:
        raise InputError(f"the rows of this run are over {blobs.MAX_BLOB_BYTES >> 20} MiB; split it with --param")
    blobs.put(log.tx, stored)
    used = tuple(dict.fromkeys(part.definition for part in plan.parts))
    deadline = log.now + terms.deadline if terms.shared else None
    facts = terms.gaps, deadline, terms.schedule, terms.slot
    log.append(RunRequested(terms.run, terms.trigger, plan.size, stored.digest, used, *facts))
    rank = queue.rank_of(terms.trigger, log.position) if terms.shared else None
    queue.add(log.tx, terms.run, plan.cells(), first=1, rank=rank, pinned=pinned)
    end_if_done(log, terms.run)


def _check_room(tx: Transaction, cells: int, limit: int) -> None:
    if cells > limit:
        raise InputError(
            f"this run has {cells:,} cells, and the service takes {limit:,} (CROSSVER_QUEUE_LIMIT); split it"
        )
    if (waiting := queue.count_unscheduled(tx)) + cells > limit:
        raise BusyError(f"{waiting:,} cells are queued, and the service takes {limit:,}; try again when some are done")


def _register(log: Log, parts: Collection[PlanEntry], kept: bool) -> None:
    known = records.registrations(log.tx, [part.reproducer for part in parts])
    for part in parts:
        before = known.get(part.reproducer)
        now = ReproducerRegistered(part.reproducer, part.definition, kept or bool(before and before.kept))
        if now != before:
            log.append(now)


def _gaps(request: Request, offer: Offer, wanted: Collection[Target], known: Collection[Target]) -> Iterator[Gap]:
    for selector in request.selectors:
        named = selector.select(offer.targets, unbuilt=offer.unbuilt)
        if not named:
            yield Gap(str(selector), neighbours=tuple(selector.neighbours(known)))
        elif not selector.select(wanted, unbuilt=offer.unbuilt):
            yield Gap(str(selector), 'not measured: the header\'s "targets" leaves it out')
    for target in sorted(wanted):
        if target.source in offer.failures:
            yield Gap(selector_among(target, offer.targets), f"not measured: {offer.failures[target.source]}")


def newest_runs(
    store: Database, limit: int, as_of: datetime | None = None, before: datetime | None = None
) -> list[Progress]:
    with store.read() as tx:
        return [progress_in(tx, run, as_of) for run in records.newest_runs(tx, limit, as_of, before)]


def progress_in(tx: Transaction, run: records.Run, as_of: datetime | None = None) -> Progress:
    done, total = _counts(tx, run.id)
    if as_of and not (run.ended_at and run.ended_at <= as_of):
        run = replace(run, state=RunState.RUNNING, ended_at=None, errors=None)
        done = records.count_of_run(tx, run.id, as_of)
    return Progress(run, done, total)


def progress_of(store: Database, run: str) -> tuple[int, int]:
    """How many of its tickets are done, and how many there are."""
    with store.read() as tx:
        return _counts(tx, run)


def _counts(tx: Transaction, run: str) -> tuple[int, int]:
    done = records.count_of_run(tx, run)
    return done, done + queue.left(tx, run)


def is_open(store: Database, run: str) -> bool:
    with store.read() as tx:
        return queue.any_left(tx, run)
