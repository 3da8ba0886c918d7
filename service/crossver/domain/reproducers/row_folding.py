"""Merges rows of parameters where one parameter makes no difference to the answer."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import TypeAlias

Values: TypeAlias = tuple[str, ...]
"""One row: a value for each parameter."""


def fold(looks: Mapping[Values, Hashable]) -> list[list[Values]]:
    """Groups rows that look alike. A group holds every combination of its values, so listing them claims no other row.

    Later parameters fold first, and the groups keep the order of their first rows.
    """
    order = {row: place for place, row in enumerate(looks)}
    groups = [[row] for row in looks]
    while True:
        before = len(groups)
        for column in reversed(range(max(map(len, looks), default=0))):
            alike: dict[Hashable, list[list[Values]]] = {}
            for group in groups:
                others = tuple(frozenset(values) for place, values in enumerate(columns(group)) if place != column)
                alike.setdefault((others, looks[group[0]]), []).append(group)
            groups = [sorted(chain(*same), key=order.__getitem__) for same in alike.values()]
        if len(groups) == before:
            return groups


def columns(group: Sequence[Values]) -> list[tuple[str, ...]]:
    """Returns the values that each parameter takes in these rows."""
    return [tuple(dict.fromkeys(values)) for values in zip(*group, strict=True)]
