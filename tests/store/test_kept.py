"""What releases wrote of real measurements. Every later release must pass this, with those files as they are."""

import json
import shutil
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from crossver.app.admin import renormalising
from crossver.domain.text.times import parse_time
from crossver.store.bundles import importing
from crossver.store.events import integrity, log
from crossver.store.schema import open_store
from tests.store.bundles.forging import KEPT, answers, send
from tests.support import samples

RECORDED = json.loads((KEPT / "answers.json").read_text())
THEN, LAST = (parse_time(moment, None) for moment in RECORDED)


@pytest.fixture(autouse=True)
def on_any_clock(monkeypatch):
    monkeypatch.setattr(importing, "MAX_TIME_AHEAD", timedelta(days=36500))


@pytest.fixture
def kept(tmp_path):
    with closing(open_store(Path(shutil.copy(KEPT / "store.db", tmp_path / "kept.db")))) as store:
        yield store


@pytest.fixture
def imported(store):
    importing.import_bundle(store, KEPT / "record.bundle")
    return store


def keys_of(recorded, answer):
    """The answer without the keys that were added since."""
    if isinstance(recorded, dict) and isinstance(answer, dict):
        return {key: keys_of(recorded[key], answer[key]) for key in recorded.keys() & answer.keys()}
    if isinstance(recorded, list) and isinstance(answer, list) and len(recorded) == len(answer):
        return list(map(keys_of, recorded, answer))
    return answer


def check(store):
    assert integrity.verify(store) == integrity.Verification(events=55, blobs=41)
    then, last = answers(store, THEN), answers(store, LAST)
    for recorded, answered in zip(RECORDED.values(), (then, last), strict=True):
        assert keys_of(recorded, answered) == recorded

    def cells(answered, name, *keys):
        return [tuple(cell[key] for key in keys) for cell in answered[f"reproducers/{name}"]["cells"]]

    [drain] = last["evidence/catalogue/epilog-fails"]["cells"]
    assert drain["nodes"] == [{"name": "n1", "state": "drained", "reason": "Epilog error"}]
    assert any(log["drain_lines"] for log in drain["logs"])
    assert cells(last, "site/garbage", "stdout", "verdict") == [("café \\xff\n", "pass")] * 3
    assert [len(notes) for (notes,) in cells(last, "site/garbage", "notes")] == [0, 0, 1]
    assert cells(then, "site/edited", "stdout", "stale") == [("first\n", False)] * 3
    assert cells(last, "site/edited", "stdout", "stale") == [("second\n", False), ("first\n", True), ("first\n", True)]
    assert cells(then, "site/chance", "flaky") == [(True,)]
    [(stdout, flaky, [note])] = cells(last, "site/chance", "stdout", "flaky", "notes")
    assert (stdout, flaky, note["text"]) == ("<name>\n", False, "the name is random")


def test_the_store_gives_its_answers_and_can_be_rebuilt_and_added_to(kept):
    check(kept)
    integrity.rebuild(kept)
    check(kept)
    assert sum(renormalising.renormalise(kept, each).outcomes for each in renormalising.chosen(kept, [])) == 14
    samples.run(kept, {"gnu@9.1": samples.prints("a")})
    assert integrity.verify(kept).faults == []


def test_the_bundle_gives_the_same_answers(imported):
    check(imported)


def test_the_bundle_is_the_stores_own(kept):
    assert importing.import_bundle(kept, KEPT / "record.bundle") == importing.Merged(new=0, known=55)


@pytest.mark.real
@pytest.mark.smoke
def test_from_sqlite_to_postgresql_and_back_the_answers_and_their_history_are_the_same(
    kept, postgres_url, sites, tmp_path
):
    with closing(open_store(postgres_url)) as middle:
        send(kept, middle, tmp_path)
        send(middle, end := sites("end"), tmp_path)
        with kept.read() as tx:
            endings = [row.occurred_at for row in log.rows(tx) if row.type == "RunEnded"]
        for moment in (None, THEN, endings[0], endings[-1]):
            assert answers(kept, moment) == answers(middle, moment) == answers(end, moment)
        assert integrity.verify(kept) == integrity.verify(middle) == integrity.verify(end)


SECOND = KEPT.with_name("0.2.0")
"""It adds checks, a checkout, a build, raised caps, a virtual machine, roles, a fitted one-off and a redaction."""


def check_second(store):
    assert integrity.verify(store) == integrity.Verification(events=39, blobs=34)
    recorded, answered = json.loads((SECOND / "answers.json").read_text()), answers(store)
    assert keys_of(recorded, answered) == recorded

    gnu, uutils = answered["reproducers/project/suite"]["cells"]
    assert [check["result"] for check in gnu["checks"]] == ["skip", "pass", "fail"]
    assert (gnu["verdict"], uutils["stale"]) == ("fail", True)
    [confined] = answered["evidence/site/memory"]["cells"]
    assert (confined["jobs"][0]["state"], confined["host"]["sandbox"]) == ("OUT_OF_MEMORY", "QEMU 7.2.22 (tcg)")
    assert "hunter2" not in json.dumps(answered)


def test_the_second_store_gives_its_answers_and_can_be_rebuilt_and_masked_again(tmp_path):
    with closing(open_store(Path(shutil.copy(SECOND / "store.db", tmp_path)))) as store:
        check_second(store)
        integrity.rebuild(store)
        check_second(store)
        assert importing.import_bundle(store, SECOND / "record.bundle") == importing.Merged(new=0, known=39)
        assert sum(renormalising.renormalise(store, each).outcomes for each in renormalising.chosen(store, [])) > 0
        assert integrity.verify(store).faults == []


def test_the_second_bundle_gives_the_same_answers(store):
    importing.import_bundle(store, SECOND / "record.bundle")
    check_second(store)
