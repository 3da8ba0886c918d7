"""Verifies the log, and rebuilds the projections from it."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import msgspec
from sqlalchemy import Table, inspect, select
from sqlalchemy.exc import OperationalError

from crossver.domain.digests import Digest
from crossver.domain.errors import DamagedStoreError, StoreError
from crossver.domain.events import Event, Recorded, blobs_of
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import one_line
from crossver.store import blobs, tables
from crossver.store.database import AnyRow, Database, Transaction, allow_long_idle
from crossver.store.events import log
from crossver.store.events.envelopes import Envelope, envelope_of
from crossver.store.events.projections import Projector

_BATCH = 500
_SMALLEST_PAGE = 512

_History: TypeAlias = Iterator[tuple[Envelope, Recorded[Event]]]


@dataclass(slots=True)
class Verification:
    events: int = 0
    blobs: int = 0
    faults: list[str] = field(default_factory=list)


def rebuild(database: Database) -> int:
    """Rebuilds every projection in one transaction, and returns the number of events."""
    with log.appending(database) as held:
        return project_again(held.tx)


def project_again(tx: Transaction) -> int:
    """Does the work of `rebuild`, in a transaction that holds the log's lock."""
    allow_long_idle(tx)
    for table in tables.PROJECTIONS:
        table.create(tx, checkfirst=True)
        tx.execute(table.delete())
    found = Verification()
    _project(intact_events(tx, found), tx)
    if found.faults:
        raise StoreError(f"the log is damaged, so the projections were left as they were: {found.faults[0]}")
    return found.events


def verify(database: Database) -> Verification:
    """Checks the events, blobs and projections. It uses a snapshot and a scratch file, so runs can go on."""
    found = Verification()
    with database.read() as tx, tempfile.TemporaryDirectory(prefix="crossver-verify-") as folder:
        allow_long_idle(tx)
        if database.file:
            _check_pages(tx, database)
        for _ in intact_blobs(tx, found):
            pass
        scratch = Database(Path(folder, "projections.db"))
        with scratch.write() as again:
            tables.metadata.create_all(again)
            _project(with_their_blobs(tx, intact_events(tx, found), found), again)
            for table in tables.PROJECTIONS:
                present = database.outdated or inspect(tx).has_table(table.name)
                if not present or _fingerprint(tx, table) != _fingerprint(again, table):
                    found.faults.append(f'projection {table.name} differs from the log; run "crossver events rebuild"')
        scratch.close()
    return found


def check_length(file: Path) -> None:
    """Call it before opening the store. SQLite takes an empty file for a new one, and pads a short last page."""
    if os.path.isfile(file) and (not (size := file.stat().st_size) or size % _SMALLEST_PAGE):
        raise DamagedStoreError(f"the store at {file} is cut short, at {counted(size, 'byte')}")


def _check_pages(tx: Transaction, database: Database) -> None:
    if (fault := tx.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()) != "ok":
        raise DamagedStoreError(f"the store at {database} is corrupt: {one_line(fault)}")


def _project(history: _History, tx: Transaction) -> None:
    projector = Projector(tx)
    for _, recorded in history:
        projector.apply(recorded)
    projector.finish()


def intact_events(tx: Transaction, found: Verification) -> _History:
    expected = 1
    for position, row in _rows(tx):
        _note_missing(expected, position - 1, found)
        expected = position + 1
        found.events += 1
        if not (row and (envelope := _if_unaltered(row))):
            found.faults.append(f"event {position} was altered: its checksum does not match")
            continue
        try:
            yield envelope, envelope.open(row.position, imported=bool(row.arrival))
        except (StoreError, msgspec.DecodeError) as error:
            found.faults.append(f"event {row.position} cannot be read: {error}")
    _note_missing(expected, last := log.last_position(tx), found)
    if last < expected - 1:
        found.faults.append(f"the log's head is at event {last}, before its last one")


def _rows(tx: Transaction) -> Iterator[tuple[int, "AnyRow | None"]]:
    """Yields each position with its row, or with None if the row cannot be read."""
    place, after = tables.events.c.position, 0
    while True:
        with _ignoring_damage():
            for row in log.rows(tx, after):
                yield (after := row.position), row
            return
        for position in tx.scalars(select(place).where(place > after).order_by(place).limit(_BATCH)).all():
            one = None
            with _ignoring_damage():
                one = tx.execute(select(tables.events).where(place == position)).one()
            yield (after := position), one


@contextmanager
def _ignoring_damage() -> Iterator[None]:
    """Ignores the errors of a damaged row. SQLite lets a column hold any type, and text that is not UTF-8."""
    try:
        yield
    except (ValueError, TypeError, AttributeError):
        pass
    except OperationalError as error:
        if "Could not decode" not in str(error.orig):
            raise


def _if_unaltered(row: AnyRow) -> Envelope | None:
    with _ignoring_damage():
        envelope = envelope_of(row)
        return envelope if envelope.checksum == row.checksum else None
    return None


def _note_missing(first: int, last: int, found: Verification) -> None:
    if first <= last:
        found.faults.append(f"event {first} is missing" if first == last else f"events {first} to {last} are missing")


def with_their_blobs(tx: Transaction, history: _History, found: Verification) -> _History:
    needed: dict[str, int] = {}

    def look() -> None:
        present = set(tx.scalars(select(tables.blobs.c.digest).where(tables.blobs.c.digest.in_(needed))))
        found.faults += [
            f"blob {digest} of event {at} is missing" for digest, at in needed.items() if digest not in present
        ]
        needed.clear()

    for envelope, recorded in history:
        for digest in blobs_of(recorded.event):
            needed[digest] = recorded.position
            if len(needed) >= _BATCH:
                look()
        yield envelope, recorded
    look()


def intact_blobs(tx: Transaction, found: Verification) -> Iterator[tuple[Digest, bytes, int]]:
    """Yields each intact blob's digest, compressed bytes and full size, and notes the damaged ones in `found`."""
    for digest, compressed in blobs.every(tx):
        found.blobs += 1
        try:
            yield digest, compressed, len(blobs.content_of(digest, compressed))
        except StoreError as error:
            found.faults.append(str(error))


def _fingerprint(tx: Transaction, table: Table) -> int | None:
    """Hashes a table's rows in any order, because two databases may sort text differently."""
    every = tx.execute(select(table), execution_options={"yield_per": _BATCH})
    with every, _ignoring_damage():
        return sum(int.from_bytes(hashlib.sha256(repr(tuple(row)).encode()).digest()) for row in every)
    return None
