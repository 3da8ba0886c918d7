"""Tells whether two lines are the same message, apart from ids, paths, hosts and times."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from math import ceil

_TOKEN = re.compile(r"""<[a-z_-]+>|[^\s=:;,()\[\]{}<>'"`‘’“”|*!?]+""")
_VARIES = re.compile(r"[\d/<@]|\w\.\w")
_FOLDER_OF_PROGRAM = re.compile(r"^\S*/(?=[\w.-]+: )")
_OPERAND = re.compile(r"""(?<!\S)['"`‘“][^\s'"`’”]*['"`’”]""")
"""A single quoted word, which is usually the user's own file or option."""
_NAME = re.compile(r"[a-z][a-z_-]*[0-9][\w.-]*|ctl|localhost|tester")
"""A host or a user, which on another machine may be any word. The last three are the test cluster's."""
_ANY_NAME = "?"
LONGEST_LINE = 1000
_MOST_PREFIXES = 8
_MOSTLY = 0.7
_PARTLY = 0.4


def shape_of(line: str) -> str:
    """Returns the words of the line that would be the same on any machine, with a mark for each name among them."""
    plain = _OPERAND.sub(" ", _FOLDER_OF_PROGRAM.sub("", line[:LONGEST_LINE].casefold()))
    tokens = (_ANY_NAME if _NAME.fullmatch(token) else token.strip(".") for token in _TOKEN.findall(plain))
    return " ".join(token for token in tokens if token.strip("-_") and not _VARIES.search(token))


@lru_cache(maxsize=20_000)
def words_in(shape: str) -> tuple[str, ...]:
    return tuple(shape.replace(_ANY_NAME, "").split())


@dataclass(frozen=True)
class FuzzyLine:
    """A line that someone is looking for."""

    text: str

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return words_in(shape_of(self.text))

    @cached_property
    def _distinct(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def _shapes(self) -> list[list[str]]:
        """Returns its own shape, and then that of what follows each prefix, such as a log's or a program's."""
        parts = self.text.split(": ", _MOST_PREFIXES)
        return [shape_of(": ".join(parts[start:])).split() for start in range(len(parts))]

    @property
    def fewest_shared(self) -> int:
        """A line that shares fewer of its words than this has no likeness."""
        return max(2, min(ceil(_PARTLY * len(self.words)), 4))

    def is_same_message(self, shape: str) -> bool:
        """Tells whether a line has this text, or is this text without a prefix, apart from what varies."""
        theirs, (whole, *ends) = shape.split(), self._shapes
        return _agree(whole, theirs, within=True) or any(_agree(end, theirs, within=False) for end in ends)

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
        return shared >= self.fewest_shared and shared >= _MOSTLY * min(len(self.words), theirs)


def _agree(ours: list[str], theirs: list[str], *, within: bool) -> bool:
    """A word that only one side has needs a name in its place. With `within`, theirs may go on at either end."""
    if len(set(ours).difference(theirs, _ANY_NAME)) > theirs.count(_ANY_NAME):
        return False
    for kind, start, end, their_start, their_end in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        own, other = ours[start:end], theirs[their_start:their_end]
        names = own.count(_ANY_NAME) + other.count(_ANY_NAME)
        around = within and (start == 0 or end == len(ours))
        if kind != "equal" and (len(own) > names or (len(other) > names and not around)):
            return False
    return True


def fold(line: str) -> str:
    return " ".join(line.casefold().split())
