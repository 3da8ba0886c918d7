"""A cell is one reproducer with one set of parameters on one target. A gap stands where no cell was measured."""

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
        """The key is the same in every store, so that links stay valid and stores' histories can be merged."""
        return digest_of(canonical([self.reproducer, self.params, self.target.selector]))[:20]

    @property
    def row(self) -> RowKey:
        return self.reproducer, frozenset(self.params.items())


@always_encoded("reason", "neighbours")
@dataclass(frozen=True, slots=True)
class Gap:
    """A selector that was asked for but has no answer, with the nearest targets that do have one."""

    selector: str
    reason: str = NOT_MEASURED
    neighbours: tuple[Target, ...] = ()
    advice: str = ""
    """This says how to get an answer. It leads up to `command`, if there is one."""
    command: str = ""

    @property
    def next_step(self) -> str:
        return f"{self.advice} {self.command}".rstrip()

    @property
    def neighbour_names(self) -> Mapping[Target, str]:
        """Names each neighbour. If the selector asked for one source's build, the names include their sources."""
        return {t: t.selector for t in self.neighbours} if "+" in self.selector else selectors_for(self.neighbours)

    @property
    def nearest(self) -> str:
        return ", ".join(self.neighbour_names.values()) if "+" in self.selector else listed(self.neighbours)
