"""The search alone, on real repositories. A commit's behaviour is looked up by its subject line."""

import threading
from functools import cache
from types import SimpleNamespace

import pytest

from crossver.domain.errors import BuildError, InputError
from crossver.domain.targets.commit_search import MAX_SKIPS_IN_A_ROW, Conclusion, read_range, search
from crossver_workers.git_repositories import open_repository
from tests.support.histories import descendants, line, numbered, with_a_merge, write_history


class Repository:
    def __init__(self, folder, parents, **options):
        self.parents = parents
        real = open_repository(str(write_history(folder / "repo", parents, **options)), folder, threading.Event())
        # Thousands of searches ask git the same few hundred questions.
        queries = "commit_of", "described", "between", "halving", "merge_base"
        self.history = SimpleNamespace(**{name: cache(getattr(real, name)) for name in queries})

    def search(self, commits, *changes, broken=(), failed_before=()):
        """Each change is a set of the commits that have it."""
        self.tried = []

        def trial(commit, steps_left):
            self.tried.append(commit.subject)
            return None if commit.subject in broken else tuple(commit.subject in change for change in changes)

        failed = [self.history.commit_of(name) for name in failed_before]
        return search(self.history, read_range(self.history, commits, ""), trial, failed)

    def since(self, *names):
        return descendants(self.parents, *names)

    def range(self, old, new):
        return "..".join(self.history.commit_of(name)[:12] for name in (old, new))


def names(commits):
    return [commit.subject for commit in commits]


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    return Repository(tmp_path_factory.mktemp("merged"), with_a_merge())


@pytest.fixture(scope="module")
def straight(tmp_path_factory):
    return Repository(tmp_path_factory.mktemp("straight"), line(numbered("m", 0, 300)))


def test_64_commits_take_at_most_10_builds_wherever_the_change_and_a_broken_commit_are(merged):
    parents = merged.parents
    assert len(parents) == 64
    for culprit in list(parents)[1:]:
        for broken in list(parents)[1:-1]:
            found = merged.search("m0..m51", merged.since(culprit), broken=[broken])
            assert len(merged.tried) <= 10, (culprit, broken, merged.tried)
            assert culprit in names(found.candidates), (culprit, broken)
            if broken != culprit and broken not in parents[culprit]:
                assert (found.conclusion, names(found.sides)[1]) == (Conclusion.FOUND, culprit), broken
                assert names(found.sides)[0] in parents[culprit]


@pytest.mark.parametrize(("broken", "candidates"), [("m9", ["m9", "m10"]), ("m10", ["m10", "m11"])])
def test_a_broken_commit_beside_the_change_leaves_two_candidates(merged, broken, candidates):
    found = merged.search("m0..m51", merged.since("m10"), broken=[broken])
    assert (found.conclusion, names(found.candidates)) == (Conclusion.HIDDEN, candidates)


@pytest.mark.parametrize("culprit", [3, 98, 203, 290])
def test_a_long_broken_stretch_is_not_tried_commit_by_commit(straight, culprit):
    found = straight.search("m0..m300", straight.since(f"m{culprit}"), broken=numbered("m", 100, 200))
    assert names(found.candidates) == [f"m{culprit}"]
    assert len(straight.tried) <= 24


def test_a_search_in_which_nothing_builds_gives_up_and_the_next_tries_other_commits(straight):
    broken = numbered("m", 1, 299)
    found = straight.search("m0..m300", straight.since("m7"), broken=broken)
    first = straight.tried[2:]
    assert (found.conclusion, len(found.candidates), len(first)) == (Conclusion.HIDDEN, 300, MAX_SKIPS_IN_A_ROW)
    straight.search("m0..m300", straight.since("m7"), broken=broken, failed_before=first)
    assert len({*first, *straight.tried[2:]}) == 2 * MAX_SKIPS_IN_A_ROW


def test_a_resumed_search_tries_the_same_commits_but_not_those_that_failed(straight):
    broken = numbered("m", 140, 160)
    straight.search("m0..m300", straight.since("m40"), broken=broken)
    first = straight.tried
    failed = [name for name in first if name in broken]
    straight.search("m0..m300", straight.since("m40"), broken=broken, failed_before=failed)
    assert len(failed) > 1
    assert straight.tried == [name for name in first if name not in failed]


def test_an_earlier_failure_never_hides_the_answer(merged):
    found = merged.search("m0..m51", merged.since("s5"), failed_before=merged.parents)
    assert (found.conclusion, names(found.candidates)) == (Conclusion.FOUND, ["s5"])


def test_of_two_changes_the_first_is_found_and_the_range_of_the_other_is_given(merged):
    changes = merged.since("m7"), merged.since("m44")
    found = merged.search("m0..m51", *changes)
    assert (names(found.candidates), found.next_range) == (["m7"], merged.range("m7", "m51"))
    following = merged.search(found.next_range, *changes)
    assert (names(following.candidates), following.next_range) == (["m44"], None)


def test_a_merge_is_found_if_only_both_branches_together_make_the_change(merged):
    found = merged.search("m0..m51", merged.since("m30") & merged.since("s3"))
    assert (names(found.candidates), found.merges_alike) == (["m36"], True)


def test_a_branch_that_left_before_the_old_behaviour_came_is_not_blamed(tmp_path):
    repository = Repository(tmp_path, with_a_merge(fork=2, side=50, merge=10))
    found = repository.search("m6..m13", repository.since("m4"), repository.since("m12"))
    assert any(name.startswith("s") for name in repository.tried)
    assert (found.conclusion, names(found.sides)) == (Conclusion.FOUND, ["m11", "m12"])
    found = repository.search("m6..m13", repository.since("m4"), repository.since("s30"))
    assert (names(found.sides), found.merges_alike) == (["m9", "m10"], False)


def test_the_first_commit_of_an_unrelated_history_is_not_blamed(tmp_path):
    parents = line(["m0", "m1"]) | line(numbered("s", 1, 9)) | {"m2": ["m1", "s9"], "m3": ["m2"]}
    repository = Repository(tmp_path, parents)
    found = repository.search("m0..m3", repository.since("m0"), repository.since("m3"))
    assert names(found.sides) == ["m2", "m3"]


def test_an_old_end_on_a_release_branch_is_searched_from_where_the_branch_left(merged):
    assert names(merged.search("s12..m35", merged.since("m25")).candidates) == ["m25"]
    found = merged.search("s12..m35", merged.since("s4"))
    assert (found.conclusion, found.next_range) == (Conclusion.ON_OLD_BRANCH, merged.range("m20", "s12"))
    assert merged.search("s12..m35", merged.since("m25"), broken=["m20"]).conclusion is Conclusion.NOT_MEASURED


def test_nothing_between_the_ends_is_tried_if_they_are_alike_or_one_is_skipped(merged):
    assert merged.search("m0..m51", merged.since("m9") - merged.since("m40")).conclusion is Conclusion.ALIKE
    assert merged.tried == ["m0", "m51"]
    assert merged.search("m0..m51", merged.since("m9"), broken=["m51"]).conclusion is Conclusion.NOT_MEASURED
    assert merged.tried == ["m0", "m51"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        *((text, "write OLD..NEW") for text in ("m1", "m1...m5", "..m5", "m1..m2..m3", "")),
        ("m5..m1", 'write "m1..m5"'),
        ("m51..main", "both ends"),
        *((f"{ref}..m5", "has no branch, tag or commit") for ref in ("m99", "--all", "^m1", "m1^{tree}", "\x1b[2J")),
    ],
)
def test_a_wrong_range_is_refused(merged, text, said):
    with pytest.raises((InputError, BuildError), match=said) as raised:
        read_range(merged.history, text, "")
    assert str(raised.value).isprintable()


def test_a_range_without_a_new_end_ends_at_the_default(merged):
    assert read_range(merged.history, "m1..", "s3").new.subject == "s3"


def test_ends_that_share_no_history_are_refused(tmp_path):
    with pytest.raises(InputError, match="share no history"):
        read_range(Repository(tmp_path, {"a": [], "b": []}).history, "a..b", "")


def test_odd_refs_and_subjects_stay_text(tmp_path):
    odd, subject = "$(id);`é`'\"(dist=9)", "commit \x1b[2J %s\x0b é"
    repository = Repository(tmp_path, line(["m0", odd, "m2"]), subjects={odd: subject})
    assert names(repository.search("m0..m2", {subject, "m2"}).candidates) == [subject]
    assert read_range(repository.history, f"m0..{odd}", "").new.subject == subject
