"""The calls that a script makes of its tools, and which of them differ between two targets."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from crossver.domain.outcomes.masks import mask
from crossver.domain.reproducers.model import Mask


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    arguments: tuple[str, ...]
    exit_code: int | None = None
    """This is 128 + N after signal N, and None if the call had not ended when the cell did."""
    stdout: str | None = None
    stderr: str | None = None
    """A stream is None if it was not read, because it went to a terminal or a device. Merged streams are stdout."""
    checksum: str = ""
    """This is set if only the start of a stream was kept. It stands for the rest."""

    @property
    def result(self) -> Hashable:
        return self.exit_code, self.stdout, self.stderr, self.checksum


@dataclass(frozen=True, slots=True)
class Trace:
    calls: Sequence[Call] = ()
    """The calls are in the order in which they ended."""
    tools: frozenset[str] = frozenset()
    """The target has these tools, whether or not they were called."""
    cut: bool = False
    """Whether there were more calls than the log holds."""


@dataclass(frozen=True, slots=True)
class CallPair:
    """A call on each target. One of them is None if only the other target made the call."""

    tool: str
    on: Call | None
    against: Call | None

    @property
    def weight(self) -> int:
        """Lower is more telling. Other arguments, or a call on one side only, usually follow from an earlier call."""
        if not (self.on and self.against):
            return 3
        if self.on.arguments != self.against.arguments:
            return 2
        return int(self.on.exit_code == self.against.exit_code)


def differing_calls(on: Trace, against: Trace, masks: Sequence[Mask] = ()) -> list[CallPair]:
    """Returns the most telling pairs first, and those that are equally so in the order of the calls."""
    masked = cache(lambda text: text and mask(text, {}, masks).text)

    def of(trace: Trace) -> list[Call]:
        return [
            replace(c, arguments=tuple(map(masked, c.arguments)), stdout=masked(c.stdout), stderr=masked(c.stderr))
            for c in trace.calls
        ]

    # Calls in a pipeline end in any order, so equal calls are set aside wherever they are.
    _, ours, theirs = _matched(of(on), of(against), lambda call: call)
    same_arguments, ours, theirs = _matched(ours, theirs, lambda call: (call.tool, call.arguments))
    other_arguments, ours, theirs = _matched(ours, theirs, lambda call: call.tool)
    pairs = [CallPair(a.tool, a, b) for a, b in (*same_arguments, *other_arguments) if a.result != b.result]
    if not (on.cut or against.cut):
        pairs += [*(CallPair(c.tool, c, None) for c in ours), *(CallPair(c.tool, None, c) for c in theirs)]
    return sorted(dict.fromkeys(pairs), key=lambda pair: pair.weight)


def suspects(on: Trace, against: Trace, pairs: Sequence[CallPair]) -> list[str]:
    """Returns the tools that were called, the likeliest first."""
    called = [call.tool for call in (*on.calls, *against.calls)]
    on_one_side = on.tools ^ against.tools
    return list(dict.fromkeys([*(t for t in called if t in on_one_side), *(pair.tool for pair in pairs), *called]))


def _matched(
    ours: Sequence[Call], theirs: Sequence[Call], key: Callable[[Call], Hashable]
) -> tuple[list[tuple[Call, Call]], list[Call], list[Call]]:
    """Pairs calls that have the same key, in order. It also returns what is left of each side."""
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for number, call in enumerate(theirs):
        waiting[key(call)].append(number)
    pairs, alone, left = [], [], dict(enumerate(theirs))
    for call in ours:
        if numbers := waiting[key(call)]:
            pairs.append((call, left.pop(numbers.popleft())))
        else:
            alone.append(call)
    return pairs, alone, list(left.values())
