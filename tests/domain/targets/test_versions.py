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
