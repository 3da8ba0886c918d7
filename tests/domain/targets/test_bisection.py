from itertools import pairwise
from math import ceil, log2

from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.targets.bisection import between, boundaries, next_tries


def search(truth, free=()):
    """What it has seen in the end, and what it tried. None in `truth` is a version that gives no behaviour."""
    versions, tries = range(len(truth)), []
    seen = {version: truth[version] for version in free if version < len(truth)}
    while wanted := next_tries(versions, seen):
        assert not seen.keys() & wanted
        tries += wanted
        seen |= {version: truth[version] for version in wanted}
    assert len(set(tries)) == len(tries)
    return seen, tries


free = st.sets(st.integers(0, 60), max_size=6)


@given(st.lists(st.sampled_from(["A", "B", "C", None]), max_size=60), free)
def test_a_boundary_is_between_neighbours_that_differ_once_the_broken_are_stepped_over(truth, free):
    seen, _ = search(truth, free)
    versions = range(len(truth))
    working = [version for version in versions if truth[version]]
    real = [(low, high) for low, high in pairwise(working) if truth[low] != truth[high]]
    found = boundaries(versions, seen)
    assert set(found) <= set(real)
    assert all(version in seen for sides in found for version in between(versions, *sides))
    if truth.count(None) < 3:
        assert seen.keys() >= {*working[:1], *working[-1:]}
    assert bool(found) == (len(set(filter(None, seen.values()))) > 1)


@given(st.lists(st.integers(1, 200), min_size=2, max_size=5), free)
def test_where_no_behaviour_returns_all_boundaries_are_found_in_log_n_tries_each(lengths, free):
    truth = [behaviour for behaviour, length in enumerate(lengths) for _ in range(length)]
    seen, tries = search(truth, free)
    real = [(low, high) for low, high in pairwise(range(len(truth))) if truth[low] != truth[high]]
    assert boundaries(range(len(truth)), seen) == real
    assert len(tries) <= 2 + len(real) * ceil(log2(len(truth)))


@given(st.integers(1, 500))
def test_versions_that_all_agree_cost_five_tries_at_most(count):
    seen, tries = search("A" * count)
    assert len(tries) <= 5
    assert boundaries(range(count), seen) == []


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 20), free)
def test_a_behaviour_that_comes_and_goes_is_found_if_it_lasts_over_a_quarter(before, after, extra, free):
    during = (before + after) // 3 + 1 + extra
    truth = "A" * before + "B" * during + "A" * after
    found = boundaries(range(len(truth)), search(truth, free)[0])
    assert found == [(before - 1, before), (before + during - 1, before + during)]


@given(st.integers(0, 300), st.integers(1, 50), st.integers(1, 50))
def test_versions_too_old_to_build_are_not_tried_one_by_one(broken, old, new):
    truth = [None] * broken + ["A"] * old + ["B"] * new
    seen, tries = search(truth)
    assert boundaries(range(len(truth)), seen) == [(broken + old - 1, broken + old)]
    assert broken in seen
    assert len(tries) <= 5 + 2 * ceil(log2(len(truth)))


@given(st.integers(1, 500))
def test_it_gives_up_where_nothing_can_be_built(count):
    assert len(search([None] * count)[1]) <= 7


def test_a_short_one_is_missed_unless_it_was_free():
    truth = "ABAAAAAAAAAAAAAA"
    assert boundaries(range(16), search(truth)[0]) == []
    assert boundaries(range(16), search(truth, free=[1])[0]) == [(0, 1), (1, 2)]
