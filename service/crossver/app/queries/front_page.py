"""The view model of the front page: the matrix by topic, after what drains and what changed last."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crossver.app.queries.changes import Change, newest_changes
from crossver.app.queries.matrix import Drains, Matrix, drains_in
from crossver.app.queries.questions import ListRows
from crossver.app.queries.results import Result
from crossver.app.queries.show import answered
from crossver.app.queries.topics import Topic, topics_of
from crossver.app.queries.views import Row
from crossver.domain.targets.model import Target
from crossver.store.database import Database

_HIGHLIGHTS = 4
_UNFOLDED_ROWS = 60


@dataclass(frozen=True, slots=True)
class Highlights:
    drains: Drains
    changes: Sequence[Change]
    measured: Sequence[Target]
    """Only these targets have an answer, so a diff with any other would be empty."""

    @property
    def draining(self) -> list[Row]:
        """Returns one row from each of a few reproducers, starting with those where the version decides the drain."""
        rows = (min(section.rows, key=self._order) for section in self.drains.grid.sections)
        return sorted(rows, key=self._order)[:_HIGHLIGHTS]

    @staticmethod
    def spared(row: Row) -> list[Result]:
        """Returns the results whose cluster was read and had no drain. A setup that failed says nothing either way."""
        return [r for r in row.answered if r.behaviour and r.behaviour.drained is False and not r.may_drain]

    def _order(self, row: Row) -> tuple[bool, bool]:
        return not self.spared(row), not row.answered[-1].may_drain


@dataclass(frozen=True, slots=True)
class FrontPage:
    matrix: Matrix
    topics: Mapping[str, Sequence[Topic]]
    """This maps each subject to its topics."""
    highlights: Highlights | None
    """A filtered page has none, so that it leads with its matches."""

    @property
    def folded(self) -> bool:
        """A long matrix starts as a list of its topics, but a filter's matches are never hidden."""
        return bool(self.highlights) and len(self.matrix.rows) > _UNFOLDED_ROWS


def front_page(store: Database, question: ListRows) -> FrontPage:
    matrix = question.answer(store)
    topics = {grid.subject: topics_of(grid) for grid in matrix.grids}
    if question != ListRows(as_of=question.as_of):
        return FrontPage(matrix, topics, None)
    changes = newest_changes(store, question.as_of, _HIGHLIGHTS)
    measured = sorted(answered([section for grid in matrix.grids for section in grid.sections]))
    return FrontPage(matrix, topics, Highlights(drains_in(matrix), changes[:_HIGHLIGHTS], measured))
