"""Checks whether a test's pattern matches the output of every version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from crossver.app.queries.matcher import first_matches
from crossver.app.queries.results import Result, qualifier_of
from crossver.app.queries.views import Answer, Row
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.outcomes.observations import Observation
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import only_on
from crossver.domain.text.common_substring import longest_common_substring
from crossver.store import blobs
from crossver.store.database import Database


class Stream(StrEnum):
    STDOUT = "stdout"
    STDERR = "stderr"


@dataclass(frozen=True, slots=True)
class Excerpt:
    stream: Stream
    text: str


@dataclass(frozen=True, slots=True)
class MatchedRow:
    row: Row
    found: Mapping[Target, Excerpt | None]
    """This maps each measured target to what the pattern matched there, or to None if it did not match."""
    shared: Excerpt | None
    """This is the longest text that every measured target prints, or None if they share none."""

    @property
    def matched(self) -> list[Target]:
        return [target for target, excerpt in self.found.items() if excerpt]

    @property
    def missed(self) -> list[Target]:
        return [target for target, excerpt in self.found.items() if not excerpt]

    @property
    def suggestion(self) -> str:
        """Returns the shared text, escaped so that it can be used as a pattern."""
        return "".join(f"\\{c}" if c in r"\.^$*+?()[]{}|" else c for c in self.shared.text) if self.shared else ""


@dataclass(frozen=True, slots=True)
class Matching:
    answer: Answer
    pattern: str
    rows: Sequence[MatchedRow]

    @property
    def summary(self) -> str:
        matched, missed = sum(len(row.matched) for row in self.rows), sum(len(row.missed) for row in self.rows)
        qualifier = qualifier_of(result for row in self.answer.rows for result in row.answered)
        if not matched and not missed:
            return "Nothing is measured."
        if not missed:
            where = only_on((target for row in self.rows for target in row.matched), self.answer.sections[0].known)
            return f"It matches in all {matched:,} measured cells{qualifier}; {where}."
        return f"It misses in {missed:,} of {matched + missed:,} measured cells{qualifier}."


def match(store: Database, answer: Answer, pattern: str, stream: Stream | None = None) -> Matching:
    """Matches the pattern against the raw, unmasked output, since that is what a test sees."""
    results = [result for result in answer.results if result.digest]
    with store.read() as tx:
        raw = blobs.get_all(tx, filter(None, (result.record.event.observation for result in results)), Observation)
    streams = [stream] if stream else list(Stream)

    def text(result: Result, name: Stream) -> str:
        observation = raw.get(result.record.event.observation or "")
        return as_text(getattr(observation, name)) if observation else str(getattr(result.behaviour, name))

    texts = list({text(result, name) for result in results for name in streams})
    matches = dict(zip(texts, first_matches(pattern, texts), strict=True))

    def first(result: Result) -> Excerpt | None:
        found = ((name, matches[text(result, name)]) for name in streams)
        return next((Excerpt(name, matched) for name, matched in found if matched is not None), None)

    rows = [
        MatchedRow(
            row,
            {t: first(result) for t, result in row.results.items() if result.digest},
            _longest_shared_text(row, streams),
        )
        for row in answer.rows
    ]
    return Matching(answer, pattern, rows)


def _longest_shared_text(row: Row, streams: Sequence[Stream]) -> Excerpt | None:
    seen = [result.suite for result in row.answered if result.suite]
    seen_in = [*seen, *(group.behaviour for group in row.groups if group.behaviour.checks is None)]
    found = (Excerpt(name, longest_common_substring([getattr(each, name) for each in seen_in])) for name in streams)
    longest = max(found, key=lambda excerpt: len(excerpt.text))
    return longest if longest.text else None
