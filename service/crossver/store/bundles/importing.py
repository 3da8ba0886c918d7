"""Imports a bundle into a store, in one transaction, holding one batch in memory at a time."""

import os
import stat
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import BinaryIO
from uuid import UUID

import msgspec
from sqlalchemy import select

from crossver.domain.digests import Digest, digest_of
from crossver.domain.errors import InputError
from crossver.domain.events import Event, Redacted, ReproducerRegistered, blobs_of, reproducer_of
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.text.quoting import printable, quoted, shortened
from crossver.domain.text.times import format_time
from crossver.store import blobs, codec, tables
from crossver.store.bundles import file_format
from crossver.store.bundles.check_events import EventChecker
from crossver.store.bundles.file_format import BadBundleError, BlobLine, EventLine, Line, error_text
from crossver.store.database import Database, Transaction, allow_long_idle
from crossver.store.erasing import purge
from crossver.store.events import redacting
from crossver.store.events.envelopes import SCHEMA, TYPES, Envelope
from crossver.store.events.log import Log, appending, store_id
from crossver.store.events.projections import Projector
from crossver.store.reads import records, redactions

MAX_TIME_AHEAD = timedelta(days=1)
"""How far in the future an event may be dated.

Until that time it would hide every newer measurement, and it could only be redacted.
"""

_EPOCH = datetime.fromtimestamp(0, UTC)
_BATCH_LINES = 1000
_BATCH_BYTES = 4 << 20


@dataclass(slots=True)
class Merged:
    new: int = 0
    known: int = 0
    redefined: list[str] = field(default_factory=list)
    """The ids of the reproducers that this store already had, and whose revision the import changed."""
    ahead: datetime | None = None
    """The time of the newest imported event, if that lies in the future."""
    redactions: list[Redacted] = field(default_factory=list)
    """The redactions that the bundle brought."""
    rewritten: int = 0
    """The number of events, this store's or the bundle's, from which a redaction removed something."""


def import_bundle(database: Database, path: Path, *, redact: bool = False) -> Merged:
    shown = printable(str(path))
    try:
        # Without the flag, a pipe that nothing writes to would be waited for.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise BadBundleError("it is a folder, a pipe or a device; save the bundle as a file, and name that")
        with open(descriptor, "rb") as file:
            file_format.check_checksum(file)
            with appending(database) as log:
                merged = _merge(log, file, redact=redact)
    except BadBundleError as error:
        raise InputError(f"{shown}: nothing was imported: {error}") from None
    except OSError as error:
        raise InputError(f"{shown}: cannot be read ({error.strerror}); check its path and permissions") from None
    if merged.rewritten:
        purge(database)
    return merged


def _merge(log: Log, file: BinaryIO, *, redact: bool) -> Merged:
    allow_long_idle(log.tx)
    merged, checker, before = Merged(), EventChecker(log.tx), records.registrations(log.tx)
    projector, conflicts = Projector(log.tx), list[UUID]()
    # Redacted blobs must not be written even for a moment, because a database's own log would keep them.
    needed = _needed_blobs(log, file) if redactions.every(log.tx) else None
    for batch in _batches(file_format.read(file)):
        wanted = (line for line in batch if isinstance(line, BlobLine) and (needed is None or line.digest in needed))
        blobs.put_compressed(log.tx, dict(map(_blob, wanted)))
        envelopes = [_envelope(line, log.now) for line in batch if isinstance(line, EventLine)]
        new = [(envelope, _event(envelope)) for envelope in _unknown(log.tx, envelopes, conflicts)]
        checker.check(new)
        log.merge(new, projector)
        merged.new, merged.known = merged.new + len(new), merged.known + len(envelopes) - len(new)
        merged.redactions += (event for _, event in new if isinstance(event, Redacted))
        for envelope, _ in new:
            if envelope.occurred_at > (merged.ahead or log.now):
                merged.ahead = envelope.occurred_at
    projector.finish()
    redacted = {each.reproducer for each in merged.redactions if not each.outcomes}
    merged.redefined = [id for id in _redefined(log.tx, before) if id not in redacted]
    merged.rewritten = _apply_redactions(log.tx, conflicts, redact=redact)
    return merged


def _needed_blobs(log: Log, file: BinaryIO) -> set[Digest]:
    """Returns the digests that are named by the events which the store lacks."""
    needed: set[Digest] = set()
    for batch in _batches(file_format.read(file)):
        envelopes = [_envelope(line, log.now) for line in batch if isinstance(line, EventLine)]
        needed.update(digest for each in _unknown(log.tx, envelopes, []) for digest in blobs_of(_event(each)))
    return needed


def _apply_redactions(tx: Transaction, conflicts: Sequence[UUID], *, redact: bool) -> int:
    """Returns how many events it rewrote. Only a redaction excuses a conflict, in which an event has two contents."""
    every = redactions.every(tx)
    edits = redacting.edits_for(tx, every) if every else redacting.Edits()
    for id in conflicts:
        if id not in edits.in_scope:
            raise BadBundleError(f'event {id} is known with other content; run "crossver events verify" at each site')
    # Two sites may use one id for different scripts, so nobody else's redaction removes this store's work unasked.
    here = store_id(tx)
    own = {reproducer_of(each.old) for each in edits.rewrites if each.envelope.origin == here} - {""}
    if own and not redact:
        loss = f"what this store recorded of {shortened(', '.join(sorted(own)), 500)}"
        raise BadBundleError(f"its redactions would remove for good {loss}; add --redact to allow that")
    if edits.rewrites:
        redacting.apply(tx, edits)
    return len(edits.rewrites)


def _batches(lines: Iterable[tuple[Line, int]]) -> Iterator[list[Line]]:
    batch, size = [], 0
    for line, length in lines:
        batch.append(line)
        size += length
        if len(batch) >= _BATCH_LINES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _blob(line: BlobLine) -> tuple[str, bytes]:
    unpacker = zlib.decompressobj()
    try:
        content = unpacker.decompress(line.zlib, blobs.MAX_BLOB_BYTES + 1)
    except zlib.error:
        content = b""
    if len(content) > blobs.MAX_BLOB_BYTES:
        raise BadBundleError(
            f"blob {quoted(line.digest)} is over {blobs.MAX_BLOB_BYTES >> 20} MiB, which no export writes"
        )
    if not unpacker.eof or unpacker.unused_data or digest_of(content) != line.digest:
        raise BadBundleError(f"blob {quoted(line.digest)} was altered; export the bundle again")
    return line.digest, line.zlib


def _envelope(line: EventLine, now: datetime) -> Envelope:
    if len(line.payload) > file_format.MAX_EVENT_BYTES:
        raise BadBundleError(f"event {line.id} is over {file_format.MAX_EVENT_BYTES >> 20} MiB, which no export writes")
    payload, when = bytes(line.payload).decode(errors="replace"), line.occurred_at
    envelope = Envelope(line.id, line.origin, line.stream, line.version, line.type, line.schema, when, payload)
    if when.utcoffset() or when < _EPOCH or envelope.checksum.hex() != line.checksum:
        raise BadBundleError(f"event {line.id} was altered; export the bundle again")
    if when > now + MAX_TIME_AHEAD:
        raise BadBundleError(
            f"event {line.id} is dated {format_time(when)}, over a day ahead of this store's clock; "
            "check both sites' clocks"
        )
    return envelope


def _unknown(tx: Transaction, envelopes: Sequence[Envelope], conflicts: list[UUID]) -> Iterator[Envelope]:
    """Yields the events that the store lacks, and adds to `conflicts` those that it has with other content."""
    events = tables.events
    query = select(events.c.id, events.c.checksum).where(events.c.id.in_([each.id for each in envelopes]))
    known = {row.id: row.checksum for row in tx.execute(query)}
    for envelope in envelopes:
        if envelope.id not in known:
            known[envelope.id] = envelope.checksum
            yield envelope
        elif known[envelope.id] != envelope.checksum:
            conflicts.append(envelope.id)


def _event(envelope: Envelope) -> Event:
    if envelope.type not in TYPES or envelope.schema > SCHEMA:
        raise BadBundleError(
            f"it has a {quoted(envelope.type)} event of schema {envelope.schema}, which needs a newer crossver"
        )
    try:
        return codec.from_json(envelope.payload, TYPES[envelope.type])
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadBundleError(
            f"event {envelope.id} cannot be read ({error_text(error)}); export the bundle again"
        ) from None


def _redefined(tx: Transaction, before: Mapping[str, ReproducerRegistered]) -> Iterator[str]:
    for id, now in records.registrations(tx).items():
        both = {before.get(id, now).definition, now.definition}
        if len(both) > 1 and len({blobs.get(tx, digest, Reproducer).script.revision for digest in both}) > 1:
            yield id
