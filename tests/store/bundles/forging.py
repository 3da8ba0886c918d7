"""Bundles that no export would write, sealed as if one had; and all that a store answers."""

import json
import zlib
from dataclasses import replace
from pathlib import Path

import msgspec

from crossver.domain.digests import digest_of
from crossver.store.bundles import file_format
from crossver.store.bundles.exporting import export_bundle, line_of
from crossver.store.bundles.file_format import BlobLine, EventLine
from crossver.store.bundles.importing import import_bundle
from crossver.store.events import log
from crossver.store.events.envelopes import Envelope
from crossver.store.reads import records
from crossver.web.app import create_app

KEPT = Path(__file__).parents[1] / "kept" / "0.1.0"


def send(sender, receiver, folder, **options):
    export_bundle(sender, folder / "sent.bundle")
    return import_bundle(receiver, folder / "sent.bundle", **options)


def lines_of(path):
    with path.open("rb") as file:
        return [line for line, _ in file_format.read(file)]


def sealed(path, lines):
    with path.open("wb") as file:
        file_format.write(file, lines)
    return path


def envelope_in(line):
    facts = {name: getattr(line, name) for name in Envelope.__slots__}
    return Envelope(**facts | {"payload": bytes(line.payload).decode()})


def edited(line, fields=None, **envelope):
    """With other fields in its payload or its envelope, and a checksum to match."""
    payload = json.dumps(json.loads(bytes(line.payload)) | (fields or {}))
    return line_of(replace(envelope_in(line), **{"payload": payload} | envelope))


def blob_line(content):
    return BlobLine(digest_of(content), zlib.compress(content))


def with_blob(lines, digest, content):
    """Every event that named the one names the other."""
    new = blob_line(content)
    return [new] + [
        edited(line, payload=bytes(line.payload).decode().replace(digest, new.digest)) if is_event(line) else line
        for line in lines
    ]


def unpacked(lines, digest):
    return msgspec.msgpack.decode(zlib.decompress(next(x.zlib for x in lines if getattr(x, "digest", "") == digest)))


def is_event(line, type=None):
    return isinstance(line, EventLine) and type in (None, line.type)


def answers(store, as_of=None):
    """Each route of the API that reads the record, for everything that is in it."""
    with store.read() as tx:
        rows = list(log.rows(tx))
        ids = records.reproducer_ids(tx)
        runs = records.newest_runs(tx, 100, as_of)
    outcomes = [row for row in rows if row.type == "OutcomeRecorded" and (not as_of or row.occurred_at <= as_of)]
    routes = [
        *("matrix", "drains", "runs", "targets", "search?q=a", "changes?since=2000-01", "diff?from=gnu&to=uutils"),
        *(f"{route}/{id}" for id in ids for route in ("reproducers", "evidence")),
        *(f"runs/{run.id}{part}" for run in runs for part in ("", "/answer")),
        *(f"outcomes/{row.id}" for row in outcomes),
    ]
    client, found = create_app(store).test_client(), {}
    for route in routes:
        when = f"{'&' if '?' in route else '?'}as_of={as_of.replace(tzinfo=None).isoformat()}Z" if as_of else ""
        response = client.get(f"/api/v1/{route}{when}")
        assert response.status_code == 200, (route, response.text)
        found[route] = response.json
    return found
