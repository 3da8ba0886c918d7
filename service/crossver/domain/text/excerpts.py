"""Shortens long output, and says how much was left out."""

from collections.abc import Collection, Iterator
from itertools import zip_longest

from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import visible


def more_lines(count: int) -> str:
    return f"… {counted(count, 'more line')}"


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def last_lines(text: str, count: int) -> str:
    lines = lines_of(text)
    return "\n".join(["…"] * bool(lines[count:]) + lines[-count:])


def excerpt(
    text: str, first: int | None, width: int | None, also: Collection[int] = ()
) -> Iterator[tuple[int | None, str]]:
    """Yields the `first` lines of a text and those numbered in `also`, each with its number, counted from 0.

    A note whose number is None stands in for the lines that are left out. A limit of None means no limit.
    """
    lines, previous = lines_of(text), -1
    numbers = range(len(lines))
    for number in [*sorted({*numbers[:first], *(each for each in also if each in numbers)}), len(lines)]:
        if number > previous + 1:
            yield None, more_lines(number - previous - 1)
        if number < len(lines):
            yield number, visible(lines[number], width)
        previous = number


def first_difference(text: str, other: str) -> int:
    pairs = zip_longest(lines_of(text), lines_of(other))
    return next((number for number, (ours, theirs) in enumerate(pairs) if ours != theirs), 0)
