import pytest

from crossver.app.admin import keeping, notes, retractions
from crossver.app.queries import evidence, show
from crossver.app.queries.changes import changes_since
from crossver.app.queries.matrix import matrix
from crossver.domain.errors import InputError, UnknownNameError
from crossver.store.events import integrity
from crossver.store.events.log import last_event_time
from tests.support import samples
from tests.support.samples import prints


def night(store, *texts):
    return samples.run(store, {"gnu@9.1": [prints(text) for text in texts]}, repeat=len(texts))


def standing(store, as_of=None):
    [result] = show.show(store, "one", as_of=as_of).results
    return result


def notes_in(store, as_of=None):
    return [note.event.text for note in standing(store, as_of).notes]


def present(store):
    with store.read() as tx:
        return last_event_time(tx)


def test_a_one_off_joins_the_matrix_when_it_is_kept_and_stays_when_asked_again(store):
    samples.run(store, {"gnu@9.1": prints("a")}, kept=False)
    before = present(store)
    assert keeping.keep(store, "one") == "sample/one"
    samples.run(store, {"gnu@9.1": prints("a")}, kept=False)
    assert (len(matrix(store).rows), len(matrix(store, before).rows)) == (1, 0)


def test_a_note_sticks_to_its_behaviour_from_night_to_night(store):
    night(store, "a")
    before = present(store)
    notes.add_note(store, standing(store).record.id, "fixed\n upstream", "https://example.org/1")
    seen = []
    for text in "aba":
        night(store, text)
        seen.append(notes_in(store))
    assert seen == [["fixed upstream"], [], ["fixed upstream"]]
    assert notes_in(store, before) == []


def test_a_withdrawn_note_stays_in_the_past(store):
    night(store, "a")
    note, again = (notes.add_note(store, standing(store).record.id, "wrong") for _ in range(2))
    notes.withdraw_note(store, again.id)
    assert (notes_in(store), notes_in(store, note.occurred_at)) == ([], ["wrong"])
    with pytest.raises(UnknownNameError, match="already withdrawn"):
        notes.withdraw_note(store, note.id)


@pytest.mark.parametrize(
    ("text", "link", "cause"),
    [(" ", "", "needs some words"), ("a\x1b", "", "cannot be printed"), ("a", "javascript:x", "not a web address")],
)
def test_a_bad_note_is_refused(store, text, link, cause):
    night(store, "a")
    with pytest.raises(InputError, match=cause):
        notes.add_note(store, standing(store).record.id, text, link)
    assert notes_in(store) == []


def test_a_retracted_outcome_gives_way_to_the_one_before_and_stays_in_the_history(store):
    night(store, "right")
    run = night(store, "wrong")
    wrong, before = standing(store).record.id, present(store)
    assert len(retractions.retract(store, wrong, "a full disk")) == 2
    assert (standing(store).behaviour.stdout, standing(store, before).behaviour.stdout) == ("right", "wrong")
    assert standing(store, present(store)).behaviour.stdout == "right"
    assert [past.sign for past in evidence.of_outcome(store, wrong).history] == ["A", "retracted", "retracted"]
    assert [list(row.unanswered) for row in show.answer_of_run(store, run).rows] == [["retracted: a full disk"]]


def test_a_retraction_takes_its_change_with_it_and_is_no_baseline(store):
    night(store, "right")
    night(store, "wrong")
    before = present(store)
    retractions.retract(store, standing(store).record.id, "a full disk")
    night(store, "right")
    assert (len(changes_since(store, None)), len(changes_since(store, None, before))) == (0, 1)


def test_a_cell_is_no_longer_flaky_once_its_odd_outcome_is_retracted(store):
    night(store, "right", "wrong")
    assert standing(store).flaky
    retractions.retract(store, standing(store).record.id, "a full disk")
    assert (standing(store).behaviour.stdout, standing(store).flaky) == ("right", False)


def test_retracting_one_attempt_does_not_hide_what_the_others_did(store):
    night(store, "first", "second", "wrong")
    retractions.retract(store, standing(store).record.id, "a full disk")
    assert [seen.stdout for seen in standing(store).all_seen] == ["second", "first"]


def test_a_cell_whose_only_outcome_is_retracted_is_not_measured(store):
    night(store, "wrong")
    outcome = standing(store).record.id
    retractions.retract(store, outcome, "a full disk")
    assert [gap.reason for gap in show.show(store, "one").gaps] == ["not measured"]
    with pytest.raises(InputError, match="already retracted"):
        retractions.retract(store, outcome, "again")


def test_notes_and_retractions_are_rebuilt_from_the_log(store):
    night(store, "right")
    notes.add_note(store, standing(store).record.id, "kept")
    notes.withdraw_note(store, notes.add_note(store, standing(store).record.id, "gone").id)
    night(store, "wrong")
    retractions.retract(store, standing(store).record.id, "a full disk")
    assert integrity.verify(store).faults == []
    integrity.rebuild(store)
    assert (standing(store).behaviour.stdout, notes_in(store)) == ("right", ["kept"])
