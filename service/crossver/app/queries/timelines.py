"""A node's states over time, as stretches that can be drawn or listed."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossver.domain.outcomes.observations import Timeline, Transition, Unseen

_LEAST_SHARE = 0.01
"""Of the time watched. The state that a cluster was left in may have been seen for no time at all."""
_KINDS = (
    (tuple(Unseen), "unseen"),
    (("drain", "down", "fail", "inval"), "out"),
    (("idle",), "idle"),
    (("completing",), "completing"),
    (("allocated", "mixed"), "busy"),
)


@dataclass(frozen=True, slots=True)
class Stretch:
    state: str
    since: float
    left: float
    width: float
    """Both in per cent of the bar."""

    @property
    def kind(self) -> str:
        return next((kind for words, kind in _KINDS if self.state.startswith(words)), "unseen")

    @property
    def responding(self) -> bool:
        return not self.state.endswith("*")

    def __str__(self) -> str:
        return f"{self.since:.1f} s {self.state}"


@dataclass(frozen=True, slots=True)
class Bar:
    node: str
    stretches: Sequence[Stretch]


def bars_of(timeline: Timeline) -> list[Bar]:
    return [Bar(node, _stretches(changes, timeline.seconds)) for node, changes in timeline.nodes.items()]


def _stretches(changes: Sequence[Transition], seconds: float) -> list[Stretch]:
    edges = [0.0, *(change.seconds for change in changes[1:]), seconds]
    lengths = [max((edges[place + 1] - edges[place]) / (seconds or 1), _LEAST_SHARE) for place in range(len(changes))]
    scale = 100 / sum(lengths)
    return [
        Stretch(change.state, change.seconds, sum(lengths[:place]) * scale, lengths[place] * scale)
        for place, change in enumerate(changes)
    ]
