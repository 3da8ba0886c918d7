"""Builds from git as targets, on made-up records."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossver.app.queries import questions
from crossver.app.queries.changes import changes_of, news_of
from crossver.app.runs.request import RunOptions
from crossver.app.targets.images import record_images
from crossver.domain.events import Trigger
from crossver.domain.outcomes.expectations import judge
from crossver.domain.outcomes.model import Outcome
from crossver.domain.reproducers.acceptance import Measured, amend
from crossver.domain.targets.compiled import CODE
from crossver.domain.targets.roles import resolve
from crossver.domain.targets.selectors import select
from crossver.domain.targets.spans import column_names, listed
from crossver.domain.targets.typed_selectors import read_selectors
from crossver.render.formats import FORMATS
from crossver.store.events.log import appending
from crossver.store.reads import records
from crossver.web.app import create_app
from tests.support import samples

A, B = map(samples.prints, "ab")
RELEASE = "gnu@9.7+trixie"
FIRST, SECOND, THIRD = (f"gnu@9.7.{commit}+main" for commit in ("r9.gfedcba9", "r64.gabcdef0", "r100.g0012345"))
ALL = [samples.target(name) for name in (RELEASE, FIRST, SECOND, THIRD)]


def named(text, among=ALL):
    return [target.selector for target in select(read_selectors(text), among)]


def night(store, does, **options):
    return samples.run(store, does, run_options=RunOptions(Trigger.SCHEDULE), **options)


def columns(store, on=""):
    [grid] = questions.ListRows(on=read_selectors(on) if on else ()).answer(store).grids
    return [target.selector for target in grid.targets]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gnu@9.7", [RELEASE, FIRST, SECOND, THIRD]),
        ("gnu@9.7.r64", [SECOND]),
        ("gnu@9.7.r6", []),
        ("gnu@9.7.r64.gabcdef1", []),
        ("gnu@9.7.r9..9.7.r64", [FIRST, SECOND]),
        ("gnu>9.7.r9", [SECOND, THIRD]),
        ("gnu@latest", [THIRD]),
        ("gnu 9.7.r9.gfedcba9 9.7.r100.g0012345", [FIRST, THIRD]),
    ],
)
def test_selectors_name_commits(text, expected):
    assert named(text) == expected


@given(
    st.sampled_from(["24.11.5", "25.11.0-0rc1", "9.7.64-1a2b3", "9.7.64-12345"]),
    st.lists(st.text("0123456789abcdef", min_size=7, max_size=7), min_size=2, max_size=2),
)
def test_commits_can_be_typed_as_answers_print_them(reported, ids):
    commits = [samples.target(f"slurm@{reported}.r{count}.g{id}+main") for count, id in enumerate(ids, 9)]
    for text in (listed(commits), listed(commits).replace(",", ""), ", ".join(each.selector for each in commits)):
        assert named(text, commits) == [each.selector for each in commits]
    for commit, name in column_names(commits).items():
        assert named(f"slurm {name}", commits) == [commit.selector]


def test_a_column_keeps_the_id_only_if_two_commits_have_as_many_ancestors():
    other = samples.target("gnu@9.7.r64.g1111111+fork")
    assert list(column_names([*ALL[1:3], other]).values()) == ["9.7.r9", "9.7.r64.gabcdef0", "9.7.r64.g1111111"]


def test_where_one_target_fits_a_release_is_not_taken_for_a_later_commit(store):
    assert resolve(["gnu@9.7", "gnu@9"], ALL, ()) == {"gnu@9.7": ALL[0], "gnu@9": ALL[-1]}
    samples.run(store, {RELEASE: A, SECOND: B})
    old, new = read_selectors("gnu@9.7, gnu@9.7.r64")
    diff = questions.Diff(from_=old, to=new).answer(store)
    assert (diff.before, diff.after, len(diff.differences), diff.passed_over) == (ALL[0], ALL[2], 1, [])


@pytest.mark.parametrize(
    ("does", "written"),
    [
        ([A, B, B, B], ["gnu@9.7+trixie", "gnu@9.7+main"]),
        ([A, A, B, B], ["gnu@9.7+trixie", "gnu@9.7.r9.gfedcba9", "gnu@9.7.r64.gabcdef0", "gnu@9.7.r100.g0012345"]),
    ],
)
def test_accepting_names_a_commit_only_where_its_branch_will_not_do(does, written):
    old, cells = samples.reproducer(), list(zip(ALL, does, strict=True))
    entries = amend(old, [Measured({}, target, Outcome(seen)) for target, seen in cells]).entries
    assert [text for entry in entries for text in entry.on] == written
    new = replace(old, expectations=entries)
    for target, seen in cells:
        assert [bool(judge(new, {}, target, each).failures) for each in (A, B)] == [seen != A, seen != B]


def test_a_commit_is_compared_with_the_one_before_it_and_not_with_a_nearer_source(store):
    fork = "gnu@9.7.r50.g5555555+fork"
    night(store, {FIRST: A, fork: B})
    assert changes_of(store, night(store, {SECOND: A, fork: B})) == []
    [change] = changes_of(store, night(store, {THIRD: B, fork: B}))
    assert (change.cause, change.why) == ("new-version", "the source main moved to another commit, abcdef0..0012345")


@pytest.mark.parametrize("then", [FIRST, "gnu@9.7.r8.g8888888+main"])
def test_a_branch_that_is_rewound_is_compared_with_where_it_was(store, then):
    night(store, {FIRST: A})
    night(store, {SECOND: B})
    assert [change.summary for change in changes_of(store, night(store, {then: A}))] == ["b → a"]
    assert columns(store) == [then]
    samples.run(store, {RELEASE: B})
    old, new = read_selectors("gnu+trixie, gnu+main")
    assert questions.Diff(from_=old, to=new).answer(store).after.selector == then


def test_an_edit_on_the_night_of_a_new_commit_is_the_cause(store):
    night(store, {RELEASE: A, FIRST: A})
    [change] = changes_of(store, night(store, {RELEASE: A, SECOND: B}, of=samples.reproducer("ls -l")))
    assert change.why == "the reproducer was edited, and the commit before was fedcba9"


def test_an_expectation_that_goes_on_failing_is_news_on_one_commit_only(store):
    script = samples.reproducer("# /// crossver\n# [[expect]]\n# exit_code = 1\n# ///\nls")
    runs = [night(store, {commit: A}, of=script) for commit in (FIRST, SECOND)]
    assert [len(news_of(store, run).newly_failed) for run in runs] == [1, 0]


def test_a_flaky_cell_or_a_race_is_no_change_on_the_next_commit(store):
    night(store, {FIRST: A})
    night(store, {FIRST: [B, A]})
    assert changes_of(store, night(store, {SECOND: B})) == []
    race = samples.reproducer('# /// crossver\n# race = "two writers"\n# ///\nls', "sample/race")
    night(store, {SECOND: A}, of=race)
    assert changes_of(store, night(store, {THIRD: B}, of=race)) == []


def test_a_branch_has_one_column_unless_a_version_is_asked_for(store):
    for commit in (FIRST, SECOND, THIRD):
        night(store, {RELEASE: A, commit: A})
    assert columns(store) == columns(store, "gnu") == [RELEASE, THIRD]
    assert columns(store, "gnu@9.7") == [RELEASE, FIRST, SECOND, THIRD]
    assert questions.Show(name="one").answer(store).sections[0].targets == [ALL[0], ALL[-1]]
    listing = FORMATS[questions.ListTargets].printed(questions.ListTargets().answer(store), "text").text
    assert "r64" not in listing
    assert "leaves out 2 earlier commits" in listing
    page = create_app(store).test_client().get("/targets/gnu@9.7.r64.gabcdef0%2Bmain").text
    assert "gnu 9.7.r64.gabcdef0: 1 row" in page


def test_a_row_keeps_its_last_commit_and_lacks_no_earlier_one(store):
    night(store, {FIRST: A}, of=samples.reproducer(id="sample/once"))
    for commit in (SECOND, THIRD):
        night(store, {commit: A})
    assert columns(store) == [FIRST, THIRD]
    assert questions.Show(name="one", on=read_selectors("gnu@9.7")).answer(store).gaps == []
    rows = FORMATS[questions.ListRows].document(questions.ListRows().answer(store))["rows"]
    assert [row["not_measured"] for row in rows] == [["gnu@9.7.r100.g0012345"], []]


def test_other_code_makes_outcomes_stale_and_a_run_from_before_the_edit_does_not_undo_that(store):
    [(source, packaged)] = samples.offer(RELEASE).pairs
    first, second = (replace(packaged, digest=code * 64, packages={CODE: code}) for code in "ab")
    older_run = samples.run(store, {RELEASE: A})

    def stale_after(image, run=""):
        with appending(store) as log:
            record_images(log, [(source, image)], run=run)
            return records.images_of_edited_code(log.tx)

    assert stale_after(first) == {packaged.digest}
    assert stale_after(second) == stale_after(first, older_run) == {packaged.digest, first.digest}
    assert stale_after(first, samples.request(store, "gnu@9.1+other")) == {packaged.digest, second.digest}
