"""The tables that are derived from events. They index the log; what an event says is read from the event."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from itertools import islice

from sqlalchemy import Executable, Table, bindparam, func, insert, select, update

from crossver.domain.events import (
    ChangeConfirmed,
    DisagreementFound,
    Event,
    ImageRecorded,
    KeepingChanged,
    NoteAdded,
    NoteWithdrawn,
    OutcomeRecorded,
    OutcomeRenormalised,
    OutcomeRetracted,
    Recorded,
    ReproducerRegistered,
    RunEnded,
    RunRequested,
    RunState,
)
from crossver.domain.outcomes.observations import Status
from crossver.store.database import Transaction, upsert
from crossver.store.reads.records import MEASURED, NEWEST_FIRST, not_retracted
from crossver.store.reads.renormalisations import row_key
from crossver.store.tables import (
    cells,
    changes,
    definitions,
    doubts,
    images,
    keepings,
    notes,
    outcomes,
    renormalisations,
    retractions,
    runs,
    targets,
)
from crossver.store.work.queue import target_columns

_BATCH = 1000
_MAX_TOUCHED = 20_000
_ADD_OUTCOMES = insert(outcomes)
_NEWEST = (
    select(outcomes.c.position)
    .where(outcomes.c.cell == bindparam("cell"), outcomes.c.status != Status.CANCELLED.value, not_retracted())
    .order_by(*NEWEST_FIRST)
    .limit(1)
)
_NEWEST_MEASURED = _NEWEST.where(MEASURED)


@cache
def _set_cell(dialect: str) -> Executable:
    """Updates a cell's row from its whole history, because an imported event need not be the newest."""
    measured = _NEWEST_MEASURED.scalar_subquery()
    new = upsert(dialect, cells).values(measured=measured, erred=func.nullif(_NEWEST.scalar_subquery(), measured))
    return new.on_conflict_do_update(
        index_elements=["key"], set_={name: new.excluded[name] for name in ("measured", "erred")}
    )


@cache
def _add_target(dialect: str) -> Executable:
    new = upsert(dialect, targets)
    when = new.excluded.occurred_at
    return new.on_conflict_do_update(
        index_elements=list(targets.primary_key), set_={"occurred_at": when}, where=when < targets.c.occurred_at
    )


@cache
def _add_first(dialect: str, table: Table, time_column: str, *kept: str) -> Executable:
    """Inserts a row, or keeps the earlier of two with one key.

    Two copies of a store may both have recorded it, and the result must not depend on the order of import.
    """
    new = upsert(dialect, table)
    replaced = {
        each.name: each for each in new.excluded if not table.c[each.name].primary_key and each.name not in kept
    }
    earlier = new.excluded[time_column] < table.c[time_column]
    return new.on_conflict_do_update(index_elements=list(table.primary_key), set_=replaced, where=earlier)


def _run_row(event: RunRequested, recorded: Recorded[Event]) -> dict[str, object]:
    return {
        "id": event.run,
        "position": recorded.position,
        "requested_at": recorded.occurred_at,
        "state": RunState.RUNNING.value,
        "trigger": event.trigger.value,
        "deadline": event.deadline,
        "schedule": event.schedule,
        "slot": event.slot,
        "gaps": len(event.gaps),
        "imported": recorded.imported,
    }


class Projector:
    """Applies events to the projections, in the log's order. The tables are complete only after `finish`."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._outcomes: list[dict[str, object]] = []
        self._touched: dict[str, str] = {}

    def apply(self, recorded: Recorded[Event]) -> None:
        event, tx = recorded.event, self._tx
        place = {"position": recorded.position, "occurred_at": recorded.occurred_at}
        match event:
            case OutcomeRecorded():
                key = event.cell.key
                facts = {"cell": key, "run": event.run, "status": event.status.value, "seconds": event.seconds}
                self._outcomes.append(place | facts | {"id": recorded.id, "imported": recorded.imported})
                self._touched[key] = event.cell.reproducer
                if len(self._outcomes) >= _BATCH:
                    self._add_outcomes()
                    if len(self._touched) >= _MAX_TOUCHED:
                        self.finish()
            case ReproducerRegistered(reproducer, definition, kept):
                tx.execute(
                    insert(definitions), place | {"reproducer": reproducer, "definition": definition, "kept": kept}
                )
            case KeepingChanged(reproducer, kept, title):
                tx.execute(insert(keepings), place | {"reproducer": reproducer, "kept": kept, "title": title})
            case ImageRecorded():
                tx.execute(insert(images), place | {"digest": event.image})
                for target in event.targets:
                    tx.execute(
                        _add_target(tx.dialect.name), target_columns(target) | {"occurred_at": recorded.occurred_at}
                    )
            case OutcomeRetracted():
                tx.execute(insert(retractions), place | {"outcome": event.outcome})
                self._touched[event.cell.key] = event.cell.reproducer
            case OutcomeRenormalised(outcome, cell, was, behaviour):
                where = {"outcome": outcome, "cell": cell.key, "row_key": row_key(cell.reproducer, cell.params)}
                tx.execute(insert(renormalisations), place | where | {"was": was, "behaviour": behaviour})
            case NoteAdded():
                tx.execute(insert(notes), place)
            case NoteWithdrawn():
                tx.execute(insert(notes), place | {"withdraws": event.note})
            case RunRequested():
                first = _add_first(tx.dialect.name, runs, "requested_at", "state", "ended_at", "errors", "imported")
                tx.execute(first, _run_row(event, recorded))
            case ChangeConfirmed():
                tx.execute(insert(changes), place | {"run": event.run})
            case DisagreementFound():
                self._doubt(event.run, [event.cell.key], recorded.occurred_at, recorded.position)
            case RunEnded():
                ending = {"state": event.state.value, "ended_at": recorded.occurred_at, "errors": event.errors}
                earliest = runs.c.ended_at.is_(None) | (runs.c.ended_at > recorded.occurred_at)
                tx.execute(update(runs).where(runs.c.id == event.run, earliest), ending)
                self._doubt(event.run, event.unconfirmed, recorded.occurred_at, None)

    def finish(self) -> None:
        self._add_outcomes()
        touched = ({"key": key, "cell": key, "reproducer": id} for key, id in self._touched.items())
        while some := list(islice(touched, _BATCH)):
            self._tx.execute(_set_cell(self._tx.dialect.name), some)
        self._touched.clear()

    def _doubt(self, run: str, keys: Sequence[str], when: datetime, disagreement: int | None) -> None:
        if rows := [{"cell": key, "run": run, "occurred_at": when, "disagreement": disagreement} for key in keys]:
            self._tx.execute(_add_first(self._tx.dialect.name, doubts, "occurred_at"), rows)

    def _add_outcomes(self) -> None:
        if self._outcomes:
            self._tx.execute(_ADD_OUTCOMES, self._outcomes)
            self._outcomes = []
