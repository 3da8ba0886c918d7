"""Reads the notes that people have added to behaviours. They are few, so all are read at once."""

from datetime import datetime
from typing import TypeAlias

from sqlalchemy import select

from crossver.domain.events import NoteAdded, Recorded
from crossver.store.database import Transaction
from crossver.store.events.envelopes import OLDEST_FIRST, at, recorded
from crossver.store.reads.records import until
from crossver.store.tables import events, notes

Note: TypeAlias = Recorded[NoteAdded]


def current(tx: Transaction, as_of: datetime | None = None) -> list[Note]:
    """Returns the notes that have not been withdrawn, oldest first."""
    in_time = until(notes.c.occurred_at, as_of)
    query = at(select(notes.c.position).where(in_time)).where(events.c.type == NoteAdded.__name__)
    added = tx.execute(query.order_by(*OLDEST_FIRST)).all()
    withdrawn = set(tx.scalars(select(notes.c.withdraws).where(in_time))) if added else ()
    return [recorded(row, NoteAdded) for row in added if row.id not in withdrawn]
