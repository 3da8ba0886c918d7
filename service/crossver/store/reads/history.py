"""Reads the history of cells: their baselines, their disagreements and their changes."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import exists, func, select

from crossver.domain.events import ChangeConfirmed, DisagreementFound, OutcomeRecorded, Recorded, RunState
from crossver.store.database import Transaction, now
from crossver.store.events.envelopes import OLDEST_FIRST, at, recorded
from crossver.store.reads import records, renormalisations, retractions
from crossver.store.reads.records import MEASURED, NEWEST_FIRST, Record, not_retracted
from crossver.store.tables import cells, changes, doubts, outcomes, runs

FLAKY_FOR = timedelta(days=14)


def baselines(tx: Transaction, reproducers: Collection[str]) -> list[Record]:
    """Returns the outcome with which each cell's next one is compared.

    That is its newest behaviour from a run that has ended and left it in no doubt. An imported outcome counts only if
    the cell has none from this site, since otherwise every import would look like a change.
    """
    counted = select(outcomes.c.position).where(
        outcomes.c.cell == cells.c.key,
        MEASURED,
        exists().where(runs.c.id == outcomes.c.run, runs.c.state != RunState.RUNNING.value),
        ~exists().where(doubts.c.cell == outcomes.c.cell, doubts.c.run == outcomes.c.run),
        not_retracted(),
    )
    first = counted.order_by(*NEWEST_FIRST).limit(1)
    newest = func.coalesce(first.where(~outcomes.c.imported).scalar_subquery(), first.scalar_subquery())
    positions = select(newest).select_from(cells).where(cells.c.reproducer.in_(reproducers))
    return [recorded(row, OutcomeRecorded) for row in tx.execute(at(positions))]


def disagreements(
    tx: Transaction, as_of: datetime | None = None, flaky_at: datetime | None = None
) -> list[DisagreementFound]:
    """Returns the disagreements that make a cell flaky at `flaky_at`, or else at `as_of`.

    One that a retraction or a better mask has resolved is left out.
    """
    when, then = doubts.c.occurred_at, flaky_at or as_of
    lately = when.between(then - FLAKY_FOR, then) if then else when >= now(tx) - FLAKY_FOR
    query = at(select(doubts.c.disagreement).where(lately)).order_by(*OLDEST_FIRST)
    found = [recorded(row, DisagreementFound).event for row in tx.execute(query)]
    if not found:
        return found
    gone = {(e.event.run, e.event.cell.key, e.event.behaviour) for e in retractions.by_outcome(tx, then).values()}
    lineage = renormalisations.Lineage(tx, as_of)

    def left(event: DisagreementFound) -> DisagreementFound:
        seen = [digest for digest in event.behaviours if not gone or (event.run, event.cell.key, digest) not in gone]
        return replace(event, behaviours=lineage.in_cell(event.cell, seen))

    return [event for event in map(left, found) if len(event.behaviours) > 1]


def confirmed(
    tx: Transaction,
    *,
    run: str | None = None,
    since: datetime | None = None,
    as_of: datetime | None = None,
    newest: int | None = None,
) -> list[Recorded[ChangeConfirmed]]:
    """Returns the confirmed changes, oldest first.

    A change is left out if one of its outcomes was retracted, or if better masks have made the two equal.
    """
    query = select(changes.c.position).order_by(changes.c.occurred_at.desc())
    if run:
        query = query.where(changes.c.run == run)
    if since:
        query = query.where(changes.c.occurred_at >= since)
    if as_of:
        query = query.where(changes.c.occurred_at <= as_of)
    found = [recorded(row, ChangeConfirmed) for row in tx.execute(at(query.limit(newest)).order_by(*OLDEST_FIRST))]
    retracted = retractions.by_outcome(tx, as_of)
    renormalised = renormalisations.newest(tx, [id for each in found for id in _sides(each.event)], as_of)

    def stands(sides: set[UUID]) -> bool:
        if not renormalised.keys().isdisjoint(sides):
            return len({records.outcome(tx, id, as_of).event.behaviour for id in sides}) > 1
        return True

    return [each for each in found if retracted.keys().isdisjoint(_sides(each.event)) and stands(_sides(each.event))]


def _sides(change: ChangeConfirmed) -> set[UUID]:
    return {change.before.outcome, change.after.outcome}
