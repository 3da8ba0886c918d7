"""Tells a real difference from a flaky one check by check, so that one flaky check cannot hide another's change."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from crossver.domain.checks.comparing import varying
from crossver.domain.checks.model import MISSING, results_of
from crossver.domain.outcomes.model import Behaviour

Fact: TypeAlias = str | None
"""This is a check's name, or None for all the rest of a behaviour."""


def steady_differences(sides: Sequence[Sequence[Behaviour]]) -> set[Fact]:
    """Takes all the behaviours that each side was seen to have. Returns the facts on which no choice of them agrees."""
    names = varying([seen for side in sides for seen in side])
    each = [_values(side, names) for side in sides]
    facts: list[Fact] = [None, *names]
    return {fact for fact in facts if not set.intersection(*(side[fact] for side in each if side[fact]))}


def changed_facts(before: Behaviour, now: Sequence[Behaviour], flaky: Iterable[Sequence[Behaviour]]) -> set[Fact]:
    """Leaves out a fact whose new value is one that it took by chance, in one of these groups of repeats."""
    facts = steady_differences([[before], now])
    names = [fact for fact in facts if fact is not None]
    ours = _values(now, names)
    ended = {frozenset(results_of(seen.checks)) for seen in now if seen.suite_ended}
    if len(ended) > 1 and min(map(len, ended)) >= len(before.checks or ()):
        # Names vary from run to run, as one that holds a port does, and there are no fewer. So none has vanished.
        facts = {fact for fact in facts if ours[fact] != {MISSING}}
    for repeats in flaky:
        theirs = _values(repeats, names)
        facts = {fact for fact in facts if len(theirs[fact]) < 2 or theirs[fact].isdisjoint(ours[fact])}
    return facts


def differing_only_in(
    facts: Collection[Fact], old: Sequence[Behaviour], new: Sequence[Behaviour]
) -> tuple[Behaviour, Behaviour]:
    """Picks a behaviour from each side, and leaves out of both the other checks in which they happen to differ."""
    before, after = min(((a, b) for a in old for b in new), key=lambda pair: rest_of(pair[0]) != rest_of(pair[1]))
    chance = set(varying([before, after])).difference(facts)
    return _without(before, chance), _without(after, chance)


def rest_of(seen: Behaviour) -> Behaviour:
    return replace(seen, checks=seen.checks and ())


def _without(seen: Behaviour, names: Collection[str]) -> Behaviour:
    return replace(seen, checks=seen.checks and tuple(check for check in seen.checks if check.name not in names))


def _values(behaviours: Sequence[Behaviour], names: Iterable[str]) -> Mapping[Fact, set[Hashable]]:
    """A suite that never ran says nothing about any check."""
    ran = [results_of(seen.checks) for seen in behaviours if seen.checks is not None]
    found: dict[Fact, set[Hashable]] = {name: {seen.get(name, MISSING) for seen in ran} for name in names}
    found[None] = set(map(rest_of, behaviours))
    return found
