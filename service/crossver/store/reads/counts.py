"""Counts for monitoring. None of them reads the whole history twice."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from sqlalchemy import case, func, select

from crossver.domain.events import RunState
from crossver.domain.outcomes.observations import Status
from crossver.store.database import Transaction, clock
from crossver.store.events.log import last_position
from crossver.store.tables import events, outbox, outcomes, queue, runs, schedules

BOUNDS = (0.05, 0.25, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, float("inf"))
"""The histogram's upper bounds in seconds, from a coreutils cell to a `setup` that uses its whole timeout."""

_BOUND = case(*((outcomes.c.seconds <= bound, index) for index, bound in enumerate(BOUNDS))).label("bound")


@dataclass(frozen=True, slots=True)
class OutcomeCounts:
    """Counts of the outcomes that were measured here, up to one event of the log."""

    position: int = 0
    event: UUID | None = None
    statuses: Mapping[Status, int] = field(default_factory=dict)
    timed: Mapping[float, int] = field(default_factory=dict)
    """The number of outcomes in each bucket of BOUNDS. An outcome that has no duration is not counted."""
    microseconds: int = 0
    """The total duration. It is an integer, so that it does not depend on the order in which it was summed."""


def count_outcomes(tx: Transaction, earlier: OutcomeCounts) -> OutcomeCounts:
    """Adds the outcomes recorded since `earlier`. Positions commit in order, so none can appear before it."""
    if _event_at(tx, earlier.position) != earlier.event:
        # The store was restored from a backup.
        earlier = OutcomeCounts()
    statuses, timed, microseconds = Counter(earlier.statuses), Counter(earlier.timed), earlier.microseconds
    sums = select(outcomes.c.status, _BOUND, func.count(), func.sum(func.round(outcomes.c.seconds * 1e6)))
    new = sums.where(outcomes.c.position > earlier.position, ~outcomes.c.imported).group_by(outcomes.c.status, "bound")
    for status, bound, count, took in tx.execute(new):
        statuses[Status(status)] += count
        if bound is not None:
            timed[BOUNDS[bound]] += count
            microseconds += int(took)
    position = last_position(tx)
    return OutcomeCounts(position, _event_at(tx, position), statuses, timed, microseconds)


def tickets(tx: Transaction) -> tuple[int, int]:
    """Counts the tickets that wait for a worker, and those that a worker or a command is measuring."""
    leased = queue.c.holder.is_not(None) & (queue.c.due > clock(tx))
    waiting = queue.c.rank.is_not(None) & ~leased
    row = tx.execute(select(func.count(case((waiting, 1))), func.count(case((leased, 1))))).one()
    return row[0], row[1]


def undelivered(tx: Transaction) -> int:
    return tx.execute(select(func.count()).select_from(outbox)).scalar_one()


def last_complete_runs(tx: Transaction) -> dict[str, datetime]:
    """Returns when each schedule's last complete run ended.

    For a schedule that has had none, it returns when the schedule was set up, so that an alert on its age still fires.
    """
    complete = runs.c.state == RunState.FINISHED.value, runs.c.errors == 0, runs.c.gaps == 0, ~runs.c.imported
    newest = select(runs.c.ended_at).where(runs.c.schedule == schedules.c.name, *complete).order_by(runs.c.slot.desc())
    rows = tx.execute(select(schedules.c.name, newest.limit(1).scalar_subquery(), schedules.c.since))
    return {name: ended or since for name, ended, since in rows}


def _event_at(tx: Transaction, position: int) -> UUID | None:
    id: UUID | None = tx.scalar(select(events.c.id).where(events.c.position == position))
    return id
