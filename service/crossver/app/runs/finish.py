"""Ends a run as finished, cancelled or overdue, and records the changes that it found."""

from collections.abc import Sequence

from crossver.app.queries.changes import is_unfinished_night
from crossver.app.runs.detect_changes import DetectedChanges, detect_changes
from crossver.domain.events import OutcomeRecorded, RunEnded, RunRequested, RunState
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.observations import Status
from crossver.domain.plans import Plan, Request
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.targets.versions import ANY
from crossver.store import blobs
from crossver.store.database import Database, allow_long_idle
from crossver.store.events.log import Log, appending
from crossver.store.reads import records
from crossver.store.work import outbox, queue, ticket_groups
from crossver.store.work.queue import Ticket

CANCELLED = "its run was cancelled"


def end_if_done(log: Log, run: str) -> None:
    """Ends the run if no ticket is left, unless a cell that differs must first be measured again."""
    if queue.any_left(log.tx, run):
        return
    request, found = _request_and_changes(log, run)
    if found.reruns:
        rank = queue.rank_of(request.trigger, 0) if request.deadline else None
        queue.add(log.tx, run, found.reruns, first=found.tickets + 1, rank=rank, pinned=True)
    else:
        _end(log, request, found, RunState.FINISHED)


def cancel_run(store: Database, run: str, cause: str) -> int:
    """Cancels the run, keeping what was recorded. Returns how many tickets were left."""
    with appending(store) as log:
        return end_early(log, run, RunState.CANCELLED, cause)


def end_early(log: Log, run: str, state: RunState, cause: str) -> int:
    if records.own_run(log.tx, run).state is not RunState.RUNNING:
        return 0
    tickets = queue.remove_all(log.tx, run)
    give_up(log, tickets, Status.CANCELLED if state is RunState.CANCELLED else Status.ERROR, cause)
    _end(log, *_request_and_changes(log, run), state)
    return len(tickets)


def give_up(log: Log, tickets: Sequence[Ticket], status: Status, cause: str) -> None:
    allow_long_idle(log.tx)
    definitions = blobs.get_all(log.tx, (ticket.definition for ticket in tickets), Reproducer)
    revisions = {digest: reproducer.script.revision for digest, reproducer in definitions.items()}
    log.append(
        *(OutcomeRecorded(t.run, t.number, t.cell, revisions[t.definition], status, cause=cause) for t in tickets)
    )


def _request_and_changes(log: Log, run: str) -> tuple[RunRequested, DetectedChanges]:
    allow_long_idle(log.tx)
    request = records.run(log.tx, run).request
    return request, detect_changes(log.tx, request)


def _end(log: Log, request: RunRequested, found: DetectedChanges, state: RunState) -> None:
    gaps = _late_gaps(log, request)
    ended = RunEnded(request.run, state, found.errors, tuple(found.unconfirmed), tuple(found.newly_failed), gaps)
    log.append(*found.disagreements, *found.changes, ended)
    ticket_groups.forget_refusals(log.tx, request.run)
    unfinished = is_unfinished_night(request.trigger, state, found.errors + len(request.gaps) + len(gaps))
    # Whether a scheduled rehearsal has news is worked out when its message is made.
    if found.changes or found.newly_failed or unfinished or (request.rehearsal and request.schedule):
        outbox.add(log.tx, request.run)


def _late_gaps(log: Log, request: RunRequested) -> tuple[Gap, ...]:
    """Returns the selectors that turned out to match nothing.

    This only happens with a source that declares no series, whose version is unknown until it is built.
    """
    plan = blobs.get(log.tx, request.plan, Plan)
    if not (guessed := {target for part in plan.parts for target in part.targets if str(target.version) == ANY}):
        return ()
    tried = {record.event.cell.target for record in records.of_run(log.tx, request.run)}
    reproducers = list(blobs.get_all(log.tx, request.definitions, Reproducer).values())
    return tuple(
        Gap(str(selector), neighbours=tuple(selector.neighbours(records.known_targets(log.tx))))
        for selector in Request(reproducers, list(map(parse_selector, plan.on))).selectors
        if selector.select(guessed, unbuilt=guessed) and not selector.select(tried, unbuilt=guessed)
    )
