"""Decides what to measure, and what the measurements allow to be said."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from functools import cache

from crossver.domain.blame.search import Tools, smallest_set

BUDGET = 12
"""A finding is measured again only while its own search has made fewer measurements than this."""


class Side(StrEnum):
    ON = "on"
    AGAINST = "against"

    @property
    def other(self) -> "Side":
        return Side.AGAINST if self is Side.ON else Side.ON


class Change(Enum):
    NONE = auto()
    TRACED = auto()
    SWAPPED = auto()
    """The other side's tools take the place of the side's own."""
    CONTROL = auto()
    """The cell is set up as for a swap, but the side's own tools are put back."""


@dataclass(frozen=True, slots=True)
class Trial:
    """One measurement, in the image of `side`."""

    side: Side
    change: Change = Change.NONE
    tools: Tools = frozenset()
    again: bool = False


class Conclusion(StrEnum):
    """The least conclusive comes first."""

    NOT_MEASURED = "not-measured"
    FLAKY = "flaky"
    DISTURBED = "disturbed"
    """The swapping itself changes the behaviour, whichever tools it puts in."""
    PARTLY = "partly"
    """The tools change the behaviour, but not into that of the other side."""
    FOUND = "found"
    NO_TOOL = "no-tool"
    ALIKE = "alike"

    @property
    def answers(self) -> bool:
        return self in (Conclusion.FOUND, Conclusion.NO_TOOL, Conclusion.ALIKE)


@dataclass(frozen=True, slots=True)
class Finding:
    conclusion: Conclusion
    tools: Tools = frozenset()
    side: Side = Side.AGAINST
    """The tools were swapped into this side's image, or this side was flaky or disturbed."""


def find(compared: Callable[[Trial], Hashable], suspects: Sequence[str], every: Sequence[str]) -> Finding:
    """`compared` gives what is compared of a trial. It is asked only once for each."""
    see = cache(compared)
    own = {side: see(Trial(side)) for side in Side}
    for side in Side:
        # The traced cell serves as the second measurement, unless it differs.
        if see(Trial(side, Change.TRACED)) != own[side] and see(Trial(side, again=True)) != own[side]:
            return Finding(Conclusion.FLAKY, side=side)
    if own[Side.ON] == own[Side.AGAINST]:
        return Finding(Conclusion.ALIKE)

    def search(side: Side, tools: Sequence[str], wanted: Hashable) -> Tools | None:
        return smallest_set(tools, lambda swapped: see(Trial(side, Change.SWAPPED, swapped)) == wanted)

    def with_all(side: Side) -> Hashable:
        return see(Trial(side, Change.SWAPPED, Tools(every)))

    def narrowed(side: Side) -> Tools:
        # A tool that was never called can matter too, since a script may ask whether it is there.
        in_order = list(dict.fromkeys([*suspects, *every]))
        return search(side, suspects, with_all(side)) or search(side, in_order, with_all(side)) or Tools(every)

    def checked(conclusion: Conclusion, tools: Tools, side: Side) -> Finding:
        control, swapped = Trial(side, Change.CONTROL, tools), Trial(side, Change.SWAPPED, tools)
        if see(control) != own[side]:
            steady = see(Trial(side, again=True)) == own[side] and _repeats(see, control)
            return Finding(Conclusion.DISTURBED if steady else Conclusion.FLAKY, side=side)
        for trial in (swapped, Trial(side.other), Trial(side)):
            if (see.cache_info().currsize < BUDGET or conclusion is Conclusion.PARTLY) and not _repeats(see, trial):
                return Finding(Conclusion.FLAKY, side=trial.side)
        return Finding(conclusion, tools, side)

    if tools := search(Side.AGAINST, suspects, own[Side.ON]):
        return checked(Conclusion.FOUND, tools, Side.AGAINST)
    # A tool may need files of its own image, so the swap is also tried the other way round.
    for side in (Side.AGAINST, Side.ON):
        if with_all(side) == own[side.other]:
            return checked(Conclusion.FOUND, narrowed(side), side)
    for side in (Side.AGAINST, Side.ON):
        if with_all(side) != own[side]:
            if see(Trial(side, Change.CONTROL, Tools(every))) != own[side]:
                return checked(Conclusion.PARTLY, Tools(every), side)
            return checked(Conclusion.PARTLY, narrowed(side), side)
    return Finding(Conclusion.NO_TOOL)


def _repeats(see: Callable[[Trial], Hashable], trial: Trial) -> bool:
    return see(trial) == see(Trial(trial.side, trial.change, trial.tools, again=True))
