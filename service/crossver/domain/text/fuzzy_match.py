"""Tells whether two lines are the same message, apart from ids, paths, hosts and times."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

_TOKEN = re.compile(r"""<[a-z_-]+>|[^\s=:;,()\[\]{}<>'"`‘’“”|*!?]+""")
_VARIES = re.compile(r"[\d/<@]|\w\.\w")
_FOLDER_OF_PROGRAM = re.compile(r"^\S*/(?=[\w.-]+: )")
_OPERAND = re.compile(r"""(?<!\S)['"`‘“][^\s'"`’”]*['"`’”]""")
"""A single quoted word, which is usually the user's own file or option."""
_LONGEST = 1000
_MOSTLY = 0.7
_PARTLY = 0.4


def words_of(line: str) -> tuple[str, ...]:
    """Returns the words of the line that would be the same on any machine."""
    plain = _OPERAND.sub(" ", _FOLDER_OF_PROGRAM.sub("", line[:_LONGEST].casefold()))
    tokens = (token.strip(".") for token in _TOKEN.findall(plain) if not _VARIES.search(token))
    return tuple(token for token in tokens if token.strip("-_"))


@dataclass(frozen=True)
class FuzzyLine:
    """A line that someone is looking for."""

    text: str

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return words_of(self.text)

    @cached_property
    def _distinct(self) -> frozenset[str]:
        return frozenset(self.words)

    def likeness(self, words: tuple[str, ...]) -> float:
        """Scores a line from 0, for a different message, to 1.

        Either line may have extra text, such as a log's prefix.
        """
        if self._distinct.isdisjoint(words) or not self._enough(sum(w in self._distinct for w in words), len(words)):
            return 0.0
        matcher = SequenceMatcher(None, self.words, words, autojunk=False)
        shared = sum(block.size for block in matcher.get_matching_blocks())
        return 2 * shared / (len(self.words) + len(words)) if self._enough(shared, len(words)) else 0.0

    def _enough(self, shared: int, theirs: int) -> bool:
        ours = len(self.words)
        if shared < 2:
            return False
        return shared >= _MOSTLY * ours or (shared >= _MOSTLY * theirs and (shared >= _PARTLY * ours or shared >= 4))


def fold(line: str) -> str:
    return " ".join(line.casefold().split())
