from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.blame.search import smallest_set

TOOLS = [f"tool{number:02}" for number in range(40)]


@given(st.frozensets(st.sampled_from(TOOLS), min_size=1))
def test_tools_that_only_have_the_effect_together_are_found(needed):
    assert smallest_set(TOOLS, lambda tools: needed <= tools) == needed


def test_no_set_is_found_if_all_the_tools_lack_the_effect():
    assert smallest_set(TOOLS, lambda tools: False) is None
    assert smallest_set([], lambda tools: True) is None


@given(st.sets(st.frozensets(st.sampled_from("abcde"), min_size=1)))
def test_a_found_set_has_the_effect_and_needs_each_tool_however_the_tools_interact(effective):
    effective.add(frozenset("abcde"))

    found = smallest_set("abcde", effective.__contains__)

    assert found in effective
    assert not any(found - {tool} in effective for tool in found)
