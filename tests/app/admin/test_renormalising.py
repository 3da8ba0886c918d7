from itertools import cycle

import pytest

from crossver.app.admin import notes, retractions
from crossver.app.admin.renormalising import renormalise
from crossver.app.queries import changes, evidence, show
from crossver.domain.errors import InputError
from crossver.domain.outcomes import masks
from crossver.domain.outcomes.normalise import normalise, rules_digest
from crossver.domain.outcomes.observations import Observation, Status
from crossver.store import blobs
from crossver.store.events import integrity, log
from tests.store.bundles.forging import answers, send
from tests.support import samples
from tests.support.stores import new_store

OLD, NEW = "gnu@9.1", "gnu@9.7"


def defined(header=""):
    lines = "".join(f"# {line}\n" for line in ["/// crossver", *header.splitlines(), "///"])
    return samples.reproducer(f"{lines}ls")


BARE = defined()
MASKED = defined("[[mask]]\nname = 'n'\npattern = '[0-9]+'")


def run(store, printed, of=BARE, **options):
    """Made up, but normalised as a worker would. Each target prints its texts in turn."""
    id = samples.request(store, *printed, of=of, **options)
    turns = {samples.target(name): cycle(texts.split("|")) for name, texts in printed.items()}
    while ticket := samples.claim(store, id):
        raw = Observation(Status.COMPLETED, 0, next(turns[ticket.cell.target]).encode(), b"")
        with store.write() as tx:
            blobs.put(tx, blob := blobs.Blob(raw))
        behaviour, rules = (
            normalise(raw, of.masks, unordered=of.unordered).behaviour,
            rules_digest(of.masks, of.unordered),
        )
        samples.record(store, ticket, behaviour, observation=blob.digest, rules=rules)
    return id


def results(store, **options):
    return list(show.show(store, "one", **options).results)


def printed(store, **options):
    return [result.behaviour.stdout for result in results(store, **options)]


def notes_in(store):
    return [[note.event.text for note in result.notes] for result in results(store)]


def head(store):
    with store.read() as tx:
        return log.last_position(tx), log.last_event_time(tx)


def test_outcomes_get_the_new_masks_once_and_the_past_keeps_the_old(store):
    run(store, {OLD: "took 1", NEW: "took 2", "uutils@0.12.0": "none"})
    ids, (_, then) = [result.outcome for result in results(store)], head(store)
    before = answers(store, then)
    done = renormalise(store, MASKED)
    assert (done.differ, done.outcomes, done.edited) == (2, 3, False)
    assert printed(store) == ["took <n>", "took <n>", "none"]
    assert [result.outcome for result in results(store)] == ids
    assert answers(store, then) == before

    after = head(store)
    assert (renormalise(store, MASKED).differ, head(store)) == (0, after)
    assert integrity.verify(store).faults == []


def test_the_evidence_has_the_new_masks_and_the_same_raw_output(store):
    run(store, {OLD: "took 1"})
    renormalise(store, MASKED)
    found = evidence.of_outcome(store, results(store)[0].record.id)
    assert (found.raw["stdout"], [each.text for each in found.replacements], found.masks_changed) == (
        "took 1",
        ["1"],
        False,
    )
    assert "renormalised" in found.provenance


def test_a_new_built_in_mask_and_unordered_apply_too(store, monkeypatch):
    run(store, {OLD: "b\n/tmp/tmp.abcdefghij\n"})
    monkeypatch.setattr(masks, "EVERYWHERE", (masks.Mask("letter", "(?m)^(b)$"),))
    assert renormalise(store, BARE).differ == 1
    renormalise(store, defined("unordered = true"))
    assert printed(store) == ["/tmp/tmp.abcdefghij\n<letter>\n"]


def test_expectations_are_held_against_the_new_behaviour(store):
    expecting = defined("[[expect]]\nstdout = '/tmp/tmp.<temporary>'")
    run(store, {OLD: "/tmp/tmp.abcdefghij"}, of=expecting)
    assert not results(store)[0].failures
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(masks, "EVERYWHERE", ())
        renormalise(store, expecting)
    assert results(store)[0].failures


@pytest.mark.parametrize(("tonight", "text"), [(MASKED, "took 3"), (BARE, "took 1")], ids=["masked", "as before"])
def test_it_is_no_change_now_or_the_next_night_but_a_real_one_still_is(store, tonight, text):
    run(store, {OLD: "took 1"})
    renormalise(store, MASKED)
    run(store, {OLD: text}, of=tonight)
    assert changes.changes_since(store, None) == []
    assert changes.changes_of(store, run(store, {OLD: "failed"}, of=tonight))


def test_a_cell_that_a_mask_steadies_is_neither_flaky_nor_a_new_version(store):
    flaky = run(store, {OLD: "none", NEW: "took 1|took 2", "gnu@9.10": "took 1|lost 2"}, repeat=2)
    renormalise(store, MASKED)
    for found in (results(store), show.answer_of_run(store, flaky).results):
        assert [[other.stdout for other in result.others] for result in found] == [[], [], ["took <n>"]]
    assert changes.changes_of(store, run(store, {OLD: "none", NEW: "took 3"}, of=MASKED)) == []


def test_a_change_that_was_only_noise_goes(store):
    run(store, {OLD: "took 1", NEW: "took 1"})
    run(store, {OLD: "took 2", NEW: "lost 2"})
    _, then = head(store)
    renormalise(store, MASKED)
    assert [change.targets for change in changes.changes_since(store, None)] == [[samples.target(NEW)]]
    assert len(changes.changes_since(store, None, then)) == 2


def test_notes_follow_their_outcomes_there_and_back(store):
    run(store, {OLD: "took 1", NEW: "took 2", "gnu@9.10": "lost 1"})
    notes.add_note(store, results(store)[0].record.id, "first")
    renormalise(store, MASKED)
    notes.add_note(store, results(store)[1].record.id, "second")
    assert notes_in(store) == [["first", "second"], ["first", "second"], []]
    run(store, {OLD: "took 1"}, of=MASKED)
    assert notes_in(store)[0] == ["first", "second"]
    renormalise(store, BARE)
    assert notes_in(store) == [["first", "second"], ["second"], []]


def test_retractions_hold_whether_they_came_before_or_after(store):
    run(store, {OLD: "good 1"})
    run(store, {OLD: "bad 1|bad 2"})
    run(store, {OLD: "worse 1"})
    retractions.retract(store, results(store)[0].record.id, "wrong")
    renormalise(store, MASKED)
    assert printed(store) == ["bad <n>"]
    assert len(retractions.retract(store, results(store)[0].record.id, "wrong")) == 2
    assert (printed(store), results(store)[0].flaky) == (["good <n>"], False)


def test_it_travels_in_a_bundle_and_meets_a_note_made_elsewhere(store, tmp_path):
    other = new_store(tmp_path / "other.db")
    run(store, {OLD: "took 1"})
    send(store, other, tmp_path)
    notes.add_note(other, results(other)[0].record.id, "theirs")
    renormalise(store, MASKED)
    send(store, other, tmp_path)
    send(other, store, tmp_path)
    assert (printed(other), notes_in(other)) == (["took <n>"], [["theirs"]])
    assert answers(other) == answers(store)
    assert renormalise(other, MASKED).differ == 0
    other.close()


def test_a_mask_that_is_too_slow_changes_nothing(store, monkeypatch):
    run(store, {OLD: "a", NEW: "a" * 200 + "!"})
    before = head(store)
    monkeypatch.setattr(masks, "PATTERN_SECONDS", 0.05)
    with pytest.raises(InputError, match="ran for over"):
        renormalise(store, defined("[[mask]]\nname = 'slow'\npattern = '(a|aa)+$'"))
    assert head(store) == before


@pytest.mark.real
def test_a_mask_added_to_a_file_settles_what_was_really_measured(crossver):
    body, on = "mktemp -u tmp.XXXXXXXX", ("--on", OLD, "--on", NEW)
    first = crossver.json("run", crossver.write("chance.sh", body), *on, "--repeat", "2")["cells"]
    assert [cell["flaky"] for cell in first] == [True, True]
    file = crossver.write("chance.sh", body, "[[mask]]\nname = 'name'\npattern = 'tmp[.]\\w+'")
    assert "renormalised 4 of 4 outcomes" in crossver("renormalise", file).stdout
    cells = crossver.json("show", "chance")["cells"]
    assert [(cell["stdout"], cell["flaky"], cell["stale"]) for cell in cells] == [("<name>\n", False, False)] * 2
    assert "renormalised 0 of 4 outcomes" in crossver("renormalise", "chance").stdout
    assert "has been measured" in crossver("renormalise", crossver.write("new.sh", "true"), code=2).stderr
    crossver("run", file, *on, "--fail-on", "change")
