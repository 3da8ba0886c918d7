"""Appends events to the log, and reads them back in order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, Executable, bindparam, false, func, insert, select, update

from crossver.domain.events import Event, OutcomeRecorded, Recorded, stream_of
from crossver.store import codec
from crossver.store.database import AnyRow, Database, Transaction, clock, now
from crossver.store.events.envelopes import OLDEST_FIRST, SCHEMA, Envelope, envelope_of
from crossver.store.events.projections import Projector
from crossver.store.tables import events, head

_PAGE = 1000
_TICK = timedelta(microseconds=1)
_INSERT = insert(events)
_ADVANCE = update(head)
_LAST_VERSION = select(func.max(events.c.version)).where(
    events.c.stream == bindparam("stream"), events.c.origin == bindparam("origin")
)


@cache
def _take_head(now: ColumnElement[float]) -> Executable:
    return select(head.c.store, head.c.position, head.c.occurred_at, now).with_for_update()


class Log:
    """The log, locked so that only this transaction can append to it. Appended events are projected at once."""

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        # Positions come from a locked row. With a sequence, a later position could commit first,
        # and a reader that follows the log would step over the earlier one for good.
        store, position, newest, now = tx.execute(_take_head(clock(tx))).one()
        self.store: UUID = store
        self._position: int = position
        self._newest: datetime = newest
        self._versions: dict[str, int] = {}
        self.now = datetime.fromtimestamp(now, UTC)

    @property
    def position(self) -> int:
        """The position of the last event."""
        return self._position

    def append(self, *new: Event) -> None:
        envelopes = [self._envelope(event) for event in new]
        if not envelopes:
            return
        numbered = list(enumerate(envelopes, start=self._position + 1))
        self._position += len(envelopes)
        self.tx.execute(_INSERT, [envelope.row(position) for position, envelope in numbered])
        self.tx.execute(_ADVANCE, {"position": self._position, "occurred_at": self._newest})
        projector = Projector(self.tx)
        for (position, envelope), event in zip(numbered, new, strict=True):
            projector.apply(Recorded(position, envelope.id, self.store, envelope.occurred_at, event))
        projector.finish()

    def merge(self, imported: Sequence[tuple[Envelope, Event]], projector: Projector) -> None:
        """Appends imported events, which keep their own times. The caller must finish the projector."""
        if not imported:
            return
        numbered = list(enumerate(imported, start=self._position + 1))
        self._position += len(numbered)
        self.tx.execute(_INSERT, [envelope.row(position, imported=True) for position, (envelope, _) in numbered])
        times = self.tx.scalar(select(head.c.imported_until)), *(each.occurred_at for each, _ in imported)
        self.tx.execute(_ADVANCE, {"position": self._position, "imported_until": max(filter(None, times))})
        for position, (envelope, event) in numbered:
            projector.apply(Recorded(position, envelope.id, envelope.origin, envelope.occurred_at, event, True))

    def _envelope(self, event: Event) -> Envelope:
        stream = stream_of(event)
        # An outcome opens its ticket's stream, so a second one for that ticket breaks a unique constraint.
        version = 1 if isinstance(event, OutcomeRecorded) else self._next_version(stream)
        # No two events of this store share a time, so sorting by time keeps the order of appending.
        self._newest = max(self.now, self._newest + _TICK)
        return Envelope(
            uuid4(), self.store, stream, version, type(event).__name__, SCHEMA, self._newest, codec.to_json(event)
        )

    def _next_version(self, stream: str) -> int:
        if stream not in self._versions:
            self._versions[stream] = self.tx.scalar(_LAST_VERSION, {"stream": stream, "origin": self.store}) or 0
        self._versions[stream] += 1
        return self._versions[stream]


@contextmanager
def appending(database: Database) -> Iterator[Log]:
    with database.write() as tx:
        yield Log(tx)


def try_writing(database: Database) -> None:
    """Raises ReadOnlyStoreError if the store can only be read. It changes nothing, and waits for nobody."""
    database.check_writable()
    if not database.file:
        with database.write() as tx:
            tx.execute(update(head).where(false()).values(position=0))


def rows(tx: Transaction, after: int = 0) -> Iterator[AnyRow]:
    """Yields the rows in order of position, holding one page in memory at a time."""
    while some := tx.execute(
        select(events).where(events.c.position > after).order_by(events.c.position).limit(_PAGE)
    ).all():
        yield from some
        after = some[-1].position


def page(tx: Transaction, after: int, limit: int) -> list[tuple[int, Envelope]]:
    query = select(events).where(events.c.position > after).order_by(events.c.position).limit(limit)
    return [(row.position, envelope_of(row)) for row in tx.execute(query)]


def last_event_time(tx: Transaction) -> datetime:
    """Returns the time of the newest event, whether it was recorded here or imported."""
    when: datetime = max(filter(None, tx.execute(select(head.c.occurred_at, head.c.imported_until)).one()))
    return when


def imported_ahead(tx: Transaction) -> tuple[UUID, ...]:
    """Returns the ids of the imported events whose times are still in the future here."""
    ahead = select(events.c.id).where(events.c.arrival != 0, events.c.occurred_at > now(tx))
    return tuple(tx.scalars(ahead.order_by(*OLDEST_FIRST)))


def last_position(tx: Transaction) -> int:
    position: int = tx.execute(select(head.c.position)).scalar_one()
    return position


def store_id(tx: Transaction) -> UUID:
    id: UUID = tx.execute(select(head.c.store)).scalar_one()
    return id
