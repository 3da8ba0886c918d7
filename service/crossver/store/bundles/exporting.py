"""Exports a store as a bundle. It reads a snapshot, so runs can go on in the meantime."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from crossver.domain.errors import InputError, StoreError
from crossver.domain.text.quoting import printable
from crossver.store import blobs
from crossver.store.bundles import file_format
from crossver.store.bundles.file_format import BadBundleError, BlobLine, EventLine, Line
from crossver.store.database import Database, Transaction, allow_long_idle
from crossver.store.events import integrity
from crossver.store.events.envelopes import Envelope
from crossver.store.events.integrity import Verification
from crossver.store.file_replacement import check_replaceable, replacing, write_error
from crossver.store.reads import redactions

_STORE_SUFFIXES = ("", "-wal", "-shm", "-journal", ".lock")


def export_bundle(database: Database, path: Path) -> Verification:
    """Writes the bundle. If anything fails, the file stays as it was."""
    found, shown = Verification(), printable(str(path))
    try:
        real = Path(os.path.realpath(path))
        if database.file and str(real) in (os.path.realpath(database.file) + end for end in _STORE_SUFFIXES):
            raise InputError(f"{shown} is one of the store's own files; name another file")
        check_replaceable(path, "a bundle", file_format.format_of)
        with database.read() as tx, replacing(real) as file:
            allow_long_idle(tx)
            file_format.write(file, _lines(tx, found), 2 if redactions.every(tx) else 1)
    except BadBundleError as error:
        raise StoreError(f"{shown} was not written, because it could not be imported: {error}") from None
    except OSError as error:
        raise write_error(path, error) from None
    return found


def line_of(envelope: Envelope) -> EventLine:
    place = envelope.id, envelope.origin, envelope.stream, envelope.version
    payload, checksum = msgspec.Raw(envelope.payload), envelope.checksum.hex()
    return EventLine(*place, envelope.type, envelope.schema, envelope.occurred_at, payload, checksum)


def _lines(tx: Transaction, found: Verification) -> Iterator[Line]:
    for digest, compressed, size in integrity.intact_blobs(tx, found):
        if size > blobs.MAX_BLOB_BYTES:
            raise BadBundleError(f"blob {digest} is over {blobs.MAX_BLOB_BYTES >> 20} MiB")
        yield BlobLine(digest, compressed)
    for envelope, _ in integrity.with_their_blobs(tx, integrity.intact_events(tx, found), found):
        line = line_of(envelope)
        if len(line.payload) > file_format.MAX_EVENT_BYTES:
            raise BadBundleError(f"event {envelope.id} is over {file_format.MAX_EVENT_BYTES >> 20} MiB")
        yield line
    if found.faults:
        raise BadBundleError(f'{found.faults[0]}; "crossver events verify" lists the damage')
