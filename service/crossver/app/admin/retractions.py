"""Retracting wrong outcomes. They stay in the history."""

from datetime import datetime
from uuid import UUID

from crossver.app.admin.notes import one_line
from crossver.domain.errors import InputError
from crossver.domain.events import OutcomeRetracted
from crossver.store.database import Database
from crossver.store.events.log import appending
from crossver.store.reads import records, renormalisations, retractions


def retract(store: Database, outcome: UUID, reason: str) -> list[UUID]:
    """Retracts the outcome, and its cell's equal outcomes in the same run, which would otherwise take its place."""
    reason = one_line(reason, "reason")
    with appending(store) as log:
        event, already = records.outcome(log.tx, outcome).event, retractions.by_outcome(log.tx)
        if outcome in already:
            raise InputError(f"outcome {outcome} is already retracted")
        if not event.behaviour:
            raise InputError(f"this outcome claims nothing that could be retracted: its status is {event.status}")
        measured = [each for each in records.of_run(log.tx, event.run) if each.event.cell == event.cell]
        equal = [
            OutcomeRetracted(then.id, event.cell, event.run, then.occurred_at, then.event.behaviour, reason)
            for then, now in zip(measured, renormalisations.applied(log.tx, measured), strict=True)
            if then.event.behaviour and now.event.behaviour == event.behaviour and then.id not in already
        ]
        log.append(*equal)
    return [each.outcome for each in equal]


def retractions_of(store: Database, id: str, as_of: datetime | None = None) -> list[retractions.Retraction]:
    with store.read() as tx:
        return [each for each in retractions.by_outcome(tx, as_of).values() if each.event.cell.reproducer == id]
