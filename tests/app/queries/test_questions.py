from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import event

from crossver.app.queries import matcher, questions
from crossver.app.queries.parameters import read_question, written
from crossver.app.runs.request import RunOptions, request_run
from crossver.domain.errors import InputError
from crossver.domain.outcomes.parts import Kind
from crossver.domain.plans import Request
from crossver.domain.rehearsals.model import Rehearsal
from crossver.domain.targets.selectors import parse_selector
from crossver.render.formats import FORMATS
from crossver.store.events.log import last_event_time
from crossver.store.schema import open_store
from tests.support import samples
from tests.support.samples import cluster, prints

REHEARSAL = "0123456789abcdef"


def ask(store, kind, **given):
    texts = {name.rstrip("_"): value if isinstance(value, list) else [value] for name, value in given.items()}
    return read_question(kind, texts).answer(store)


def measure(store, name, behaviours, header="", subject=None):
    text = f"# /// crossver\n# {header}\n# ///\nls" if header else "ls"
    return samples.run(store, behaviours, of=samples.reproducer(text, f"sample/{name}", subject))


def stems(rows):
    return [row.reproducer.id.removeprefix("sample/") for row in rows]


@pytest.fixture
def mixed(store):
    measure(store, "alike", {"gnu@9.1": prints("a"), "gnu@9.7": prints("a")}, "tags = ['ls']")
    measure(store, "apart", {"gnu@9.1": prints("a"), "gnu@9.7": prints("b")}, "title = 'Quoting rules'")
    measure(store, "drain", {"slurm@24.11": cluster(), "slurm@26.05": cluster(True)}, subject="slurm")
    measure(store, "spare", {"slurm@24.11": cluster(), "slurm@26.05": cluster()}, subject="slurm")
    return store


@pytest.mark.parametrize(
    ("filters", "rows"),
    [
        ({}, ["drain", "spare", "alike", "apart"]),
        ({"subject": "coreutils"}, ["alike", "apart"]),
        ({"tag": "ls"}, ["alike"]),
        ({"q": "RULES quoting"}, ["apart"]),
        ({"q": "%"}, []),
        ({"divergent": "1"}, ["drain", "apart"]),
        ({"drains": "1"}, ["drain"]),
        ({"divergent": "1", "on": "gnu@9.7"}, []),
        ({"subject": "", "tag": "", "on": ""}, ["drain", "spare", "alike", "apart"]),
    ],
)
def test_filters_narrow_the_matrix(mixed, filters, rows):
    assert stems(ask(mixed, questions.ListRows, **filters).rows) == rows


def test_drains_counts_the_rows_that_it_leaves_out(mixed):
    found = ask(mixed, questions.ListDrains)
    assert (stems(found.grid.rows), found.not_draining) == (["drain"], 1)
    assert ask(mixed, questions.ListDrains, on="slurm@24.11").not_draining == 2


def test_drains_on_a_version_never_measured_reports_a_gap(mixed):
    [gap] = ask(mixed, questions.ListDrains, on="slurm@25.05").gaps
    assert list(map(str, gap.neighbours)) == ["slurm@24.11", "slurm@26.05"]


def test_a_drain_that_comes_only_now_and_then_is_listed(store):
    flaky = samples.reproducer(subject="slurm")
    samples.run(store, {"slurm@24.11": [cluster(True), cluster()]}, of=flaky, repeat=2)
    [row] = ask(store, questions.ListDrains).grid.rows
    assert "sometimes DRAINS (job COMPLETED; n1 drained: made up)" in row.remarks


def test_a_diff_lists_a_new_drain_that_comes_only_now_and_then(store):
    behaviours = {"slurm@24.11": cluster(), "slurm@26.05": [cluster(True), cluster()]}
    samples.run(store, behaviours, of=samples.reproducer(subject="slurm"), repeat=2)
    [difference] = ask(store, questions.Diff, from_="slurm@24", to="slurm@26").differences
    assert (difference.kind, difference.flaky) == (Kind.NEW_DRAIN, True)


def test_rows_that_an_edit_left_stale_are_counted(mixed):
    samples.run(mixed, {"slurm@22.05": cluster()}, of=samples.reproducer("ls -a", "sample/drain", "slurm"))
    assert stems(ask(mixed, questions.ListDrains).unanswered) == ["drain"]
    assert ask(mixed, questions.Diff, from_="slurm@24", to="slurm@26").neither == 1


def test_a_filter_does_not_make_a_measured_version_unmeasured(mixed):
    assert ask(mixed, questions.ListDrains, q="nothing has this").gaps == []
    assert ask(mixed, questions.ListRows, tag="ls", on="slurm@24.11").gaps == []
    [compared] = ask(mixed, questions.Compare, name="apart", on="gnu@9.7", against="gnu@9.1").rows
    assert len(list(compared.contrasts)) == 1


def test_two_builds_of_one_version_are_told_apart(mixed, monkeypatch):
    monkeypatch.setattr(samples, "target", lambda name, usual=samples.target: replace(usual(name), source="site"))
    measure(mixed, "apart", {"gnu@9.7": prints("c")}, "title = 'Quoting rules'")
    [row] = FORMATS[questions.ListRows].document(ask(mixed, questions.ListRows, q="apart"))["rows"]
    assert [group["targets"] for group in row["behaviours"]][1:] == [["gnu@9.7+sample-gnu-9.7"], ["gnu@9.7+site"]]
    with pytest.raises(InputError, match="several builds"):
        ask(mixed, questions.Diff, from_="gnu@9.1", to="gnu@9.7")


def test_a_version_never_measured_shows_its_neighbours_and_no_cell_of_its_own(mixed):
    answer = ask(mixed, questions.ShowTargets, on="slurm@25.05")
    assert list(answer.results) == []
    assert {str(result.target) for result in answer.of_neighbours.results} == {"slurm@24.11", "slurm@26.05"}


def test_a_diff_puts_the_worst_first_and_counts_what_it_could_not_compare(store):
    same = cluster()
    after = {
        "a-wording": replace(same, stderr="x"),
        "b-output": replace(same, stdout="x"),
        "c-exit": replace(same, exit_code=1, stdout="x"),
        "d-drain": cluster(True),
        "e-same": same,
        "f-erred": None,
    }
    for name, behaviour in after.items():
        measure(store, name, {"slurm@24.11": same, "slurm@26.05": behaviour}, subject="slurm")
    measure(store, "g-new", {"slurm@26.05": same}, subject="slurm")
    diff = ask(store, questions.Diff, from_="slurm@24", to="slurm")
    assert [each.kind for each in diff.differences] == [
        Kind.NEW_DRAIN,
        Kind.EXIT_CODE,
        Kind.OUTPUT,
        Kind.WORDING,
    ]
    assert (diff.compared, stems(diff.only_before), stems(diff.only_after)) == (5, ["f-erred"], ["g-new"])
    assert all(word in diff.limits for word in ("accounting", "cgroups", "GPUs", "mix versions"))


def test_a_diff_does_not_compare_a_stale_outcome(mixed):
    samples.run(mixed, {"gnu@9.7": prints("c")}, of=samples.reproducer("ls -a", "sample/apart"))
    diff = ask(mixed, questions.Diff, from_="gnu@9.1", to="gnu@9.7")
    assert (diff.compared, diff.differences, stems(diff.only_after)) == (1, [], ["apart"])


def test_a_diff_with_a_version_never_measured_compares_nothing(mixed):
    diff = ask(mixed, questions.Diff, from_="slurm@25.05", to="slurm@26.05")
    assert (diff.compared, [gap.selector for gap in diff.gaps]) == (0, ["slurm@25.05"])


@pytest.mark.parametrize(
    ("a", "b", "cause"), [("gnu", "slurm", "runs on both"), ("gnu", "gnu@9.7", "both mean gnu@9.7")]
)
def test_a_diff_needs_two_versions_of_one_subject(mixed, a, b, cause):
    with pytest.raises(InputError, match=cause):
        ask(mixed, questions.Diff, from_=a, to=b)


def test_search_puts_an_exact_match_before_a_similar_line(store):
    measure(store, "like", {"gnu@9.1": prints("", 2, "ls: cannot access 'x': No such file\n"), "gnu@9.7": prints("")})
    measure(store, "very", {"gnu@9.1": prints("ls: cannot access 'y': No such file\n")})
    very, like = ask(store, questions.Search, q="ls: cannot  access 'y': no such file").hits
    assert (very.exact, very.where, stems(place.row for place in very.places)) == (True, ["stdout"], ["very"])
    assert (like.exact, list(map(str, like.places[0].silent))) == (False, ["gnu@9.7"])


def test_search_finds_a_drains_reason_but_no_one_off(mixed):
    samples.run(mixed, {"gnu@9.1": prints("made up")}, kept=False)
    [hit] = ask(mixed, questions.Search, q="made up").hits
    assert list(map(str, hit.targets)) == ["slurm@26.05"]


def test_a_pattern_names_the_versions_that_it_misses_and_offers_one_that_holds(store):
    measure(
        store, "one", {"gnu@9.1": prints("", 2, "bad option (-x).\n"), "gnu@9.7": prints("", 2, "odd flag (-x).\n")}
    )
    [row] = ask(store, questions.Match, name="one", pattern="^bad").rows
    assert (list(map(str, row.missed)), row.shared.text) == (["gnu@9.7"], "(-x).")
    assert ask(store, questions.Match, name="one", pattern=row.suggestion).rows[0].missed == []
    assert ask(store, questions.Match, name="one", pattern="x", stream="stdout").rows[0].matched == []


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(a|aa)+$", "ran for over"),
        ("(", "not a regular expression"),
        ("(?x)(a{9999})#\n{9999}", "needs over|ran for over"),
        ("(?R)a", "needs over|ran for over"),
    ],
)
def test_a_slow_or_wrong_pattern_gets_a_message(store, monkeypatch, pattern, cause):
    monkeypatch.setattr(matcher, "SECONDS", 0.1)
    measure(store, "one", {"gnu@9.1": prints("a" * 200 + "!")})
    with pytest.raises(InputError, match=cause):
        ask(store, questions.Match, name="one", pattern=pattern)


def test_any_behaviour_can_be_the_one_that_others_are_compared_with(store):
    measure(store, "one", {"gnu@9.1": prints("a"), "gnu@9.4": prints("b", 1), "gnu@9.7": prints("b", 1, "c")})
    [compared] = ask(store, questions.Compare, name="one", against="gnu@9.4").rows
    assert [contrast.differing_in for _, contrast in compared.contrasts] == ["exit code, stdout", "only error text"]


def test_a_cells_history_letters_its_behaviours_from_the_oldest(store):
    for behaviour in (prints("a"), None, prints("b"), prints("a")):
        measure(store, "one", {"gnu@9.1": behaviour})
    [evidence] = ask(store, questions.ShowRaw, name="one").cells
    assert [past.sign for past in evidence.history] == ["A", "error", "B", "B", "A", "A"]


def rehearse(store):
    rehearsal = Rehearsal("lab", "slurm@24.11", "slurm@26.05")
    request_run(store, Request([], rehearsal=rehearsal), samples.offer(), RunOptions(run=REHEARSAL))


def every_question(store):
    """Returns one question of each kind, with the parameters that it requires."""
    [result, *_] = questions.Show(name="apart").answer(store).results
    needed = {
        "name": "apart",
        "pattern": "a",
        "key": result.record.event.cell.key,
        "outcome": str(result.record.id),
        "run": result.record.event.run,
        "from": "gnu@9.1",
        "to": "gnu@9.7",
    }
    own = {
        questions.Search: {"q": "a"},
        questions.ShowTargets: {"on": "gnu"},
        questions.ShowRehearsal: {"run": REHEARSAL},
    }
    return [read_question(kind, {k: [v] for k, v in (needed | own.get(kind, {})).items()}) for kind in FORMATS]


def test_as_of_gives_each_answer_as_it_was(mixed):
    rehearse(mixed)
    with mixed.read() as tx:
        then = last_event_time(tx)
    dated = [question for question in every_question(mixed) if hasattr(question, "as_of")]

    def documents(**as_of):
        return [FORMATS[type(each)].document(replace(each, **as_of).answer(mixed)) for each in dated]

    before = documents()
    measure(
        mixed, "apart", {"gnu@9.1": prints("a a"), "gnu@9.7": prints("z"), "gnu@9.10": prints("a")}, "title = 'New'"
    )
    measure(mixed, "spare", {"slurm@24.11": cluster(True), "slurm@26.05": cluster()}, subject="slurm")
    assert documents(as_of=then) == before
    same = {type(each) for each, old, new in zip(dated, before, documents(), strict=True) if old == new}
    assert same == {questions.RunStatus, questions.RunAnswer, questions.ShowRehearsal}


def test_a_question_survives_being_written_as_a_url(mixed):
    with mixed.read() as tx:
        extra = {"as_of": last_event_time(tx), "on": (parse_selector("gnu>=9.1"),), "param": {"A": ("x=y", "")}}
    for question in every_question(mixed):
        question = replace(question, **{name: value for name, value in extra.items() if hasattr(question, name)})
        assert read_question(type(question), written(question)) == question


def test_no_question_reads_the_whole_history(tmp_path):
    store, plans = open_store(tmp_path / "store.db"), []
    measure(store, "apart", {"gnu@9.1": prints("a"), "gnu@9.7": prints("b")})
    rehearse(store)
    with store.read() as tx:
        then = last_event_time(tx)

        @event.listens_for(tx.engine, "before_cursor_execute")
        def explain(connection, cursor, statement, parameters, context, many):
            plans.extend(row[3] for row in cursor.connection.execute(f"EXPLAIN QUERY PLAN {statement}", parameters))

    for question in every_question(store):
        question.answer(store)
        if hasattr(question, "as_of"):
            replace(question, as_of=then).answer(store)
    store.close()
    assert any(step.startswith("SEARCH events") for step in plans)
    assert [step for step in plans if step.startswith(("SCAN events", "SCAN outcomes", "SCAN blobs"))] == []


def test_two_stores_with_the_same_positions_do_not_share_an_answer(tmp_path):
    printed = []
    for name in ("first", "second"):
        with closing(open_store(tmp_path / name)) as store:
            measure(store, "one", {"gnu@9.1": prints(name)})
            printed += [result.behaviour.stdout for result in ask(store, questions.Show, name="one").results]
    assert printed == ["first", "second"]
