"""Finds the versions that print a message, whether in a script's output, a node's reason or a daemon's log."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from crossver.app.queries.latest import kept_reproducers, latest_sections
from crossver.app.queries.results import Result, notices_of
from crossver.app.queries.scope import scope_of
from crossver.app.queries.search_index import Line, Lines, lines_for
from crossver.app.queries.show import answered, gaps_among, narrowed
from crossver.app.queries.views import Row
from crossver.domain.digests import Digest
from crossver.domain.errors import InputError
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.masks import LOG_STAMP
from crossver.domain.outcomes.observations import Limit
from crossver.domain.targets.model import SLURM, Target
from crossver.domain.targets.selectors import Selector, select
from crossver.domain.targets.spans import only_on
from crossver.domain.text.fuzzy_match import FuzzyLine, words_in
from crossver.domain.text.large_texts import MAX_PICKED_LINES
from crossver.domain.text.plurals import counted
from crossver.store.database import Database

LONGEST_QUERY = 2000
MAX_HITS = 50
_TOO_MANY_LINES = (
    f"over {MAX_PICKED_LINES} lines of a large text have words of this one, and only {MAX_PICKED_LINES} were compared, "
    "starting with those that have all of it"
)
_OUTPUT_CUT = "the output hit its cap, and the rest of it was not recorded"

_Cell = tuple[Row, Result]


class Closeness(StrEnum):
    """How a line compares with the text that was searched for. The closest comes first."""

    EXACT = "exact"
    """The line contains the text, ignoring letter case and spacing."""
    SAME = "same"
    SIMILAR = "similar"

    @property
    def words(self) -> str:
        return {
            Closeness.EXACT: "exactly",
            Closeness.SAME: "the same message, apart from names and numbers",
            Closeness.SIMILAR: "a similar message, with other words",
        }[self]


@dataclass(frozen=True, slots=True)
class Place:
    row: Row
    results: Sequence[Result]
    silent: Sequence[Target] = ()
    """These targets of the row were searched whole, and did not print the message in any form."""

    @property
    def targets(self) -> list[Target]:
        return [result.target for result in self.results]

    @property
    def notices(self) -> dict[str, list[Target]]:
        return notices_of(self.results)


@dataclass(frozen=True, slots=True)
class Hit:
    """One message that was found. Lines that differ only in ids, paths and numbers count as the same message."""

    line: str
    where: Sequence[str]
    closeness: Closeness
    places: Sequence[Place]

    @property
    def exact(self) -> bool:
        return self.closeness is Closeness.EXACT

    @property
    def targets(self) -> list[Target]:
        return sorted({target for place in self.places for target in place.targets})


@dataclass(frozen=True, slots=True)
class Search:
    text: str
    hits: Sequence[Hit]
    """The best match comes first."""
    left_out: int
    searched: int
    """This is the number of cells that were searched."""
    gaps: Sequence[Gap] = ()
    in_part: Mapping[str, Sequence[Place]] = field(default_factory=dict)
    """This maps each reason why a cell was searched only in part to the cells that it applies to."""
    targets: Collection[Target] = ()
    """These are the targets of the cells that were searched."""

    @property
    def summary(self) -> str:
        cells = counted(self.searched, "measured cell")
        if partly := {r.record.id for places in self.in_part.values() for place in places for r in place.results}:
            cells += f", {len(partly):,} of them searched only in part"
        if not self.hits:
            cells += f"; {only_on(self.targets)}" if self.targets else ""
            return f"Nothing like it is in {cells}. A version may still print it in a case that no reproducer covers."
        more = f"; the best {len(self.hits)} are shown" if self.left_out else ""
        return f"{counted(len(self.hits) + self.left_out, 'message')} found in {cells}{more}."


@dataclass(slots=True)
class _Match:
    line: Line
    closeness: Closeness
    score: float
    """A line that contains the text scores over 2, the same message over 1, and a similar one up to 1."""
    digests: set[Digest] = field(default_factory=set)
    where: set[str] = field(default_factory=set)


def search(store: Database, text: str, on: Sequence[Selector] = (), as_of: datetime | None = None) -> Search:
    query = FuzzyLine(LOG_STAMP.sub("", text.strip()))
    if not query.folded or len(text) > LONGEST_QUERY:
        raise InputError(
            f"give one line of a message to look for, of up to {LONGEST_QUERY:,} characters", parameter="q"
        )
    with store.read() as tx:
        scope = scope_of(tx, on, as_of)
        on, sections = scope.on, scope.shown(latest_sections(tx, kept_reproducers(tx, as_of), as_of))
        gaps = []
        if on:
            measured = answered(sections)
            gaps, sections = gaps_among(on, measured), narrowed(sections, set(select(on, measured)))
        cells = [(row, result) for section in sections for row in section.rows for result in row.answered]
        cells_by_digest = defaultdict(list)
        for index, (_, result) in enumerate(cells):
            for digest in _digests(result):
                cells_by_digest[digest].append(index)
        texts = lines_for(tx, query, {digest: cells[indexes[0]][1] for digest, indexes in cells_by_digest.items()})

    def cells_with(digests: Iterable[Digest]) -> list[_Cell]:
        return [cells[index] for index in sorted({index for digest in digests for index in cells_by_digest[digest]})]

    matches = sorted(_matches(query, texts), key=lambda match: (-match.score, match.line.text))
    printing = {digest for match in matches if match.closeness is not Closeness.SIMILAR for digest in match.digests}
    hits = [_hit(match, cells_with(match.digests), texts, printing) for match in matches[:MAX_HITS]]
    in_part = {
        _TOO_MANY_LINES: _places(cells_with(digest for digest, lines in texts.items() if not lines.complete)),
        _OUTPUT_CUT: _places(cell for cell in cells if _was_cut(cell[1])),
    }
    in_part = {reason: places for reason, places in in_part.items() if places}
    return Search(text, hits, len(matches) - len(hits), len(cells), gaps, in_part, answered(sections))


def _matches(query: FuzzyLine, texts: Mapping[Digest, Lines]) -> Iterable[_Match]:
    every = set[str]().union(*(text.shapes for text in texts.values()))
    alike = {
        shape: (Closeness.SAME, 1 + likeness) if query.is_same_message(shape) else (Closeness.SIMILAR, likeness)
        for shape in every
        if (likeness := query.likeness(words_in(shape)))
    }
    matches: dict[object, _Match] = {}
    for digest, text in texts.items():
        if alike.keys().isdisjoint(text.shapes) and query.folded not in text.folded:
            continue
        for line in text.lines:
            if query.folded in line.folded:
                closeness, score = Closeness.EXACT, 2 + len(query.folded) / len(line.folded)
            elif line.shape in alike:
                closeness, score = alike[line.shape]
            else:
                continue
            if (key := (words_in(line.shape) or line.folded, closeness)) not in matches:
                matches[key] = _Match(line, closeness, score)
            matches[key].digests.add(digest)
            matches[key].where.add(line.where)
    return matches.values()


def _hit(match: _Match, cells: Sequence[_Cell], texts: Mapping[Digest, Lines], printing: set[Digest]) -> Hit:
    """`printing` holds the texts that have the message which was searched for, whatever is around it."""
    words = " ".join(words_in(match.line.shape))

    def may_have_it(digest: Digest) -> bool:
        if digest in (match.digests if match.closeness is Closeness.SIMILAR else printing):
            return True
        return not texts[digest].complete or (" " in words and f" {words} " in texts[digest].words)

    def is_silent(result: Result) -> bool:
        return not _was_cut(result) and not any(map(may_have_it, _digests(result)))

    return Hit(match.line.text, sorted(match.where), match.closeness, _places(cells, is_silent))


def _places(cells: Iterable[_Cell], is_silent: Callable[[Result], bool] = lambda result: False) -> list[Place]:
    rows: dict[int, tuple[Row, list[Result]]] = {}
    for row, result in cells:
        rows.setdefault(id(row), (row, []))[1].append(result)
    return [Place(row, own, [r.target for r in row.answered if is_silent(r)]) for row, own in rows.values()]


def _was_cut(result: Result) -> bool:
    return Limit.OUTPUT in result.record.event.limits_hit or bool(result.suite and result.suite.cut)


def _digests(result: Result) -> Iterator[Digest]:
    """Yields the digests of the blobs to search. Only Slurm's logs and a suite's output need the observation."""
    event = result.record.event
    if event.behaviour:
        yield event.behaviour
    if event.observation and (result.reproducer.script.subject == SLURM or result.suite):
        yield event.observation
