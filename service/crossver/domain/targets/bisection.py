"""The search for boundaries along versions that are in order.

`seen` has the versions that were tried: each with its behaviour, or with None where it gave none and is stepped over.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import groupby, pairwise, takewhile
from typing import TypeVar

V = TypeVar("V", bound=Hashable)

_DIVISIONS = 4
"""While all tried versions agree, the search splits any untried stretch longer than the whole divided by this."""
_STEPS = 3
"""After this many failures at one end, the search halves instead of stepping.

A registry may hold dozens of versions that are too old to build.
"""


def next_tries(versions: Sequence[V], seen: Mapping[V, Hashable | None]) -> list[V]:
    """Returns the versions to try next, which can run in parallel. The list is empty once the search is over."""
    if ends := list(dict.fromkeys([*_outermost(versions, seen), *_outermost(versions[::-1], seen)])):
        return ends
    if found := boundaries(versions, seen):
        stretches = [[each for each in between(versions, *sides) if each not in seen] for sides in found]
    else:
        # Equal ends prove nothing, and whoever bisects expects a difference: look inside before giving up.
        untried = (list(stretch) for tried, stretch in groupby(versions, key=seen.__contains__) if not tried)
        stretches = [stretch for stretch in untried if len(stretch) * _DIVISIONS > len(versions)]
    return [stretch[len(stretch) // 2] for stretch in stretches if stretch]


def _outermost(versions: Sequence[V], seen: Mapping[V, Hashable | None]) -> list[V]:
    """Returns the next version to try, if any, in the search for the first one that has a behaviour."""
    outside = list(takewhile(lambda version: seen.get(version) is None, versions))
    untried = [version for version in outside if version not in seen]
    if len(outside) - len(untried) < _STEPS:
        return untried[:1]
    if len(outside) == len(versions):
        return []
    inner = list(takewhile(lambda version: version not in seen, reversed(outside)))
    return [inner[len(inner) // 2]] if inner else []


def boundaries(versions: Sequence[V], seen: Mapping[V, Hashable | None]) -> list[tuple[V, V]]:
    """Returns the pairs of versions that differ and have no version with a known behaviour between them."""
    answered = [version for version in versions if seen.get(version) is not None]
    return [(before, after) for before, after in pairwise(answered) if seen[before] != seen[after]]


def between(versions: Sequence[V], before: V, after: V) -> list[V]:
    return list(versions[versions.index(before) + 1 : versions.index(after)])
