"""Finds the few words of one output that set it apart from the outputs of other versions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse, islice

from crossver.domain.text.phrases import Phrase, first_difference
from crossver.domain.text.plurals import counted

_SPEAKER = re.compile(r"^(?:[a-z./][\w./-]{0,40}: )?(?:(?:error|fatal): )?(?:Batch job submission failed: )?(?=\S+ \S)")
"""Matches what precedes a message of several words, as in "sbatch: error: "."""
_WORD = re.compile(r"[^\s,]+")
_ODD_SPACE = re.compile(r"[^\S ]|(?<!\S) | (?!\S)")
_CANDIDATES = 500
"""Only this many lines of an output are weighed, because each is compared with every other output of its row."""
_LONG_LINE = 48
ORDER = "order differs: "


class Printed:
    """What a behaviour wrote to one stream. White space in its lines is collapsed, as a page collapses it."""

    def __init__(self, stream: str, text: str) -> None:
        self.stream, self.text = stream, text
        self.lines = list(filter(None, map(" ".join, map(str.split, text.split("\n")))))
        self.counts = Counter(self.lines)
        self.candidates: list[str] = []
        """These are the first lines that some output of the row has more or less often."""

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self.text))

    def quote(self, line: str, focus: int = 0, prefix: str = "") -> Phrase:
        """An error message is quoted without the name of the command, unless that is what differs."""
        speaker = _SPEAKER.match(line) if self.stream == "stderr" else None
        start = speaker.end() if speaker else 0
        return Phrase(line[start:], max(focus - start, 0), prefix)

    def telling_line(self, rivals: Sequence["Printed"]) -> str | None:
        """Returns the line that the fewest rivals have, or None if every rival has every line.

        The first line of an error text goes before all others, since only usage and hints follow it.
        """
        own = [line for line in self.candidates if not all(line in rival.counts for rival in rivals)]
        if self.stream == "stderr" and own and own[0] == self.lines[0]:
            return own[0]
        return min(own, key=lambda line: sum(line in rival.counts for rival in rivals), default=None)

    def quote_against(self, line: str, rivals: Sequence["Printed"], prefix: str = "") -> Phrase:
        """Quotes a line around the place where it departs from the most similar line of any rival."""
        theirs = [other for rival in rivals if line not in rival.counts for other in rival.lines_not_in(self)]
        shown = self.quote(line, prefix=prefix)
        alike = [self.quote(other).text for other in theirs]
        if shown.text in alike:
            shown, alike = Phrase(line, prefix=prefix), theirs
        return replace(shown, focus=max((first_difference(shown.text, other) for other in alike), default=0))

    def lines_not_in(self, other: "Printed") -> Iterator[str]:
        return (line for line in self.candidates if line not in other.counts)


def printed_in_a_row(stream: str, texts: Sequence[str]) -> list[Printed]:
    row = [Printed(stream, text) for text in texts]
    if row[1:]:
        shared = set(row[0].counts.items()).intersection(*(each.counts.items() for each in row[1:]))
        for each in row:
            varying = filterfalse(shared.__contains__, each.counts.items())
            each.candidates = [line for line, _ in islice(varying, _CANDIDATES)]
    return row


def phrases_apart(own: Printed, rivals: Sequence[Printed]) -> Iterator[Phrase]:
    """Yields phrases, the most telling first, until none of the rivals' outputs fits them all."""
    rivals = [rival for rival in rivals if rival.text != own.text]
    while rivals:
        phrase, rivals = _by_word(own, rivals) or _by_line(own, rivals) or _by_layout(own, rivals)
        yield phrase


_Step = tuple[Phrase, list[Printed]]
"""A phrase, and the rivals of which it is true as well."""


def _by_word(own: Printed, rivals: Sequence[Printed]) -> _Step | None:
    """In a long list of words, the one that came or went says more than the line around it."""
    if own.stream != "stdout" or len(own.telling_line(rivals) or "") <= _LONG_LINE:
        return None
    lists = [rival for rival in rivals if _is_the_same_list(own, rival)]
    if not lists:
        return None
    rival = min(lists, key=lambda rival: (own.words < rival.words, len(own.words ^ rival.words)))
    has, differing = bool(own.words - rival.words), own.words ^ rival.words
    word = next(word for word in _WORD.findall((own if has else rival).text) if word in differing)
    return Phrase(word, prefix="with " if has else "without "), [r for r in rivals if (word in r.words) == has]


def _is_the_same_list(own: Printed, rival: Printed) -> bool:
    """This is true if a few words came or went, or if a few changed and moved the rest to other lines."""
    differing, shared = len(own.words ^ rival.words), len(own.words & rival.words)
    if own.words < rival.words or rival.words < own.words:
        return 2 * differing <= shared
    return 0 < 4 * differing <= shared and len(list(own.lines_not_in(rival))) > 2


def _by_line(own: Printed, rivals: Sequence[Printed]) -> _Step | None:
    if line := own.telling_line(rivals):
        return own.quote_against(line, rivals), [rival for rival in rivals if line in rival.counts]
    if not own.lines and any(rival.lines for rival in rivals):
        nothing = "no output" if own.stream == "stdout" else "no error text"
        return Phrase(nothing, weak=True), [rival for rival in rivals if not rival.lines]
    longer = [rival for rival in rivals if any(rival.lines_not_in(own))]
    if not longer:
        return None
    rival = min(longer, key=lambda rival: len(rival.counts))
    if len(rival.lines) == len(own.lines):
        return _by_place(own, rival, rivals)
    line = next(rival.lines_not_in(own))
    return own.quote(line, prefix="not printed: "), [rival for rival in rivals if line not in rival.counts]


def _by_place(own: Printed, rival: Printed, rivals: Sequence[Printed], prefix: str = "") -> _Step:
    """Quotes the first line that departs from those of `rival`, which has as many."""
    place = first_difference(own.lines, rival.lines)
    line = own.lines[place]
    # The reader counts the blank lines too.
    number = [number for number, raw in enumerate(own.text.split("\n"), 1) if raw.strip()][place]
    phrase = Phrase(line, first_difference(line, rival.lines[place]), f"{prefix}line {number:,} is ")
    return phrase, [each for each in rivals if each.lines[place : place + 1] == [line]]


def _by_layout(own: Printed, rivals: Sequence[Printed]) -> _Step:
    """Tells outputs apart by how often they have a line, by the order of their lines, or by white space."""
    rival = rivals[0]
    if line := next((line for line in own.candidates if rival.counts[line] != own.counts[line]), None):
        count = own.counts[line]
        return own.quote(line, prefix=f"{count:,} × "), [each for each in rivals if each.counts[line] == count]
    if (count := len(own.lines)) != len(rival.lines):
        return Phrase(counted(count, "line")), [each for each in rivals if len(each.lines) == count]
    if own.lines != rival.lines:
        return _by_place(own, rival, rivals, ORDER if own.counts.items() == rival.counts.items() else "")
    if (ended := own.text.endswith("\n")) != rival.text.endswith("\n"):
        phrase = Phrase("final newline" if ended else "no final newline")
        return phrase, [each for each in rivals if each.text.endswith("\n") == ended]
    if (count := own.text.count("\n")) != rival.text.count("\n"):
        blank = counted(count + (not ended) - len(own.lines), "blank line")
        return Phrase(blank), [each for each in rivals if each.text.count("\n") == count]
    place = first_difference(own.text, rival.text)
    start = own.text.rfind("\n", 0, place) + 1
    line = own.text[start:].partition("\n")[0]
    signed = _ODD_SPACE.sub(lambda found: {" ": "·", "\t": "→"}.get(found[0], found[0]), line)
    phrase = Phrase(signed or "an empty line", place - start, "spacing: ")
    up_to_here = own.text[: start + len(line) + 1]
    return phrase, [each for each in rivals[1:] if each.text.startswith(up_to_here)]
