"""Picks out of a large text the few lines that a query may match, without splitting the text into lines.

The work is done by `str` and `re`, which are hundreds of times faster than a loop over the lines.
"""

import re
from collections.abc import Iterator
from itertools import islice

from crossver.domain.text.fuzzy_match import LONGEST_LINE, FuzzyLine

MAX_PICKED_LINES = 200
_SMALL_LINES, _SMALL_CHARACTERS = 500, 64_000
_CONTEXT = 300
_DIGITS_AS_ZERO = str.maketrans("123456789", "0" * 9)


def is_large(text: str) -> bool:
    if len(text) > _SMALL_CHARACTERS or text.count("\n") > _SMALL_LINES:
        return True
    return len(text) > LONGEST_LINE and max(map(len, text.split("\n"))) > LONGEST_LINE


class Vocabulary:
    """The distinct words of a text, with all digits alike. Large outputs repeat themselves, so there are few."""

    def __init__(self, text: str) -> None:
        words = " ".join(set(_lowered(text).translate(_DIGITS_AS_ZERO).split()))
        self._words = words if len(words) <= _SMALL_CHARACTERS else None
        self.size = len(self._words or "")

    def may_match(self, query: FuzzyLine) -> bool:
        return all(map(self._may_hold, _lowered(query.text).split())) or (
            sum(map(self._may_hold, query.words)) >= query.fewest_shared
        )

    def _may_hold(self, piece: str) -> bool:
        return self._words is None or piece.translate(_DIGITS_AS_ZERO) in self._words


def pick_lines(query: FuzzyLine, text: str) -> tuple[list[str], bool]:
    """Returns the lines that may match, and whether that is all of them. Those with the very text come first."""
    lowered = _lowered(text)
    spans = (span for pattern in _patterns(query, lowered) for span in _line_spans(re.compile(pattern), lowered))
    picked = list(islice(spans, MAX_PICKED_LINES + 1))
    return [_excerpt(text, *span) for span in picked[:MAX_PICKED_LINES]], len(picked) <= MAX_PICKED_LINES


def _patterns(query: FuzzyLine, lowered: str) -> Iterator[str]:
    yield r"[^\S\n]+".join(map(re.escape, _lowered(query.text).split()))
    # A similar line shares several words with the query, so it can be found without the commonest ones.
    counts = {word: lowered.count(word) for word in set(query.words)}
    rarest_first = sorted(query.words, key=counts.__getitem__)
    needed = rarest_first[: max(0, len(rarest_first) - query.fewest_shared + 1)]
    yield from (re.escape(word) for word in dict.fromkeys(needed) if counts[word])


def _line_spans(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """Yields the start and the end of each line that has the pattern. Of a long line, it is the part around it."""
    position = 0
    while found := pattern.search(text, position):
        start = text.rfind("\n", 0, found.start()) + 1
        position = end = len(text) if (newline := text.find("\n", found.end())) < 0 else newline
        if end - start > LONGEST_LINE:
            start, end = max(start, found.start() - _CONTEXT), min(end, found.end() + _CONTEXT)
            position = found.end()
        yield start, end


def _excerpt(text: str, start: int, end: int) -> str:
    cut_before, cut_after = start > 0 and text[start - 1] != "\n", end < len(text) and text[end] != "\n"
    return f"{'… ' * cut_before}{text[start:end]}{' …' * cut_after}"


def _lowered(text: str) -> str:
    """Unlike `casefold`, this leaves every character in its place."""
    return text.replace("İ", "i").lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}")
