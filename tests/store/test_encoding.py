"""Stored and hashed values keep the bytes that release 0.1.0 gave them. Never change `released.json` to mend a test."""

import json
import shutil
from contextlib import closing
from dataclasses import MISSING, fields, is_dataclass, make_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

from crossver.app.reproducers.loading import catalogue
from crossver.domain.encoding import encoded
from crossver.domain.events import Event, ImageRecorded, OutcomeRecorded, ReproducerRegistered, RunRequested
from crossver.domain.outcomes.cells import Cell
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Observation
from crossver.domain.plans import Plan
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import Image, Source
from crossver.domain.targets.versions import Version
from crossver.store import blobs, codec
from crossver.store.events import log
from crossver.store.events.envelopes import TYPES
from crossver.store.schema import open_store
from tests.store.bundles.forging import KEPT

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text())
BLOBS = {
    ReproducerRegistered: {"definition": Reproducer},
    ImageRecorded: {"description": Image},
    RunRequested: {"plan": Plan},
    OutcomeRecorded: {"behaviour": Behaviour, "observation": Observation},
}


def stored_types():
    found, waiting = {}, [Event, blobs.Storable]
    while waiting:
        kind = waiting.pop()
        waiting += get_args(kind)
        if is_dataclass(kind) and kind.__name__ not in found:
            found[kind.__name__] = kind
            waiting += get_type_hints(kind).values()
    return found


def test_at_its_defaults_each_stored_type_has_exactly_the_fields_that_the_release_wrote():
    kinds = stored_types()
    for name, released in RELEASED["fields"].items():
        required = (f.name for f in fields(kinds[name]) if f.default is MISSING and f.default_factory is MISSING)
        assert list(encoded(kinds[name](**dict.fromkeys(required)))) == released.split(), name


def test_every_event_and_blob_of_the_release_is_encoded_to_the_same_bytes(tmp_path):
    checked = set()
    with closing(open_store(Path(shutil.copy(KEPT / "store.db", tmp_path)))) as store, store.read() as tx:
        for row in list(log.rows(tx)):
            event = codec.from_json(row.payload, TYPES[row.type])
            # The kept store was written just before the release gave `ImageRecorded` its last field.
            assert codec.to_json(event).replace(',"declaration":""', "") == row.payload
            for name, kind in BLOBS.get(type(event), {}).items():
                if digest := getattr(event, name):
                    assert blobs.Blob(blobs.get(tx, digest, kind)).digest == digest
                    checked.add(kind)
    assert checked == set(get_args(blobs.Storable))


def test_every_released_catalogue_entry_keeps_its_revision():
    revisions = {reproducer.id: reproducer.script.revision for reproducer in catalogue()}
    assert {id: revisions.get(id) for id in RELEASED["revisions"]} == RELEASED["revisions"]


def test_a_cell_keeps_its_key():
    cell = Cell("cases/job", {"B": "é", "A": "1"}, Target("slurm", Version("24.11.5"), "trixie"))
    assert cell.key == "0eccd9f6b7395c1ba380"


def test_a_source_keeps_its_digests():
    base = Source("a", "trixie", ("gcc",), {"gnu": "9.7"})
    derived = Source("b", base=base, conda=("coreutils=9.3",), setup="true")
    assert base.digest == "4014eb8dce29502040bfd8e40a4d57a08a30ed740c38b33b52654ae865ed1aa9"
    assert base.declaration == "06e50fc15b42bf3f2b5b3e22a3ccb4ae4673208aa486198f0f5335438d78b8d3"
    assert derived.digest == "b4d09e36180447ad738d2997f5850a909ba1c164204723ee36a371f29b78db98"


def test_a_later_field_is_stored_only_once_it_is_set():
    kind = make_dataclass("Later", [("old", int), ("new", bool, True)], frozen=True)
    assert codec.to_json([kind(1), kind(2, False)]) == '[{"old":1},{"old":2,"new":false}]'
    assert codec.unpack(codec.pack({"a": (kind(1), kind(2, False))}), dict[str, list[kind]]) == {
        "a": [kind(1), kind(2, False)]
    }
