"""Fits a few phrases into one short line. A phrase that is too long is cut at word borders, around what matters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from crossver.domain.text.quoting import printable

_WORD = re.compile(r"\S+")


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    focus: int = 0
    """This is the position in `text` that must survive a cut."""
    prefix: str = ""
    """This goes before the text, and is never cut."""

    def __len__(self) -> int:
        return len(self.prefix) + len(self.text)

    def fitted(self, width: int) -> str:
        room = max(width - len(self.prefix), 8)
        start = max(self.focus - 2 * room, 0)
        before = printable(self.text[start : self.focus])
        text = "…" * bool(start) + before + printable(self.text[self.focus : self.focus + 2 * room])
        return self.prefix + _cut(text, bool(start) + len(before), room)


def joined(phrases: Sequence[Phrase], width: int) -> str:
    """Short phrases stay whole, and the long ones share the room that is left."""
    room, texts = width - 2 * (len(phrases) - 1), {}
    for place in sorted(range(len(phrases)), key=lambda place: len(phrases[place])):
        texts[place] = phrases[place].fitted(room // (len(phrases) - len(texts)))
        room -= len(texts[place])
    return ", ".join(texts[place] for place in range(len(phrases)))


def first_difference(one: Sequence[object], other: Sequence[object]) -> int:
    """Returns the length of the beginning that both share."""
    low, high = 0, min(len(one), len(other))
    # Comparing slices is many times quicker than a loop over the characters of a long line.
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low


def _cut(text: str, focus: int, width: int) -> str:
    if len(text) <= width:
        return text
    words = [word.span() for word in _WORD.finditer(text)] or [(0, len(text))]
    start, end = next((word for word in words if word[1] > focus), words[-1])
    if end < width:
        start = 0
    elif end - start > width - 2:
        start = max(start, min(focus - width // 2, end - width + 2))
        end = min(end, start + width - 2)
    else:
        # Some words before the focus say what it is about. The end of the text may leave room for more of them.
        earliest = max(min(start - width // 3, len(text) - width + 2), end - width + 2)
        start = min(first for first, _ in words if first >= earliest)
    end = max([end, *(last for _, last in words if last <= start + width - 1 - bool(start))])
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text))
