"""Turns a node's states over time into the stretches of a bar, which can be drawn or listed."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossver.domain.outcomes.observations import Timeline, Transition, Unseen

_MIN_SHARE = 0.01
"""Each stretch gets at least this share of the time, because the final state may have been seen for no time at all."""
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
    """`left` and `width` are percentages of the bar's width."""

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
    lengths = [max((edges[index + 1] - edges[index]) / (seconds or 1), _MIN_SHARE) for index in range(len(changes))]
    scale = 100 / sum(lengths)
    return [
        Stretch(change.state, change.seconds, sum(lengths[:index]) * scale, lengths[index] * scale)
        for index, change in enumerate(changes)
    ]
