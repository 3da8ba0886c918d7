"""Requesting runs, and following them."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from crossver.app.runs.abandoned import COMMAND_DIED, is_abandoned, needs_its_command
from crossver.app.runs.finish import end_early, end_if_done
from crossver.app.targets.advice import advised
from crossver.app.targets.images import Offer, record_images
from crossver.domain.errors import BusyError, InputError
from crossver.domain.events import ReproducerRegistered, RunRequested, RunState, Trigger
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.observations import Status
from crossver.domain.plans import Plan, PlanEntry, Request
from crossver.domain.rehearsals.model import Rehearsal
from crossver.domain.reproducers.model import Params, Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import selector_among
from crossver.store import blobs
from crossver.store.database import Database, Transaction, allow_long_idle
from crossver.store.events.log import Log, appending
from crossver.store.reads import keepings, records
from crossver.store.work import heartbeats, queue

DEADLINE = timedelta(hours=24)


@dataclass(frozen=True, slots=True)
class RunOptions:
    """Says what started a run, and who measures it."""

    trigger: Trigger = Trigger.COMMAND
    shared: bool = False
    """A shared run is left to workers. Any other is measured by the command that requested it."""
    run: str = field(default_factory=lambda: secrets.token_hex(8))
    schedule: str | None = None
    slot: datetime | None = None
    deadline: timedelta = DEADLINE
    gaps: tuple[Gap, ...] = ()
    fresh_since: datetime | None = None
    queue_limit: int | None = None
    """The run is refused if more cells than this would then be queued, not counting those of schedules."""


@dataclass(frozen=True, slots=True)
class Asked:
    """What a run was asked to measure. Only its first reproducer is named, since it may have hundreds."""

    reproducer: str | None
    title: str | None
    reproducers: int
    on: Sequence[str]
    rehearsal: Rehearsal | None = None

    def __str__(self) -> str:
        if self.rehearsal:
            return str(self.rehearsal)
        if self.reproducers > 1:
            return f"{self.reproducers:,} reproducers, such as {self.reproducer}"
        return self.title or "nothing that could be measured"


@dataclass(frozen=True, slots=True)
class Progress:
    run: records.Run
    done: int
    total: int
    """Both numbers count tickets. The total grows when cells are rerun, and a cancelled ticket is never done."""
    asked: Asked
    abandoned: bool = False

    @property
    def state(self) -> str:
        return "abandoned" if self.abandoned else self.run.state


def request_run(store: Database, request: Request, offer: Offer, options: RunOptions | None = None) -> str:
    """Records the request, queues its cells, and returns the run's id. A run that is there already is left alone."""
    options = options or RunOptions()
    options = options if request.kept or options.schedule else replace(options, trigger=Trigger.ONE_OFF)
    request = request.among(offer.sources)
    chosen = request.chosen(offer.targets, offer.unbuilt)
    definitions = {reproducer.id: blobs.Blob(reproducer) for reproducer in request.reproducers}
    wanted = {target for targets in chosen.values() for target in targets}
    asked = request.role_selectors(chosen)
    roles = offer.resolve(asked)
    role_sources = {
        selector: target.source for selector, target in roles.items() if target.source not in offer.failures
    }
    entries = tuple(
        PlanEntry(
            reproducer.id,
            definitions[reproducer.id].digest,
            tuple(row for row in request.rows_of(reproducer) if _has_versions(reproducer, row, role_sources)),
            tuple(target for target in chosen[reproducer.id] if target.source not in offer.failures),
        )
        for reproducer in request.reproducers
        if chosen[reproducer.id]
    )
    names = {*(target.source for target in wanted), *role_sources.values()}
    sources = tuple(source for source in offer.sources if source.name in names)
    plan = Plan(entries, sources, tuple(map(str, request.on)), request.repeat, options.fresh_since, role_sources)
    with appending(store) as log:
        if not records.has_run(log.tx, options.run):
            record_images(log, offer.pairs)
            blobs.put(log.tx, *(definitions[entry.reproducer] for entry in entries))
            _register(log, entries, request.kept)
            gaps = *_gaps(request, offer, wanted, records.known_targets(log.tx)), *_role_gaps(asked, roles, offer)
            rehearsal = request.rehearsal and request.rehearsal.among(offer.targets, offer.unbuilt, offer.on_demand)
            _queue_run(log, plan, replace(options, gaps=(*options.gaps, *gaps)), rehearsal, pinned=not options.shared)
    return options.run


def _has_versions(reproducer: Reproducer, row: Params, available: Collection[str]) -> bool:
    return all(selector in available for selector in reproducer.script.slurm.versions_in(row).values())


def retry_run(store: Database, run: str, options: RunOptions) -> str | None:
    """Requests a new run of the cells that erred or were abandoned, with the reproducers as they were.

    It returns None if there are none.
    """
    with appending(store) as log:
        if records.has_run(log.tx, options.run):
            return options.run
        found = records.own_run(log.tx, run)
        if is_abandoned(log.tx, found):
            end_early(log, run, RunState.CANCELLED, COMMAND_DIED)
        elif needs_its_command(found):
            raise InputError(
                f"run {run} has not ended; wait for it, or if its command has just died, "
                f"try again in {heartbeats.ALIVE_SECONDS:.0f} s"
            )
        elif found.state is RunState.RUNNING:
            raise InputError(f"run {run} has not ended; wait for it, or cancel it first")
        plan = blobs.get(log.tx, found.request.plan, Plan)
        if not (entries := _to_retry(plan, records.of_run(log.tx, run))):
            return None
        is_one_off = found.request.trigger is Trigger.ONE_OFF or found.request.rehearsal
        trigger = Trigger.ONE_OFF if is_one_off else options.trigger
        _queue_run(log, replace(plan, parts=entries), replace(options, trigger=trigger), pinned=False)
    return options.run


def _to_retry(plan: Plan, outcomes: Sequence[records.Record]) -> tuple[PlanEntry, ...]:
    measured = {record.event.cell.key for record in outcomes if record.event.behaviour}
    cells = {
        event.cell.key: event.cell
        for event in (record.event for record in outcomes)
        # An abandoned cell that has an outcome was still to be repeated, or to have its change confirmed.
        if event.cause == COMMAND_DIED or (event.status is Status.ERROR and event.cell.key not in measured)
    }
    rows = defaultdict(list)
    for _, cell in sorted(cells.items()):
        rows[cell.reproducer, cell.target].append(cell.params)
    definitions = {entry.reproducer: entry.definition for entry in plan.parts}
    return tuple(PlanEntry(id, definitions[id], tuple(rows[id, target]), (target,)) for id, target in sorted(rows))


def _queue_run(log: Log, plan: Plan, options: RunOptions, rehearsal: Rehearsal | None = None, *, pinned: bool) -> None:
    allow_long_idle(log.tx)
    if options.queue_limit is not None:
        _check_queue_limit(log.tx, plan.size, options.queue_limit)
    stored = blobs.Blob(plan)
    if stored.size > blobs.MAX_BLOB_BYTES:
        fault = f"the rows of this run are over {blobs.MAX_BLOB_BYTES >> 20} MiB"
        raise InputError(f"{fault}; split it with --param", on_pages=f"{fault}; give [params] fewer values")
    blobs.put(log.tx, stored)
    used = tuple(dict.fromkeys(entry.definition for entry in plan.parts))
    deadline = log.now + options.deadline if options.shared else None
    facts = options.gaps, deadline, options.schedule, options.slot, rehearsal
    log.append(RunRequested(options.run, options.trigger, plan.size, stored.digest, used, *facts))
    rank = queue.rank_of(options.trigger, log.position) if options.shared else None
    queue.add(log.tx, options.run, plan.cells(), first=1, rank=rank, pinned=pinned)
    end_if_done(log, options.run)


def _check_queue_limit(tx: Transaction, cells: int, limit: int) -> None:
    if cells > limit:
        raise InputError(
            f"this run has {cells:,} cells, and the service takes {limit:,} (CROSSVER_QUEUE_LIMIT); split it"
        )
    if (waiting := queue.count_unscheduled(tx)) + cells > limit:
        raise BusyError(f"{waiting:,} cells are queued, and the service takes {limit:,}; try again when some are done")


def _register(log: Log, entries: Collection[PlanEntry], kept: bool) -> None:
    known = records.registrations(log.tx, [entry.reproducer for entry in entries])
    for entry in entries:
        before = known.get(entry.reproducer)
        now = ReproducerRegistered(entry.reproducer, entry.definition, kept or bool(before and before.kept))
        if now != before:
            log.append(now)


def _gaps(request: Request, offer: Offer, wanted: Collection[Target], known: Collection[Target]) -> Iterator[Gap]:
    for selector in request.selectors:
        if selector.select(wanted, unbuilt=offer.unbuilt):
            continue
        if offer.run_on(selector):
            yield Gap(str(selector), 'not measured: the header\'s "targets" leaves it out')
        else:
            yield advised(Gap(str(selector), neighbours=tuple(selector.neighbours(known))), offer)
    for target in sorted(wanted):
        if target.source in offer.failures:
            yield Gap(selector_among(target, offer.targets), f"not measured: {offer.failures[target.source]}")


def _role_gaps(asked: Sequence[str], roles: Mapping[str, Target], offer: Offer) -> Iterator[Gap]:
    for selector in asked:
        if selector not in roles:
            yield advised(Gap(selector, 'not measured: "versions" asks for it, but no source offers it'), offer)
        elif why := offer.failures.get(roles[selector].source):
            yield Gap(selector, f'not measured: "versions" asks for it, but {why}')


def newest_runs(
    store: Database, limit: int, as_of: datetime | None = None, before: datetime | None = None
) -> list[Progress]:
    with store.read() as tx:
        return progress_in(tx, records.newest_runs(tx, limit, as_of, before), as_of)


def progress_in(tx: Transaction, runs: Sequence[records.Run], as_of: datetime | None = None) -> list[Progress]:
    titles = keepings.titles(tx, as_of)
    return [_progress(tx, run, titles, as_of) for run in runs]


def _progress(tx: Transaction, run: records.Run, titles: Mapping[str, str], as_of: datetime | None) -> Progress:
    done, total = _counts(tx, run.id)
    if as_of and not (run.ended_at and run.ended_at <= as_of):
        run = replace(run, state=RunState.RUNNING, ended_at=None, errors=None)
    if run.state is RunState.CANCELLED or (as_of and run.state is RunState.RUNNING):
        done = records.count_tried(tx, run.id, as_of)
    return Progress(run, done, total, _asked(tx, run.request, titles), not as_of and is_abandoned(tx, run))


def _asked(tx: Transaction, request: RunRequested, titles: Mapping[str, str]) -> Asked:
    on = blobs.get(tx, request.plan, Plan).on
    if not request.definitions:
        return Asked(None, None, 0, on, request.rehearsal)
    first = blobs.get(tx, request.definitions[0], Reproducer)
    title = titles.get(first.id) or first.title or first.id
    return Asked(first.id, title, len(request.definitions), on, request.rehearsal)


def progress_of(store: Database, run: str) -> tuple[int, int]:
    """Returns how many of the run's tickets are done, and how many there are."""
    with store.read() as tx:
        return _counts(tx, run)


def _counts(tx: Transaction, run: str) -> tuple[int, int]:
    done = records.count_of_run(tx, run)
    return done, done + queue.left(tx, run)


def is_open(store: Database, run: str) -> bool:
    with store.read() as tx:
        return queue.any_left(tx, run)
