"""Reads which outcomes have been retracted. They are few, so all are read at once."""

from datetime import datetime
from typing import TypeAlias
from uuid import UUID

from sqlalchemy import select

from crossver.domain.events import OutcomeRetracted, Recorded
from crossver.store.database import Transaction
from crossver.store.events.envelopes import OLDEST_FIRST, at, recorded
from crossver.store.reads.records import until
from crossver.store.tables import retractions

Retraction: TypeAlias = Recorded[OutcomeRetracted]


def by_outcome(tx: Transaction, as_of: datetime | None = None) -> dict[UUID, Retraction]:
    query = at(select(retractions.c.position).where(until(retractions.c.occurred_at, as_of)))
    found = (recorded(row, OutcomeRetracted) for row in tx.execute(query.order_by(*OLDEST_FIRST)))
    return {retraction.event.outcome: retraction for retraction in found}
