from datetime import timedelta

import pytest

from crossver.app.queries import show
from crossver.app.queries.matrix import matrix
from crossver.domain.errors import InputError, UnknownNameError
from crossver.domain.targets.selectors import parse_selector
from crossver.render.json.documents import answer_document
from tests.support import samples
from tests.support.samples import prints


def shown(store, *on, name="one", as_of=None):
    return answer_document(show.show(store, name, [parse_selector(text) for text in on], as_of))


def test_each_behaviour_is_listed_once_with_each_of_its_ranges(store):
    samples.run(store, {"gnu@9.1": prints("a"), "gnu@9.4": prints("b"), "gnu@9.10": prints("a")})
    [row] = show.show(store, "one").rows
    assert [(group.letter, group.ranges) for group in row.groups] == [
        ("A", ("gnu 9.1", "gnu 9.10")),
        ("B", ("gnu 9.4",)),
    ]


def test_an_error_does_not_hide_the_last_measurement(store):
    samples.run(store, {"gnu@9.1": prints("a")})
    samples.run(store, {"gnu@9.1": None})
    [result] = show.show(store, "one").results
    assert result.behaviour == prints("a")
    assert result.cautions == ["a later run ended in an error: made up"]


def test_a_declared_race_takes_the_place_of_the_flaky_warning_and_leaves_outcomes_fresh(store):
    samples.run(store, {"gnu@9.1": [prints("a"), prints("b")]}, repeat=2)
    [plain] = show.show(store, "one").results
    assert plain.cautions == ["flaky: it did not do the same each time"]
    racy = samples.reproducer('# /// crossver\n# race = "two writers"\n# ///\nls')
    samples.run(store, {"gnu@9.7": prints("a")}, of=racy)
    assert [(result.flaky, result.stale, result.cautions) for result in show.show(store, "one").results] == [
        (True, False, ["a race: two writers"]),
        (False, False, ["a race: two writers"]),
    ]


def test_an_outcome_of_an_older_revision_is_stale_and_not_compared(store):
    samples.run(store, {"gnu@9.1": prints("a"), "gnu@9.7": prints("a")})
    samples.run(store, {"gnu@9.7": prints("b")}, of=samples.reproducer("ls -a"))
    [row] = show.show(store, "one").rows
    assert not row.diverges
    assert [cell["stale"] for cell in shown(store)["cells"]] == [True, False]
    assert shown(store, "gnu@9.1")["gaps"] == [
        {"selector": "gnu@9.1", "reason": "not measured", "neighbours": ["gnu@9.7"], "advice": None, "add": None}
    ]


def test_a_verdict_follows_the_expectations_of_today(store):
    samples.run(store, {"gnu@9.1": prints("a")})
    assert shown(store)["cells"][0]["verdict"] is None
    samples.run(
        store,
        {"gnu@9.7": prints("b")},
        of=samples.reproducer("# /// crossver\n# [[expect]]\n# stdout = 'b'\n# ///\nls"),
    )
    assert [cell["verdict"] for cell in shown(store)["cells"]] == ["fail", "pass"]


def test_a_version_that_was_never_measured_gets_its_neighbours_and_no_answer(store):
    samples.run(store, {name: prints("a") for name in ("gnu@8.32", "gnu@9.1", "gnu@9.7", "gnu@9.10")})
    assert shown(store, "gnu@9.4") == {
        "schema": 1,
        "cells": [],
        "gaps": [
            {
                "selector": "gnu@9.4",
                "reason": "not measured",
                "neighbours": ["gnu@9.1", "gnu@9.7"],
                "advice": None,
                "add": None,
            }
        ],
    }


def test_rows_that_were_not_run_are_a_gap(store):
    two_rows = samples.reproducer("# /// crossver\n# [params]\n# A = ['1', '2']\n# ///\nls")
    samples.run(store, {"gnu@9.1": prints("a")}, of=two_rows, params={"A": ("1",)})
    assert [gap["reason"] for gap in shown(store, "gnu")["gaps"]] == ["not measured for 1 of its 2 rows"]


def test_as_of_answers_with_what_was_known_then(store):
    samples.run(store, {"gnu@9.1": prints("old")})
    [first] = show.show(store, "one").results
    samples.run(store, {"gnu@9.1": prints("new"), "gnu@9.7": prints("new")}, of=samples.reproducer("ls -a"))
    [then] = shown(store, as_of=first.record.occurred_at)["cells"]
    assert (then["stdout"], then["stale"]) == ("old", False)
    assert shown(store, as_of=first.record.occurred_at - timedelta(days=1))["cells"] == []


def test_a_one_off_has_an_answer_but_stays_out_of_the_matrix(store):
    samples.run(store, {"gnu@9.1": prints("a")}, kept=False)
    assert len(shown(store)["cells"]) == 1
    assert matrix(store).rows == []


def test_a_stem_is_accepted_only_if_one_reproducer_has_it(store):
    for id in ("a/same", "b/same"):
        samples.run(store, {"gnu@9.1": prints(id)}, of=samples.reproducer(id=id))
    assert shown(store, name="b/same")["cells"][0]["stdout"] == "b/same"
    with pytest.raises(InputError, match="may mean a/same or b/same"):
        shown(store, name="same")
    with pytest.raises(UnknownNameError, match='did you mean "same"'):
        shown(store, name="sane")


def test_a_catalogue_entry_that_never_ran_is_not_measured(store):
    assert shown(store, name="ls-garbage")["gaps"] == [
        {"selector": "coreutils", "reason": "not measured", "neighbours": [], "advice": None, "add": None}
    ]


def test_a_name_is_found_however_its_accents_were_typed(store):
    samples.run(store, {"gnu@9.1": samples.prints("a")}, of=samples.reproducer(id="sample/caf\u00e9"))
    assert [section.reproducer.id for section in show.show(store, "cafe\u0301").sections] == ["sample/caf\u00e9"]
