"""Searches for the smallest set of tools that has some effect."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias

Tools: TypeAlias = frozenset[str]

_TRIES = 6
"""This many tries find one tool among 64. With fewer tools, the spare tries favour the first ones."""


def smallest_set(tools: Sequence[str], has_effect: Callable[[Tools], bool]) -> Tools | None:
    """Returns a set that has the effect and needs each of its tools, or None if all the tools together lack it.

    The likeliest tools should come first. The empty set is taken to have no effect, and no set is tried twice.
    """
    has_effect = cache(has_effect)
    found, left = Tools(), list(tools)
    while left:
        count = _shortest_start(left, found, has_effect)
        found, left = found | {left[count - 1]}, left[: count - 1]
        if has_effect(found):
            return _without_spares(found, has_effect)
        if not has_effect(found.union(left)):
            break
    return None


def _shortest_start(tools: Sequence[str], found: Tools, has_effect: Callable[[Tools], bool]) -> int:
    """Returns how many of the first tools `found` needs for the effect. It assumes that all of them are enough."""
    too_few, enough = 0, len(tools)
    # If several tools are needed, they tend to be neighbours, because the likely ones were put first.
    if found and enough > 1:
        if not has_effect(found.union(tools[:-1])):
            return enough
        enough -= 1
    tries = max(_TRIES, (enough - 1).bit_length())
    while enough - too_few > 1:
        tries -= 1
        count = max(too_few + 1, enough - (1 << tries))
        too_few, enough = (too_few, count) if has_effect(found.union(tools[:count])) else (count, enough)
    return enough


def _without_spares(found: Tools, has_effect: Callable[[Tools], bool]) -> Tools:
    """One tool may undo what another does, so a tool that was needed in a larger set may not be needed in this one."""
    spare = next((tool for tool in sorted(found) if len(found) > 1 and has_effect(found - {tool})), None)
    return found if spare is None else _without_spares(found - {spare}, has_effect)
