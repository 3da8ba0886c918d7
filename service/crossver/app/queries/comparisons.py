"""Compares the behaviours of one reproducer, word by word."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from crossver.app.queries.show import answered, gaps_among
from crossver.app.queries.views import Answer, Group, Row
from crossver.domain.checks.comparing import CheckChange, changed_checks
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.differences import differing_in, differing_parts, kinds_between, texts_of_part
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.parts import Kind
from crossver.domain.targets.selectors import Selector
from crossver.domain.text.word_diff import Piece, word_diff


@dataclass(frozen=True)
class Contrast:
    before: Behaviour
    after: Behaviour

    @cached_property
    def kinds(self) -> list[Kind]:
        return kinds_between(self.before, self.after)

    @property
    def differing_in(self) -> str:
        return differing_in(self.before, self.after)

    @cached_property
    def checks(self) -> list[CheckChange]:
        return changed_checks(self.before, self.after)

    @cached_property
    def texts(self) -> Mapping[str, Sequence[Piece]]:
        """Returns the word diff of each part that differs, by the part's name. Streams come first."""
        old, new = self.before, self.after
        parts = [part for part in differing_parts(old, new) if not part.in_summary]
        # A cluster that was never read has no words to compare, and the summary says so.
        parts = [part for part in parts if part.kind is not Kind.CLUSTER or (old.nodes and new.nodes)]
        parts.sort(key=lambda part: not part.is_stream)
        return {part.name: word_diff(*texts_of_part(old, new, part)) for part in parts}


@dataclass(frozen=True, slots=True)
class ComparedRow:
    row: Row
    base: Group | None
    """The other groups are compared with this one. It is None if the version to compare with is not measured."""

    def contrast(self, group: Group) -> Contrast | None:
        return Contrast(self.base.behaviour, group.behaviour) if self.base and group is not self.base else None

    @property
    def contrasts(self) -> Iterator[tuple[Group, Contrast]]:
        return ((group, found) for group in self.row.groups if (found := self.contrast(group)))


@dataclass(frozen=True, slots=True)
class Comparison:
    answer: Answer
    rows: Sequence[ComparedRow]
    gaps: Sequence[Gap]


def compare(answer: Answer, against: Selector | None) -> Comparison:
    """Compares each row's behaviours with the highest version that `against` names, or by default the first."""
    rows = [ComparedRow(row, _base(row, against)) for row in answer.rows]
    gaps = list(answer.gaps)
    if against and str(against) not in (gap.selector for gap in gaps):
        gaps += gaps_among([against], answered(answer.sections))
    return Comparison(answer, rows, gaps)


def _base(row: Row, against: Selector | None) -> Group | None:
    if not against:
        return row.groups[0] if row.groups else None
    named = against.narrowest(against.select(result.target for result in row.answered))
    return row.group_of[row.results[named[-1]].digest] if named else None
