"""Finds the versions that print a message, whether in a script's output, a node's reason or a daemon's log."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from sys import intern
from threading import Lock

from cachetools import LRUCache

from crossver.app.queries.latest import kept_reproducers, latest_sections
from crossver.app.queries.show import answered, gaps_among, narrowed
from crossver.app.queries.views import Result, Row, Section, notices_of
from crossver.domain.digests import Digest
from crossver.domain.errors import InputError
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.masks import LOG_STAMP
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.outcomes.observations import Observation
from crossver.domain.targets.model import SLURM, Target
from crossver.domain.targets.selectors import Selector, select
from crossver.domain.text.fuzzy_match import FuzzyLine, fold, words_of
from crossver.domain.text.plurals import counted
from crossver.store import blobs
from crossver.store.database import Database, Transaction

LONGEST_QUERY = 2000
MAX_HITS = 50
_CACHED_CHARACTERS = 24 << 20


@dataclass(frozen=True, slots=True)
class _Line:
    where: str
    text: str
    folded: str
    words: str
    """These are the line's words, joined by spaces, without the ids, paths and numbers that vary."""


@dataclass(frozen=True, slots=True)
class _IndexedText:
    """The lines of a behaviour or of a cell's logs. `folded` and `words` let a search skip them all with one check."""

    lines: Sequence[_Line]
    folded: str
    words: frozenset[str]

    @property
    def size(self) -> int:
        return 100 + 100 * len(self.lines) + len(self.folded)


@dataclass(frozen=True, slots=True)
class Place:
    row: Row
    results: Sequence[Result]

    @property
    def targets(self) -> list[Target]:
        return [result.target for result in self.results]

    @property
    def notices(self) -> dict[str, list[Target]]:
        return notices_of(self.results)

    @property
    def silent(self) -> list[Target]:
        """Returns the targets that were measured in this row but did not print the message."""
        found = set(self.targets)
        return [target for target, result in self.row.results.items() if result.digest and target not in found]


@dataclass(frozen=True, slots=True)
class Hit:
    """One message that was found. Lines that differ only in ids, paths and numbers count as the same message."""

    line: str
    where: Sequence[str]
    exact: bool
    """This is true if the line contains the text that was searched for, ignoring letter case and spacing."""
    places: Sequence[Place]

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

    @property
    def summary(self) -> str:
        cells = counted(self.searched, "measured cell")
        if not self.hits:
            return f"Nothing like it is in {cells}. A version may still print it in a case that no reproducer covers."
        more = f"; the best {len(self.hits)} are shown" if self.left_out else ""
        return f"{counted(len(self.hits) + self.left_out, 'message')} found in {cells}{more}."


# The key is the digest of a behaviour or an observation, so this cache cannot go stale.
_indexed: LRUCache[Digest, _IndexedText] = LRUCache(_CACHED_CHARACTERS, getsizeof=lambda text: text.size)
_indexed_lock = Lock()


def search(store: Database, text: str, on: Sequence[Selector] = (), as_of: datetime | None = None) -> Search:
    query = FuzzyLine(LOG_STAMP.sub("", text.strip()))
    if not query.folded or len(text) > LONGEST_QUERY:
        raise InputError(f"give one line of a message to look for, of up to {LONGEST_QUERY:,} characters")
    with store.read() as tx:
        sections = latest_sections(tx, kept_reproducers(tx, as_of), as_of)
        gaps = []
        if on:
            measured = answered(sections)
            gaps, sections = gaps_among(on, measured), narrowed(sections, set(select(on, measured)))
        cells = [(row, result) for row, result in _cells(sections) if result.digest]
        cells_by_digest = defaultdict(list)
        for index, (_, result) in enumerate(cells):
            for digest in _digests(result):
                cells_by_digest[digest].append(index)
        texts = _texts(tx, {digest: cells[indexes[0]][1] for digest, indexes in cells_by_digest.items()})
    matches = _matches(query, texts)
    ranked = sorted(matches, key=lambda words: (-matches[words].score, matches[words].line.text))
    hits = [
        _hit(
            found, [cells[index] for index in sorted({i for digest in found.digests for i in cells_by_digest[digest]})]
        )
        for found in (matches[words] for words in ranked[:MAX_HITS])
    ]
    return Search(text, hits, len(ranked) - len(hits), len(cells), gaps)


@dataclass(slots=True)
class _Match:
    line: _Line
    score: float
    """The score is above 1 for an exact match, and at most 1 for a similar line."""
    digests: set[Digest]
    where: set[str]


def _matches(query: FuzzyLine, texts: Mapping[Digest, _IndexedText]) -> dict[object, _Match]:
    every = set[str]().union(*(text.words for text in texts.values()))
    similarities = {words: similarity for words in every if (similarity := query.likeness(tuple(words.split())))}
    matches: dict[object, _Match] = {}
    for digest, text in texts.items():
        if similarities.keys().isdisjoint(text.words) and query.folded not in text.folded:
            continue
        for line in text.lines:
            similarity, exact = similarities.get(line.words, 0.0), query.folded in line.folded
            if similarity or exact:
                score = 1 + len(query.folded) / len(line.folded) if exact else similarity
                found = matches.setdefault((line.words or line.folded, exact), _Match(line, score, set(), set()))
                found.digests.add(digest)
                found.where.add(line.where)
    return matches


def _hit(found: _Match, cells: Sequence[tuple[Row, Result]]) -> Hit:
    rows: dict[int, tuple[Row, list[Result]]] = {}
    for row, result in cells:
        rows.setdefault(id(row), (row, []))[1].append(result)
    return Hit(found.line.text, sorted(found.where), found.score > 1, [Place(*each) for each in rows.values()])


def _cells(sections: Sequence[Section]) -> Iterator[tuple[Row, Result]]:
    return ((row, result) for section in sections for row in section.rows for result in row.results.values())


def _digests(result: Result) -> Iterator[Digest]:
    """Yields the digests of the blobs to search. The observation is included only for Slurm, as it holds the logs."""
    event = result.record.event
    if event.behaviour:
        yield event.behaviour
    if event.observation and result.reproducer.script.subject == SLURM:
        yield event.observation


def _texts(tx: Transaction, wanted: Mapping[Digest, Result]) -> dict[Digest, _IndexedText]:
    with _indexed_lock:
        known = {digest: text for digest in wanted if (text := _indexed.get(digest))}
    missing = {digest: result for digest, result in wanted.items() if digest not in known}
    new = {digest: _index_behaviour(r.behaviour) for digest, r in missing.items() if r.behaviour and digest == r.digest}
    for digest, observation in blobs.get_all(tx, missing.keys() - new.keys(), Observation).items():
        new[digest] = _index_texts({name: as_text(log) for name, log in observation.evidence.items()})
    with _indexed_lock:
        _indexed.update({digest: text for digest, text in new.items() if text.size < _CACHED_CHARACTERS})
    return {digest: known.get(digest) or new[digest] for digest in wanted}


def _index_behaviour(behaviour: Behaviour) -> _IndexedText:
    reasons = "\n".join(node.reason for node in behaviour.nodes or () if node.reason)
    return _index_texts(behaviour.streams | {"a node's reason": reasons})


def _index_texts(texts: Mapping[str, str]) -> _IndexedText:
    every = ((where, LOG_STAMP.sub("", line)) for where, text in texts.items() for line in text.split("\n"))
    lines = [_Line(where, x, fold(x), intern(" ".join(words_of(x)))) for where, x in dict.fromkeys(every) if x.strip()]
    return _IndexedText(lines, "\n".join(line.folded for line in lines), frozenset(line.words for line in lines))
