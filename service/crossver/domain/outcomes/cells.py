"""Cells, and the gaps where none was measured."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from crossver.domain.digests import canonical, digest_of
from crossver.domain.encoding import always_encoded
from crossver.domain.reproducers.model import Params
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import listed, selectors_for

NOT_MEASURED = "not measured"

RowKey: TypeAlias = tuple[str, frozenset[tuple[str, str]]]


@dataclass(frozen=True, slots=True)
class Cell:
    reproducer: str
    params: Params
    target: Target

    @property
    def key(self) -> str:
        """The same in every store, so that links last and pooled histories join."""
        return digest_of(canonical([self.reproducer, self.params, self.target.selector]))[:20]

    @property
    def row(self) -> RowKey:
        return self.reproducer, frozenset(self.params.items())


@always_encoded("reason", "neighbours")
@dataclass(frozen=True, slots=True)
class Gap:
    """Something that was asked for and has no answer."""

    selector: str
    reason: str = NOT_MEASURED
    neighbours: tuple[Target, ...] = ()

    @property
    def neighbour_names(self) -> Mapping[Target, str]:
        """To one who asked for a source's build, it matters whose these are."""
        return {t: t.selector for t in self.neighbours} if "+" in self.selector else selectors_for(self.neighbours)

    @property
    def nearest(self) -> str:
        return ", ".join(self.neighbour_names.values()) if "+" in self.selector else listed(self.neighbours)
