"""The questions that can be put to the record. A page, a JSON route and a command each make one of these.

A field is a parameter of the route; `parameters.py` says how each is written.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar
from uuid import UUID

from crossver.app.queries import comparisons, diffs, evidence, matrix, patterns, search, show
from crossver.app.queries.changes import Change, changes_since
from crossver.app.queries.scope import scope_of
from crossver.app.queries.table import ParameterTable, table_of
from crossver.app.queries.views import Answer
from crossver.app.runs import reports
from crossver.app.runs.request import Progress, newest_runs
from crossver.app.targets import images
from crossver.domain.targets.selectors import Selector
from crossver.store.database import Database
from crossver.store.events import log
from crossver.store.events.envelopes import Envelope

if TYPE_CHECKING:
    from crossver.app.rehearsals.report import RehearsalReport

View_co = TypeVar("View_co", covariant=True)

_DEFAULT_CHANGES_PERIOD = timedelta(days=30)


@dataclass(frozen=True, kw_only=True)
class Question(Generic[View_co]):
    PATH: ClassVar[str]
    """This is the route's path under /api/v1."""

    def answer(self, store: Database) -> View_co:
        raise NotImplementedError

    @property
    def subjects_named(self) -> list[str]:
        """Returns the subjects and implementations that the question names.

        The caller checks them, because a source may declare one that the store has not seen.
        """
        given = (
            each for value in vars(self).values() for each in (value if isinstance(value, list | tuple) else [value])
        )
        return list(dict.fromkeys(each.name for each in given if isinstance(each, Selector)))


@dataclass(frozen=True, kw_only=True)
class _AsOfQuestion(Question[View_co]):
    as_of: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class ListRows(_AsOfQuestion[matrix.Matrix]):
    """Where do versions disagree?"""

    PATH = "matrix"
    subject: str = ""
    tag: str = ""
    q: str = ""
    on: Sequence[Selector] = ()
    divergent: bool = False
    drains: bool = False

    def answer(self, store: Database) -> matrix.Matrix:
        return matrix.matrix(store, **vars(self))

    @property
    def subjects_named(self) -> list[str]:
        return [*filter(None, [self.subject]), *super().subjects_named]


@dataclass(frozen=True, kw_only=True)
class ListDrains(_AsOfQuestion[matrix.Drains]):
    """Which versions drain a node?"""

    PATH = "drains"
    on: Sequence[Selector] = ()
    tag: str = ""
    q: str = ""

    def answer(self, store: Database) -> matrix.Drains:
        return matrix.drains(store, **vars(self))


@dataclass(frozen=True, kw_only=True)
class _ReproducerQuestion(_AsOfQuestion[View_co]):
    name: str
    on: Sequence[Selector] = ()
    param: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def reproducer_answer(self, store: Database) -> Answer:
        return show.show(store, self.name, self.on, self.as_of, self.param)


@dataclass(frozen=True, kw_only=True)
class Show(_ReproducerQuestion[Answer]):
    """What does this reproducer do?"""

    PATH = "reproducers/{name}"

    def answer(self, store: Database) -> Answer:
        return self.reproducer_answer(store)


@dataclass(frozen=True, kw_only=True)
class Tabulate(_ReproducerQuestion[ParameterTable]):
    """What does each combination of its parameters do, at a glance?"""

    PATH = "tables/{name}"

    def answer(self, store: Database) -> ParameterTable:
        return table_of(self.reproducer_answer(store))


@dataclass(frozen=True, kw_only=True)
class Compare(_ReproducerQuestion[comparisons.Comparison]):
    """How do its behaviours differ, word by word?"""

    PATH = "differences/{name}"
    against: Selector | None = None

    def answer(self, store: Database) -> comparisons.Comparison:
        widened = replace(self, on=(*self.on, self.against)) if self.on and self.against else self
        with store.read() as tx:
            [against] = scope_of(tx, [self.against], self.as_of).on if self.against else [None]
        return comparisons.compare(widened.reproducer_answer(store), against)


@dataclass(frozen=True, kw_only=True)
class Match(_ReproducerQuestion[patterns.Matching]):
    """Will my test's pattern hold everywhere?"""

    PATH = "matches/{name}"
    pattern: str
    stream: patterns.Stream | None = None

    def answer(self, store: Database) -> patterns.Matching:
        return patterns.match(store, self.reproducer_answer(store), self.pattern, self.stream)


@dataclass(frozen=True, kw_only=True)
class ShowRaw(_ReproducerQuestion[evidence.AnswerEvidence]):
    """Why should I believe this reproducer's cells?"""

    PATH = "evidence/{name}"

    def answer(self, store: Database) -> evidence.AnswerEvidence:
        return evidence.of_answer(store, self.reproducer_answer(store), self.as_of)


@dataclass(frozen=True, kw_only=True)
class ShowCell(_AsOfQuestion[evidence.Evidence]):
    """Why should I believe this cell, and what did it do before?"""

    PATH = "cells/{key}"
    key: str

    def answer(self, store: Database) -> evidence.Evidence:
        return evidence.of_cell(store, self.key, self.as_of)


@dataclass(frozen=True, kw_only=True)
class ShowOutcome(_AsOfQuestion[evidence.Evidence]):
    """Why should I believe this outcome?"""

    PATH = "outcomes/{outcome}"
    outcome: UUID

    def answer(self, store: Database) -> evidence.Evidence:
        return evidence.of_outcome(store, self.outcome, self.as_of)


@dataclass(frozen=True, kw_only=True)
class ShowTargets(_AsOfQuestion[Answer]):
    """What does my version do?"""

    PATH = "cells"
    on: Sequence[Selector]

    def answer(self, store: Database) -> Answer:
        return show.of_targets(store, self.on, self.as_of)


@dataclass(frozen=True, kw_only=True)
class ListTargets(_AsOfQuestion[images.Listing]):
    """Which versions are there?"""

    PATH = "targets"
    on: Sequence[Selector] = ()

    def answer(self, store: Database) -> images.Listing:
        return images.recorded_listing(store, self.on, self.as_of)


@dataclass(frozen=True, kw_only=True)
class Diff(_AsOfQuestion[diffs.Diff]):
    """What changes if we upgrade, or swap one implementation for another?"""

    PATH = "diff"
    from_: Selector
    to: Selector

    def answer(self, store: Database) -> diffs.Diff:
        return diffs.diff(store, self.from_, self.to, self.as_of)


@dataclass(frozen=True, kw_only=True)
class Search(_AsOfQuestion[search.Search]):
    """Who prints this message?"""

    PATH = "search"
    q: str
    on: Sequence[Selector] = ()

    def answer(self, store: Database) -> search.Search:
        return search.search(store, self.q, self.on, self.as_of)


@dataclass(frozen=True, slots=True)
class Changes:
    since: datetime
    changes: Sequence[Change]


@dataclass(frozen=True, kw_only=True)
class ListChanges(_AsOfQuestion[Changes]):
    """What changed, and why?"""

    PATH = "changes"
    since: datetime | None = None

    def answer(self, store: Database) -> Changes:
        since = self.since or (self.as_of or datetime.now(UTC)) - _DEFAULT_CHANGES_PERIOD
        return Changes(since, changes_since(store, since, self.as_of))


@dataclass(frozen=True, slots=True)
class Runs:
    runs: Sequence[Progress]
    before: datetime | None
    """Pass this as `before` to get the next page. It is None on the last page."""


@dataclass(frozen=True, kw_only=True)
class ListRuns(_AsOfQuestion[Runs]):
    """Which runs were there?"""

    PATH = "runs"
    before: datetime | None = None
    limit: int = 50

    def answer(self, store: Database) -> Runs:
        found = newest_runs(store, self.limit + 1, self.as_of, self.before)
        return Runs(found[: self.limit], found[self.limit - 1].run.requested_at if found[self.limit :] else None)


@dataclass(frozen=True, kw_only=True)
class RunStatus(_AsOfQuestion[reports.RunOverview]):
    """How far is this run?"""

    PATH = "runs/{run}"
    run: str

    def answer(self, store: Database) -> reports.RunOverview:
        return reports.overview_of(store, self.run, self.as_of)


@dataclass(frozen=True, kw_only=True)
class RunAnswer(_AsOfQuestion[reports.Report]):
    """What has this run measured?"""

    PATH = "runs/{run}/answer"
    run: str
    fail_on: Sequence[str] = ()

    def answer(self, store: Database) -> reports.Report:
        return reports.report_of(store, self.run, self.fail_on, self.as_of)


@dataclass(frozen=True, kw_only=True)
class ShowRehearsal(_AsOfQuestion["RehearsalReport"]):
    """What happens to my cluster when I upgrade?"""

    PATH = "rehearsals/{run}"
    run: str

    def answer(self, store: Database) -> "RehearsalReport":
        from crossver.app.rehearsals.report import rehearsal_report  # Every command loads this module.

        return rehearsal_report(store, self.run, self.as_of)


@dataclass(frozen=True, slots=True)
class Events:
    events: Sequence[tuple[int, Envelope]]
    """Each event comes with its position in the log."""
    after: int
    """Pass this as `after` to get the next page."""
    more: bool


@dataclass(frozen=True, kw_only=True)
class FollowLog(Question[Events]):
    """What was recorded after this position?"""

    PATH = "events"
    after: int = 0
    limit: int = 500

    def answer(self, store: Database) -> Events:
        with store.read() as tx:
            found = log.page(tx, self.after, self.limit)
            after = found[-1][0] if found else self.after
            return Events(found, after, after < log.last_position(tx))
