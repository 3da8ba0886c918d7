"""Compares two texts word by word, or line by line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import groupby

from crossver.domain.text.excerpts import excerpt, lines_of, more_lines
from crossver.domain.text.quoting import visible_lines

_WORD = re.compile(r"[\w-]+| +|.", re.DOTALL)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_MAX_PAIRS = 250_000
"""Matching takes quadratic time or worse, so a stretch with more pairs than this is shown as replaced whole."""
_CONTEXT, _MAX_LINES, _WIDTH = 3, 60, 1000
_EASILY_MISSED = re.compile(r"[\t\n]|(?<!\S) | (?!\S)")
"""Matches all white space except a single space between two words."""
_SHORT = 8000
_SIGNS = {" ": "·", "\t": "→", "\n": "⏎\n"}


class Edit(StrEnum):
    SAME = "same"
    REMOVED = "removed"
    ADDED = "added"


@dataclass(frozen=True)
class Piece:
    edit: Edit
    text: str

    @cached_property
    def shown(self) -> str:
        """The text to display. White space is made visible where it differs, and a long piece loses its middle."""
        lines = _LINE.findall(self.text)
        kept = _CONTEXT if self.edit is Edit.SAME else _MAX_LINES // 2
        if (between := len(lines) - 2 * kept) > 1:
            return f"{self._signed(lines[:kept])}{more_lines(between)}\n{self._signed(lines[-kept:])}"
        return self._signed(lines)

    def _signed(self, lines: Iterable[str]) -> str:
        text = "".join(
            line if len(line) <= _WIDTH else f"{line[: _WIDTH // 2]}…{line[-_WIDTH // 2 :]}" for line in lines
        )
        if self.edit is Edit.SAME:
            return visible_lines(text)
        return visible_lines(_EASILY_MISSED.sub(lambda found: _SIGNS[found[0]], text))


def word_diff(before: str, after: str) -> Sequence[Piece]:
    """Returns pieces that make `before` if the added ones are left out, and `after` if the removed ones are."""
    return (_cached_difference if len(before) + len(after) < _SHORT else _difference)(before, after)


def line_diff(before: str, after: str) -> str:
    """Returns the lines that differ, marked with - or +, among a few of the lines around them."""
    marked: list[str] = []
    # Ending both texts alike keeps a line that was added at the end from marking the one before it.
    for same, old, new in _aligned(*([f"{line}\n" for line in lines_of(text) if text] for text in (before, after))):
        for sign, text in ((" ", old),) if same else (("-", old), ("+", new)):
            marked += (f"{sign} {line}" for line in lines_of(text) if text)
    edited = [number for number, line in enumerate(marked) if line[0] != " "][:_MAX_LINES]
    near = {number + step for number in edited for step in range(-_CONTEXT, _CONTEXT + 1)}
    return "\n".join(line for _, line in excerpt("\n".join(marked), 0, _WIDTH, near))


def _difference(before: str, after: str) -> Sequence[Piece]:
    pieces: list[Piece] = []
    for same, old, new in _aligned(_LINE.findall(before), _LINE.findall(after)):
        if same:
            pieces.append(Piece(Edit.SAME, old))
        else:
            pieces += _of_lines(old, new)
    return tuple(_joined(pieces))


_cached_difference = lru_cache(maxsize=2048)(_difference)


def _of_lines(before: str, after: str) -> Iterator[Piece]:
    """Compares changed lines by word. A short gap between two edits joins them, so a phrase reads as one edit."""
    parts = list(_aligned(_WORD.findall(before), _WORD.findall(after)))
    removed = added = ""
    for place, (same, old, new) in enumerate(parts):
        if same and (place in (0, len(parts) - 1) or len(old) > 2 or "\n" in old):
            yield from (Piece(Edit.REMOVED, removed), Piece(Edit.ADDED, added), Piece(Edit.SAME, old))
            removed = added = ""
        else:
            removed, added = removed + old, added + new
    yield from (Piece(Edit.REMOVED, removed), Piece(Edit.ADDED, added))


def _aligned(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[bool, str, str]]:
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    old, new = before[start : len(before) - end], after[start : len(after) - end]
    if start:
        yield True, "".join(before[:start]), "".join(before[:start])
    if len(old) * len(new) > _MAX_PAIRS:
        yield False, "".join(old), "".join(new)
    else:
        for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
            yield tag == "equal", "".join(old[a:b]), "".join(new[c:d])
    if end:
        yield True, "".join(before[-end:]), "".join(before[-end:])


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    differing = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _joined(pieces: Iterable[Piece]) -> Iterator[Piece]:
    for edit, alike in groupby((piece for piece in pieces if piece.text), key=lambda piece: piece.edit):
        yield Piece(edit, "".join(piece.text for piece in alike))
