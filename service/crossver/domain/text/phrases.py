"""Fits a few phrases into one short line. A phrase that is too long is cut at word borders, around what matters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from crossver.domain.text.quoting import printable

_WORD = re.compile(r"\S+")
_FEW_WORDS = 20


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    focus: int = 0
    """This is the position in `text` that must survive a cut."""
    prefix: str = ""
    """This goes before the text, and is never cut."""
    weak: bool = False
    """This is true if the phrase says too little to stand alone, as "no output" does."""

    def __len__(self) -> int:
        return len(self.prefix) + len(self.text)

    def fitted(self, width: int) -> str:
        room = max(width - len(self.prefix), 8)
        start = max(self.focus - 2 * room, 0)
        before = printable(self.text[start : self.focus])
        text = "…" * bool(start) + before + printable(self.text[self.focus : self.focus + 2 * room])
        return self.prefix + _cut(text, bool(start) + len(before), room)


def joined(phrases: Sequence[Phrase], width: int) -> str:
    """Earlier phrases get the room that they need, but leave enough for a few words of each later one."""
    room, texts = width - 2 * (len(phrases) - 1), []
    for place, phrase in enumerate(phrases):
        reserved = sum(min(len(later), len(later.prefix) + _FEW_WORDS) for later in phrases[place + 1 :])
        texts.append(phrase.fitted(max(room - reserved, room // (len(phrases) - place))))
        room -= len(texts[-1])
    return ", ".join(texts)


def says(line: str, text: str) -> bool:
    """Tells whether a line that `joined` made has all of a text as one of its phrases."""
    return any(f"{before}{text}{after}" in f", {line}, " for before in (", ", ": ") for after in (", ", ": "))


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
        earliest = max(min(start - width // 2, len(text) - width + 2), end - width + 2)
        start = min(first for first, _ in words if first >= earliest)
    end = max([end, *(last for _, last in words if last <= start + width - 1 - bool(start))])
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text))
