"""Finds the `on` and `params` that select exactly some given cells, in as few entries as it can."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import TypeAlias

from crossver.domain.reproducers.header.rows import Choices
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.model import Target, implementations_of
from crossver.domain.targets.selectors import parse_selector

Rows: TypeAlias = int
"""A set of a reproducer's rows, with one bit for each. There can be thousands, and each is tested many times."""

_MAX_ORDERS = 6


class RowSets:
    """Does set arithmetic on a reproducer's rows. An excluded combination is not a row, so an entry may span it."""

    def __init__(self, reproducer: Reproducer) -> None:
        self.rows = reproducer.rows
        self.all: Rows = (1 << len(self.rows)) - 1
        self._bits = {frozenset(row.items()): 1 << index for index, row in enumerate(self.rows)}
        self._with = {name: dict.fromkeys(values, 0) for name, values in reproducer.params.items()}
        for index, row in enumerate(self.rows):
            for name, value in row.items():
                self._with[name][value] |= 1 << index

    def bit(self, row: Mapping[str, str]) -> Rows:
        return self._bits[frozenset(row.items())]

    def picked(self, choices: Mapping[str, Collection[str]]) -> Rows:
        each = (reduce(or_, map(self._with[name].__getitem__, values)) for name, values in choices.items())
        return reduce(and_, each, self.all)

    def cover(self, wanted: Rows) -> Iterator[Choices]:
        """Yields a small number of `params` tables that together pick exactly these rows."""
        names, left = list(self._with), wanted
        orders = [names[turn:] + names[:turn] for turn in range(min(len(names), _MAX_ORDERS) or 1)]
        while left:
            boxes = [self._grown(left, wanted, order) for order in orders]
            best = max(boxes, key=lambda box: (self.picked(box) & left).bit_count())
            left &= ~self.picked(best)
            yield self._tidy(best)

    def _grown(self, left: Rows, allowed: Rows, order: Sequence[str]) -> dict[str, list[str]]:
        box = {name: [value] for name, value in self.rows[(left & -left).bit_length() - 1].items()}
        for name in order:
            others = self.picked({other: box[other] for other in box if other != name})
            box[name] = [
                value for value, rows in self._with[name].items() if rows & others and not rows & others & ~allowed
            ]
        return box

    def _tidy(self, box: Mapping[str, Sequence[str]]) -> Choices:
        """Drops the parameters whose removal would not change which rows are picked."""
        rows, kept = self.picked(box), {name: tuple(values) for name, values in box.items()}
        for name in sorted(box, key=lambda name: -len(box[name])):
            without = {other: values for other, values in kept.items() if other != name}
            if self.picked(without) == rows:
                kept = without
        return kept

    def scopes(self, cells: Mapping[Target, Rows]) -> list[tuple[frozenset[Target], Choices]]:
        """Returns a small number of pairs of targets and `params` that together select exactly these cells."""
        by_target: dict[Rows, set[Target]] = defaultdict(set)
        for target, rows in cells.items():
            by_target[rows].add(target)
        ways = ([(frozenset(targets), rows) for rows, targets in by_target.items()], self.by_row(cells).items())
        return min(([(targets, box) for targets, rows in way for box in self.cover(rows)] for way in ways), key=len)

    def by_row(self, cells: Mapping[Target, Rows]) -> dict[frozenset[Target], Rows]:
        """Groups the rows of these cells by the set of targets that each row has."""
        groups = {frozenset[Target](): reduce(or_, cells.values(), 0)}
        for target, rows in cells.items():
            halves = (((key | {target}, group & rows), (key, group & ~rows)) for key, group in groups.items())
            groups = {key: group for pair in halves for key, group in pair if group}
        return groups


def names_of(targets: Iterable[Target], others: Collection[Target]) -> tuple[str, ...]:
    """Returns a selector for each target: its series, or a more exact one if that would also match one of `others`."""
    found = (
        next((name for name in _names(target) if not parse_selector(name).select(others)), None)
        for target in sorted(targets)
    )
    return tuple(dict.fromkeys(filter(None, found)))


def _names(target: Target) -> list[str]:
    if target.undeclared:
        return [target.selector]
    # Each 0.0.x is a series of its own.
    series = re.match(r"(?:0\.(?=0\.))?\d+(?:\.\d+)?", str(target.version))
    assert series
    names = [f"{target.implementation}@{series[0]}", str(target)]
    with_source = [f"{name}+{target.source}" for name in names if target.source]
    # The series on its source also holds for the next commit of a branch, which the full version does not.
    return [names[0], *with_source[:1], names[1], *with_source[1:]] if target.version.commit else names + with_source


def named_in(selectors: Iterable[str], known: Collection[Target]) -> set[Target]:
    """Returns the versions that these selectors spell out and that no known target has."""
    return {
        Target(selector.name, end, selector.source or "")
        for selector in map(parse_selector, selectors)
        for end in (selector.low, selector.high)
        if end and not any(t.implementation == selector.name and t.version.within(end) for t in selector.select(known))
        if not selector.strict
    }


def without(on: Sequence[str], unwanted: Collection[Target], known: Collection[Target]) -> tuple[str, ...]:
    """Replaces each selector that matches an unwanted target by the other known series that it matches."""
    kept: list[str] = []
    for text in on:
        selector = parse_selector(text)
        if not selector.select(unwanted):
            kept.append(text)
        elif selector.name not in (several := implementations_of(selector.name)):
            source = f"+{selector.source}" if selector.source else ""
            kept += without([name + source for name in several], unwanted, known)
        else:
            named = set(selector.select(known))
            kept += names_of(named.difference(unwanted), {*unwanted, *(t for t in known if t not in named)})
    return tuple(dict.fromkeys(kept))
