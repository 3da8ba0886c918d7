from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.targets.versions import Version

NUMBERS = st.lists(st.integers(0, 12), min_size=1, max_size=4)


def version(numbers):
    return Version(".".join(map(str, numbers)))


def test_versions_are_ordered_by_component_with_candidates_before_their_release():
    texts = ["0.0.30", "0.12.0", "8.32", "9.1", "9.2", "9.10", "24.11.0-rc1", "24.11.0rc2", "24.11.0", "24.11.0.1"]
    assert all(Version(low) < Version(high) for low, high in pairwise(texts))


def test_commits_are_in_the_order_of_their_history_between_the_releases():
    texts = ["24.11.5", "24.11.5.r99.gfffffff", "24.11.5.r1234.g1a2b3c4", "24.11.5a.r1300.g0000000", "24.11.6"]
    texts += [
        "25.11.0-0pre1.r69000.gabcdef0",
        "25.11.0-0rc1",
        "25.11.0-0rc1.r70001.g0012345",
        "25.11.0-0rc2",
        "25.11.0",
    ]
    assert all(Version(low) < Version(high) for low, high in pairwise(texts))
    assert [str(Version(text)) for text in texts] == texts


def test_commits_with_as_many_ancestors_are_two_versions():
    assert Version("9.7.r64.g0a12345") != Version("9.7.r64.g00a12345")
    assert Version("9.7.r64.gabcdef0").commit == "abcdef0"


def test_a_version_keeps_its_zero_but_is_found_without_it():
    assert str(Version("22.05")) == "22.05"
    assert {Version("22.05")} == {Version("22.5")}


def test_a_series_holds_whole_components_only():
    assert Version("24.11.5").within(Version("24.11"))
    assert not Version("9.10").within(Version("9.1"))
    assert not Version("24.11").within(Version("24.11.5"))


@pytest.mark.parametrize("text", ["", "latest", "9.", ".9", "9..1", "9 1", "9.1\n", "٩", "9" * 19, "1." * 40 + "1"])
def test_other_text_is_not_a_version(text):
    with pytest.raises(ValueError, match="is not a version"):
        Version(text)


@given(NUMBERS, NUMBERS)
def test_versions_compare_as_their_numbers_do(one, other):
    assert (version(one) < version(other)) == (one < other)
    assert (version(one) == version(other)) == (one == other)
    assert version(one).within(version(other)) == (one[: len(other)] == other)
