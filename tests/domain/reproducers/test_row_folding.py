from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.reproducers.row_folding import columns, fold


def test_parameters_that_make_no_difference_fold_away():
    looks = {row: row[1] for row in product("ab", "xy", "12")}
    assert [columns(group) for group in fold(looks)] == [[("a", "b"), (each,), ("1", "2")] for each in "xy"]


def test_rows_that_differ_in_two_parameters_stay_apart():
    assert len(fold({("a", "x"): 0, ("b", "y"): 0})) == 2


@given(st.dictionaries(st.tuples(*[st.sampled_from("abc")] * 3), st.booleans()))
def test_a_folded_row_claims_exactly_the_rows_in_it_and_they_look_alike(looks):
    groups = fold(looks)
    assert sorted(row for group in groups for row in product(*columns(group))) == sorted(looks)
    assert all(len({looks[row] for row in group}) == 1 for group in groups)
