"""Looks for a secret in everything that a store holds or answers."""

import gc
import sys
import zlib

from sqlalchemy import select

from crossver.store import blobs, tables
from crossver.store.bundles.file_format import BlobLine
from crossver.store.events import log
from crossver.store.reads import records
from crossver.web.app import create_app
from tests.store.bundles.forging import answers, lines_of

SECRET = "hunter2"


def traces_in(store):
    """The secret, and a stretch of each compressed blob that holds it. A stretch is short, to lie within one page."""
    with store.read() as tx:
        held = [packed for _, packed in blobs.every(tx) if SECRET.encode() in zlib.decompress(packed)]
        clean = b"".join(packed for _, packed in blobs.every(tx) if packed not in held)
    stretches = {packed[start:][:24] for packed in held for start in (0, len(packed) // 2, len(packed) - 24)}
    # A run of zeros is in any file.
    return {SECRET.encode(), *(stretch for stretch in stretches if len(set(stretch)) > 12 and stretch not in clean)}


def held_in_memory(secret):
    """Returns the longer texts with the secret that any object of this process still refers to."""
    gc.collect()
    found, seen, waiting = [], set(), [sys.modules, *gc.get_objects()]
    while waiting:
        if id(each := waiting.pop()) in seen:
            continue
        seen.add(id(each))
        if type(each) in (str, bytes):
            if len(each) > len(secret) and (secret if type(each) is str else secret.encode()) in each:
                found.append(each[:200])
        else:
            waiting += gc.get_referents(each)
    return found


def files_with(traces, files):
    return [file.name for file in files if file.is_file() and any(trace in file.read_bytes() for trace in traces)]


def files_of(store, postgres=None):
    """PostgreSQL's own write-ahead log is left out, since no client can clear it."""
    if store.file:
        return list(store.file.parent.glob(f"{store.file.name}*"))
    with store.connect() as connection:
        connection.exec_driver_sql("CHECKPOINT")
        oid = connection.exec_driver_sql("SELECT oid FROM pg_database WHERE datname = current_database()").scalar()
    return list((postgres.folder / "data" / "base" / str(oid)).iterdir())


def rows_of(store):
    with store.read() as tx:
        rows = [row for table in tables.metadata.sorted_tables for row in tx.execute(select(table))]
        return repr([*map(tuple, rows), *(zlib.decompress(packed) for _, packed in blobs.every(tx))])


def unpacked(bundle):
    return repr([zlib.decompress(x.zlib) if isinstance(x, BlobLine) else bytes(x.payload) for x in lines_of(bundle)])


def pages_of(store):
    """Every page, by its address."""
    with store.read() as tx:
        outcomes = [row.id for row in log.rows(tx) if row.type == "OutcomeRecorded"]
        ids, runs = records.reproducer_ids(tx), records.newest_runs(tx, 100)
        cells = {records.outcome(tx, id).event.cell.key for id in outcomes}
    addresses = [
        *("/", "/drains", "/changes", "/changes.atom", "/runs", "/targets/gnu", "/diff?from=gnu&to=uutils", "/metrics"),
        *("/search?q=password", "/api/v1/events"),
        *(address for id in ids for address in (f"/reproducers/{id}", f"/scripts/{id}.sh", f"/badges/{id}.svg")),
        *(f"/runs/{run.id}" for run in runs),
        *(f"/api/v1/runs/{run.id}/answer?format={format}" for run in runs for format in ("text", "markdown", "junit")),
        *(f"/outcomes/{id}" for id in outcomes),
        *(f"/cells/{key}" for key in cells),
    ]
    client, pages = create_app(store).test_client(), {}
    for address in addresses:
        response = client.get(address)
        assert response.status_code == 200, (address, response.text)
        pages[address] = response.text
    return pages


def places_with_the_secret(store):
    """This also fails if any page or route does not answer."""
    everything = {"the tables": rows_of(store), **pages_of(store), **answers(store)}
    return [place for place, content in everything.items() if SECRET in str(content)]
