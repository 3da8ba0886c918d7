"""What people have said of the record: retractions and notes. Both are few, so they are read whole."""

from datetime import datetime
from typing import Any, TypeAlias
from uuid import UUID

from sqlalchemy import Select, Table, select

from crossver.domain.events import NoteAdded, OutcomeRetracted, Recorded
from crossver.store import tables
from crossver.store.database import Transaction
from crossver.store.events.envelopes import OLDEST_FIRST, at, recorded
from crossver.store.reads.records import until
from crossver.store.tables import events

Note: TypeAlias = Recorded[NoteAdded]
Retraction: TypeAlias = Recorded[OutcomeRetracted]


def retracted(tx: Transaction, as_of: datetime | None = None) -> dict[UUID, Retraction]:
    """By outcome."""
    found = (recorded(row, OutcomeRetracted) for row in tx.execute(_events_of(tables.retractions, as_of)))
    return {retraction.event.outcome: retraction for retraction in found}


def notes(tx: Transaction, as_of: datetime | None = None) -> list[Note]:
    """Those not withdrawn, oldest first."""
    table = tables.notes
    added = tx.execute(_events_of(table, as_of).where(events.c.type == NoteAdded.__name__)).all()
    withdrawn = set(tx.scalars(select(table.c.withdraws).where(until(table.c.occurred_at, as_of)))) if added else ()
    return [recorded(row, NoteAdded) for row in added if row.id not in withdrawn]


def _events_of(table: Table, as_of: datetime | None) -> Select[Any]:
    return at(select(table.c.position).where(until(table.c.occurred_at, as_of))).order_by(*OLDEST_FIRST)
