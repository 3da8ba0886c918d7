"""Gives a search the lines of each behaviour and log. Small texts are indexed once, and large ones are scanned."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from sys import intern

from cachetools import LRUCache

from crossver.app.queries.results import Result
from crossver.domain import caches
from crossver.domain.checks.suites import suite_of
from crossver.domain.digests import Digest
from crossver.domain.outcomes.masks import LOG_STAMP
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.outcomes.observations import Observation
from crossver.domain.text.fuzzy_match import FuzzyLine, fold, shape_of, words_in
from crossver.domain.text.large_texts import Vocabulary, is_large, pick_lines
from crossver.store import blobs
from crossver.store.database import Transaction

_CACHED_CHARACTERS = 24 << 20
_BATCH_SIZE = 50


@dataclass(frozen=True, slots=True)
class Line:
    where: str
    text: str
    folded: str
    shape: str


@dataclass(frozen=True)
class Lines:
    """The lines of a behaviour or of a cell's logs. `folded` and `shapes` let a search skip them all with one check."""

    lines: Sequence[Line]
    large: Mapping[str, Vocabulary] = field(default_factory=dict)
    """These texts have no lines here until a query picks some."""
    complete: bool = True
    """This is false if a large text had more lines that may match than were picked."""

    @cached_property
    def folded(self) -> str:
        return "\n".join(line.folded for line in self.lines)

    @cached_property
    def shapes(self) -> frozenset[str]:
        return frozenset(line.shape for line in self.lines)

    @cached_property
    def words(self) -> str:
        return "\n".join(f" {' '.join(words_in(shape))} " for shape in self.shapes)

    @property
    def size(self) -> int:
        return 100 + 100 * len(self.lines) + 2 * len(self.folded) + sum(each.size for each in self.large.values())


# The key is the digest of a behaviour or an observation, so this cache cannot go stale.
_indexed: LRUCache[Digest, Lines] = LRUCache(_CACHED_CHARACTERS, getsizeof=lambda lines: lines.size)
_indexed_lock = caches.lock_for(_indexed)


def lines_for(tx: Transaction, query: FuzzyLine, wanted: Mapping[Digest, Result]) -> dict[Digest, Lines]:
    """`wanted` maps the digest of each behaviour or observation to a result that has it."""
    # The lock is held while indexing, so that searches which start together do not each index the same texts.
    with _indexed_lock:
        found = {digest: lines for digest in wanted if (lines := _indexed.get(digest))}
        for digest, texts in _texts(tx, {d: result for d, result in wanted.items() if d not in found}):
            large = {where: Vocabulary(text) for where, text in texts.items() if is_large(text)}
            small = {where: text.split("\n") for where, text in texts.items() if where not in large}
            found[digest] = _indexed[digest] = Lines(_index(small), large)
    to_scan = {
        digest: names
        for digest, lines in found.items()
        if lines.large and (names := [where for where, words in lines.large.items() if words.may_match(query)])
    }
    for digest, texts in _texts(tx, {digest: wanted[digest] for digest in to_scan}):
        picked = {where: pick_lines(query, texts[where]) for where in to_scan[digest]}
        more = _index({where: some for where, (some, _) in picked.items()})
        found[digest] = Lines([*found[digest].lines, *more], complete=all(whole for _, whole in picked.values()))
    return {digest: found[digest] for digest in wanted}


def _texts(tx: Transaction, wanted: Mapping[Digest, Result]) -> Iterable[tuple[Digest, Mapping[str, str]]]:
    observations = []
    for digest, result in wanted.items():
        if result.behaviour and digest == result.digest:
            yield digest, _texts_of(result.behaviour)
        else:
            observations.append(digest)
    for start in range(0, len(observations), _BATCH_SIZE):
        for digest, observation in blobs.get_all(tx, observations[start : start + _BATCH_SIZE], Observation).items():
            texts = {name: as_text(log) for name, log in observation.evidence.items()}
            if observation.check_reports is not None:
                texts |= {"stdout": as_text(observation.stdout), "stderr": as_text(observation.stderr)}
                texts["a check's message"] = "\n".join(suite_of(observation).messages.values())
            yield digest, texts


def _texts_of(behaviour: Behaviour) -> dict[str, str]:
    reasons = "\n".join(node.reason for node in behaviour.nodes or () if node.reason)
    return behaviour.streams | {"a node's reason": reasons}


def _index(texts: Mapping[str, Iterable[str]]) -> list[Line]:
    every = dict.fromkeys((where, LOG_STAMP.sub("", line)) for where, lines in texts.items() for line in lines)
    return [Line(where, line, fold(line), intern(shape_of(line))) for where, line in every if line.strip()]
