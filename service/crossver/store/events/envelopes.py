"""Converts between events and database rows. Each row has a checksum, which shows whether it was altered."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar, get_args
from uuid import UUID

from sqlalchemy import CompoundSelect, Select, select

from crossver.domain.digests import canonical
from crossver.domain.errors import StoreError
from crossver.domain.events import Event, Recorded
from crossver.store import codec
from crossver.store.database import AnyRow
from crossver.store.tables import events

SCHEMA = 1
TYPES: Mapping[str, type[Event]] = {kind.__name__: kind for kind in get_args(Event)}
RECORDED = select(
    events.c.position, events.c.id, events.c.origin, events.c.occurred_at, events.c.payload, events.c.arrival
)
"""The columns that `recorded` reads."""
OLDEST_FIRST = events.c.occurred_at, events.c.id

E = TypeVar("E", bound=Event)


@dataclass(frozen=True, slots=True)
class Envelope:
    """The columns of an event's row that are the same in every store."""

    id: UUID
    origin: UUID
    stream: str
    version: int
    type: str
    schema: int
    occurred_at: datetime
    payload: str

    @property
    def checksum(self) -> bytes:
        when = self.occurred_at.isoformat(timespec="microseconds")
        columns = [self.id.hex, self.origin.hex, self.stream, self.version, self.type, self.schema, when, self.payload]
        return hashlib.sha256(canonical(columns)).digest()

    def row(self, position: int, *, imported: bool = False) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__slots__} | {
            "position": position,
            "checksum": self.checksum,
            "arrival": position if imported else 0,
        }

    def open(self, position: int, *, imported: bool) -> Recorded[Event]:
        if self.type not in TYPES or self.schema > SCHEMA:
            raise StoreError(f"event {self.id} is a {self.type} of schema {self.schema}, which needs a newer crossver")
        event = codec.from_json(self.payload, TYPES[self.type])
        return Recorded(position, self.id, self.origin, self.occurred_at, event, imported)


def at(positions: Select[Any] | CompoundSelect[Any]) -> Select[Any]:
    """Selects the events at these positions. With a join instead, SQLite may read the whole log to find a few."""
    return RECORDED.where(events.c.position.in_(positions))


def envelope_of(row: AnyRow) -> Envelope:
    return Envelope(row.id, row.origin, row.stream, row.version, row.type, row.schema, row.occurred_at, row.payload)


def recorded(row: AnyRow, kind: type[E]) -> Recorded[E]:
    position, id, origin, occurred_at, payload, arrival, *_ = row
    return Recorded(position, id, origin, occurred_at, codec.from_json(payload, kind), bool(arrival))
