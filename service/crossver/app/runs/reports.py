"""Reports on a run, both while it is under way and after it has ended."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from crossver.app.queries.changes import Change, changes_of
from crossver.app.queries.matrix import Grid, grids_of
from crossver.app.queries.show import run_answer
from crossver.app.queries.views import Answer
from crossver.app.runs.abandoned import COMMAND_DIED, advice_for
from crossver.app.runs.fail_on import FailOnResult, check_fail_on
from crossver.app.runs.request import Progress, progress_in
from crossver.app.worker.reconcile import obstacles
from crossver.domain.errors import UnknownNameError
from crossver.domain.events import RunState
from crossver.domain.reproducers.model import Reproducer
from crossver.store.database import Database
from crossver.store.reads import records
from crossver.store.work import queue

if TYPE_CHECKING:
    from crossver.app.runs.flakiness import Flakiness

_MAX_AWAITED = 5000


@dataclass(frozen=True, slots=True)
class RunOverview:
    progress: Progress
    obstacles: Sequence[str]

    @property
    def running(self) -> bool:
        return self.progress.run.state is RunState.RUNNING


@dataclass(frozen=True, slots=True)
class Report:
    overview: RunOverview
    answer: Answer
    grids: Sequence[Grid]
    changes: Sequence[Change]
    fail_on: FailOnResult
    flakiness: "Callable[[], Sequence[Flakiness]]"
    """This is a function because it can take seconds, and only some formats show it."""

    @property
    def abandoned(self) -> bool:
        """This stays true once the run has been cancelled for that reason."""
        causes = (result.record.event.cause for result in self.answer.results)
        return self.overview.progress.abandoned or COMMAND_DIED in causes


def overview_of(store: Database, run: str, as_of: datetime | None = None) -> RunOverview:
    with store.read() as tx:
        found = records.run(tx, run)
        if as_of and found.requested_at > as_of:
            raise UnknownNameError(f"run {run} had not been requested by then")
        [progress] = progress_in(tx, [found], as_of)
    if progress.abandoned:
        return RunOverview(progress, [advice_for(run)])
    waits_for_workers = found.state is RunState.RUNNING and found.request.deadline and not as_of
    return RunOverview(progress, obstacles(store, run) if waits_for_workers else [])


def report_of(
    store: Database,
    run: str,
    conditions: Collection[str] = (),
    as_of: datetime | None = None,
    edited: Mapping[str, Reproducer] | None = None,
) -> Report:
    # The overview is read first, so that a run that is said to have ended has all its outcomes.
    overview = overview_of(store, run, as_of)
    with store.read() as tx:
        awaited = {(cell.row, cell.target) for cell in queue.remaining_cells(tx, run, _MAX_AWAITED)}
        answer = run_answer(tx, overview.progress.run, as_of, {row for row, _ in awaited}, edited)
    changes = [] if overview.running else changes_of(store, run)
    targets = {*(result.target for result in answer.results), *(target for _, target in awaited)}
    waiting = () if overview.progress.abandoned else awaited
    grids, fail_on = grids_of(answer.sections, targets, waiting), check_fail_on(conditions, answer, changes)
    return Report(
        overview, answer, grids, changes, fail_on, list if overview.running else partial(_flakiness, store, run, answer)
    )


def _flakiness(store: Database, run: str, answer: Answer) -> "list[Flakiness]":
    if not any(result.flaky for result in answer.results):
        return []
    from crossver.app.runs.flakiness import flakiness_of  # Few runs need it, and every command loads this module.

    with store.read() as tx:
        return list(flakiness_of(tx, run, answer))
