import io
import json
import os
import zlib
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

import msgspec
import pytest

from crossver.app.admin import notes
from crossver.app.queries import show
from crossver.app.reproducers import loading
from crossver.domain.errors import InputError, StoreError
from crossver.domain.reproducers.model import Fitting, Reproducer
from crossver.store import codec
from crossver.store.blobs import MAX_BLOB_BYTES
from crossver.store.bundles import file_format
from crossver.store.bundles.check_blobs import check_content
from crossver.store.bundles.exporting import export_bundle
from crossver.store.bundles.file_format import BlobLine
from crossver.store.bundles.importing import import_bundle
from crossver.store.events import integrity, log
from tests.store.bundles.forging import (
    answers,
    blob_line,
    edited,
    is_event,
    lines_of,
    sealed,
    send,
    unpacked,
    with_blob,
)
from tests.store.events.test_integrity import damage
from tests.support import samples
from tests.support.samples import prints
from tests.support.sites import reproducer as site_reproducer


@pytest.fixture
def sender(sites):
    store = sites("sender")
    samples.run(store, {"gnu@9.1": prints("a"), "gnu@9.7": prints("b"), "uutils@0.12.0": [prints("x"), prints("y")]})
    samples.run(store, {"gnu@9.1": prints("c\0é"), "gnu@9.7": None})
    notes.add_note(store, next(show.show(store, "one").results).record.id, "known", "https://example.org/1")
    return store


@pytest.fixture
def bundle(sender, tmp_path):
    export_bundle(sender, tmp_path / "a.bundle")
    return tmp_path / "a.bundle"


def refusal(store, path):
    with pytest.raises(InputError, match="nothing was imported") as refused:
        import_bundle(store, path)
    assert integrity.verify(store) == integrity.Verification()
    return str(refused.value)


def test_an_import_gives_the_same_answers_and_a_second_changes_nothing(sender, bundle, store):
    first, again = import_bundle(store, bundle), import_bundle(store, bundle)
    assert (first.known, again.new, again.known) == (0, 0, first.new)
    assert integrity.verify(store) == integrity.verify(sender)
    assert answers(store) == answers(sender)


def test_a_bundle_is_the_same_bytes_from_any_store_that_has_the_same_log(bundle, store, tmp_path):
    import_bundle(store, bundle)
    export_bundle(store, tmp_path / "b.bundle")
    assert (tmp_path / "b.bundle").read_bytes() == bundle.read_bytes()


def test_an_empty_store_travels_too(sites, tmp_path):
    assert send(sites("a"), sites("b"), tmp_path).new == 0


def test_a_cut_at_any_byte_or_a_change_to_any_is_refused(bundle, sites, tmp_path):
    store, whole, bad = sites("receiver"), bundle.read_bytes(), tmp_path / "bad"
    flipped = (whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :] for at in range(len(whole)))
    for content in (*(whole[:at] for at in range(len(whole))), *flipped, whole + b"\n", whole + whole):
        with pytest.raises(file_format.BadBundleError):
            file_format.check_checksum(io.BytesIO(content))
    bad.write_bytes(whole[:-1])
    assert "cut short or was altered" in refusal(store, bad)


def test_a_newer_format_is_named(bundle, sites):
    bundle.write_bytes(bundle.read_bytes().replace(b"crossver bundle 1\n", b"crossver bundle 3\n"))
    assert "format 3, and this crossver reads up to 2; upgrade" in refusal(sites("receiver"), bundle)


def last(lines, type):
    return next(line for line in reversed(lines) if is_event(line, type))


def field(lines, type, name):
    return json.loads(bytes(last(lines, type).payload))[name]


def another(type, /, fields=None, **envelope):
    return lambda lines: [*lines, edited(last(lines, type), fields, id=uuid4(), **envelope)]


def defined(**fields):
    def forge(lines):
        digest = field(lines, "ReproducerRegistered", "definition")
        return with_blob(lines, digest, msgspec.msgpack.encode(unpacked(lines, digest) | fields))

    return forge


A = prints("a").digest
FORGERIES = {
    "needs a newer crossver": another("RunEnded", type="RunRenamed"),
    "of schema 2": another("RunEnded", schema=2),
    "cannot be read": another("RunEnded", {"state": 7}),
    "in the wrong stream": another("RunEnded", stream="run/other"),
    "is not a web address": another("NoteAdded", {"link": "javascript:alert(1)"}),
    "does not fit its behaviour": another("OutcomeRecorded", {"status": "cancelled", "behaviour": A}),
    'its run "lost" is missing': another("RunEnded", {"run": "lost"}, stream="run/lost"),
    "is known with other content": lambda lines: [*lines, edited(lines[-1], {"text": "other"})],
    "was altered": lambda lines: [*lines[:-1], msgspec.structs.replace(lines[-1], version=9)],
    "over a day ahead": lambda lines: [
        *lines[:-1],
        edited(lines[-1], occurred_at=lines[-1].occurred_at + timedelta(2)),
    ],
    f'its blob "{A}" is missing': lambda lines: [line for line in lines if getattr(line, "digest", "") != A],
    f'blob "{A}" was altered': lambda lines: [BlobLine(A, zlib.compress(b"other")), *lines],
    "JSON is malformed": lambda lines: with_blob(lines, A, b"no behaviour"),
    "is over 64 MiB": lambda lines: [*lines, blob_line(bytes(MAX_BLOB_BYTES + 1))],
    "is over 16 MiB": another("NoteAdded", {"text": "a" * file_format.MAX_EVENT_BYTES}),
    "contradicts its blob": defined(link="javascript:alert(1)"),
    "length <= 500": defined(expectations=[{}] * 100_000),
}


@pytest.mark.parametrize("cause", FORGERIES)
def test_a_sealed_bundle_with_a_fault_inside_is_refused_whole(bundle, sites, cause):
    assert cause in refusal(sites("receiver"), sealed(bundle, FORGERIES[cause](lines_of(bundle))))


def test_a_fault_after_many_batches_leaves_nothing(bundle, store):
    lines = lines_of(bundle)
    filler = [blob_line(b"%d" % number) for number in range(2500)]
    assert "newer crossver" in refusal(store, sealed(bundle, [*lines, *filler, *another("RunEnded", schema=2)(lines)]))


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_LINE_BYTES", "is over 1 MiB"), ("FREE_BYTES", "100 times its size")]
)
def test_a_bomb_is_stopped_at_the_limit(bundle, sites, monkeypatch, limit, cause):
    sealed(bundle, [BlobLine(A, bytes(4 << 20))])
    monkeypatch.setattr(file_format, limit, 1 << 20)
    assert cause in refusal(sites("receiver"), bundle)


def test_every_way_of_writing_a_reproducer_gets_in(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "é.bin").write_bytes(bytes(range(256)))
    header = b'\xef\xbb\xbf# /// crossver\r\n# name = "other"\r\n# include = ["data"]\r\n# ///\r\n'
    (tmp_path / "odd.sh").write_bytes(header + b"echo " + b"\xff" * 400_000)
    odd = loading.load_file(tmp_path / "odd.sh", "bash")
    for each in (*loading.catalogue(), odd, loading.one_off("echo '\t\x1b'", None)):
        assert check_content(codec.pack(each), Reproducer) == each.id


def test_a_script_gets_in_however_the_release_that_stored_it_fitted_it():
    today, unfitted = (loading.one_off("srun -N2 true", None, fit=fit) for fit in (True, False))
    larger = replace(today.script, slurm=replace(today.script.slurm, nodes=3))
    by_other_rules = replace(today, script=larger, fitting=Fitting("[slurm]\nnodes = 3\n", ("3 nodes",)))
    for each in (today, unfitted, by_other_rules):
        assert check_content(codec.pack(each), Reproducer) == each.id
    for forged in (replace(today, script=larger), replace(today, fitting=None)):
        with pytest.raises(InputError, match="contradicts its blob"):
            check_content(codec.pack(forged), Reproducer)


def test_a_site_gets_in_whichever_of_its_nodes_the_release_that_stored_it_chose():
    today = site_reproducer()

    def with_nodes(*names):
        return replace(today, script=replace(today.script, slurm=replace(today.script.slurm, names=names)))

    for each in (today, with_nodes("cn07", "cn40")):
        assert check_content(codec.pack(each), Reproducer) == each.id
    for forged in (with_nodes("cn07", "$(x)"), with_nodes("cn07", "cn07")):
        with pytest.raises(InputError, match=r"has no node|contradicts its blob"):
            check_content(codec.pack(forged), Reproducer)


@pytest.mark.parametrize("name", ["sender.db", "sender.db-wal", "sender.db-journal", "link", "notes", "pipe", "."])
def test_an_export_replaces_nothing_but_a_bundle(sender, tmp_path, name):
    (tmp_path / "link").symlink_to("sender.db")
    (tmp_path / "notes").write_text("mine")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="name another file"):
        export_bundle(sender, tmp_path / name)
    assert ((tmp_path / "notes").read_text(), integrity.verify(sender).faults) == ("mine", [])


@pytest.mark.parametrize("nameless", [True, False])
@pytest.mark.parametrize(
    "statement", ["DELETE FROM events WHERE position = 9", f"DELETE FROM blobs WHERE digest='{A}'"]
)
def test_a_damaged_store_leaves_the_last_bundle_as_it_was(sender, bundle, monkeypatch, statement, nameless):
    if not nameless:
        monkeypatch.delattr(os, "O_TMPFILE")
    bundle.chmod(0o600)
    export_bundle(sender, bundle)
    before, files = bundle.read_bytes(), set(bundle.parent.iterdir())
    damage(sender, statement)
    with pytest.raises(StoreError, match=r"is missing.*events verify"):
        export_bundle(sender, bundle)
    assert (bundle.read_bytes(), set(bundle.parent.iterdir()), bundle.stat().st_mode & 0o777) == (before, files, 0o600)


def test_the_commands_say_what_they_did_or_why_not(sender, bundle, crossver, tmp_path):
    with sender.read() as tx:
        count, origin = log.last_position(tx), log.store_id(tx)
    assert crossver("events", "import", bundle).stdout.startswith(f"imported {count} events; 0 of")
    assert f"origin: {origin}" in crossver("show", "one", "--raw").stdout
    assert crossver("events", "export", "b").stdout.startswith(f"exported {count} events")
    os.mkfifo(tmp_path / "pipe")
    assert "a pipe" in crossver("events", "import", "pipe", code=2).stderr
    assert "No such file" in crossver("events", "export", "nowhere/b", code=2).stderr


def test_zstd_alone_unpacks_it_to_lines_of_json(bundle):
    unpacked = file_format.zstd.decompress(bundle.read_bytes())
    assert json.loads(unpacked.splitlines()[-1])["payload"]["text"] == "known"
