"""Builds the matrix of rows against targets, which shows where versions disagree and which ones drain a node."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from crossver.app.queries.latest import kept_reproducers, latest_sections
from crossver.app.queries.results import qualifier_of
from crossver.app.queries.scope import scope_of
from crossver.app.queries.show import answered, gaps_among, narrowed, of_subject
from crossver.app.queries.text_filter import rows_with, words_to_find
from crossver.app.queries.views import Row, Section
from crossver.domain.errors import InputError, UnknownNameError, did_you_mean
from crossver.domain.outcomes.cells import Gap, RowKey
from crossver.domain.targets.model import SLURM, SUBJECTS, Target
from crossver.domain.targets.selectors import Selector, parse_selector, select
from crossver.domain.targets.spans import only_on
from crossver.domain.targets.subjects import in_order, refuse_an_implementation
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import quoted
from crossver.store.database import Database


@dataclass(frozen=True, slots=True)
class Grid:
    """One subject's rows against its targets."""

    subject: str
    targets: Sequence[Target]
    sections: Sequence[Section]
    awaited: Collection[tuple[RowKey, Target]] = ()
    """These are the cells that a run has not measured yet."""
    optional: Collection[Target] = ()
    """A row is complete without these targets."""

    def missing_in(self, row: Row) -> list[Target]:
        return [target for target in self.targets if target not in row.results and target not in self.optional]

    @property
    def rows(self) -> Iterator[Row]:
        return (row for section in self.sections for row in section.rows)

    @property
    def known(self) -> frozenset[Target]:
        return next((row.known for row in self.rows if row.results), frozenset()).union(self.targets)

    @property
    def notices(self) -> dict[str, list[Row]]:
        """Maps each notice to the rows that have it."""
        rows = defaultdict(list)
        for row in self.rows:
            for notice in row.notices:
                rows[notice].append(row)
        return dict(rows)


@dataclass(frozen=True, slots=True)
class Matrix:
    grids: Sequence[Grid]
    gaps: Sequence[Gap] = ()
    tags: Sequence[str] = ()
    """These are the tags of all kept reproducers, including those that the filters leave out."""
    empty: bool = False
    """This is true if the store has no kept reproducer at all, whatever the filters are."""
    subjects: Sequence[str] = ()
    """These are the subjects that the filter offers."""
    as_of: datetime | None = None
    left_out: Sequence[str] = ()
    """This has a warning for each selector of another subject."""
    searched: Collection[Target] = ()
    """If only rows that differ or drain were asked for, these are the targets on which they were looked for."""

    @property
    def no_match(self) -> str:
        return f"No row matches the filters{f'; {only_on(self.searched)}' if self.searched else ''}."

    @property
    def rows(self) -> list[Row]:
        return [row for grid in self.grids for row in grid.rows]


@dataclass(frozen=True, slots=True)
class Drains:
    grid: Grid
    """This holds only the rows that drain a node on some version."""
    not_draining: int
    """This counts the rows that were measured on a cluster and drained no node."""
    unanswered: Sequence[Row]
    """These rows have no known drain, but one of their cells has no usable result, so a drain cannot be ruled out."""
    gaps: Sequence[Gap] = ()
    doubtful: Sequence[Row] = ()
    """These rows drained no node, but have a caveat, so they might drain one on another machine."""
    measured_on: Collection[Target] = ()
    """The grid also has a column for each target that is built, but on which no row was measured."""

    @property
    def summary(self) -> str:
        draining = len(list(self.grid.rows))
        if not self.grid.targets:
            return "No row matches the filters"
        measured, unanswered = counted(draining + self.not_draining, "row"), counted(len(self.unanswered), "row")
        unknown = f"; stale results or errors leave {unanswered} unanswered" if self.unanswered else ""
        qualifier = qualifier_of(result for row in (*self.grid.rows, *self.doubtful) for result in row.answered)
        where = "" if draining else f"; {only_on(self.measured_on or self.grid.targets)}"
        return f"A node drains in {draining:,} of {measured} measured on a cluster{qualifier}{unknown}{where}"


def matrix(
    store: Database,
    as_of: datetime | None = None,
    *,
    subject: str = "",
    tag: str = "",
    q: str = "",
    on: Sequence[Selector] = (),
    divergent: bool = False,
    drains: bool = False,
) -> Matrix:
    refuse_an_implementation(subject)
    on, left_out = of_subject(on, subject, "the chosen subject") if subject else (on, [])
    words = words_to_find(q)
    with store.read() as tx:
        kept = kept_reproducers(tx, as_of)
        all_subjects = in_order([*SUBJECTS, *(reproducer.script.subject for reproducer in kept)])
        subjects = [
            name for name in all_subjects if subject in ("", name) and (not on or name in {s.subject for s in on})
        ]
        # With `on`, the tag is applied later. Otherwise a version measured only under other tags would count as a gap.
        chosen = [r for r in kept if r.script.subject in subjects and (on or not tag or tag in r.tags)]
        scope = scope_of(tx, on, as_of)
        on, sections = scope.on, scope.shown(latest_sections(tx, chosen, as_of))
    known = set(scope.known).union(*(row.results for section in sections for row in section.rows))
    tags = sorted({each for reproducer in kept for each in reproducer.tags})
    if tag and kept and tag not in tags:
        raise UnknownNameError(
            f"no reproducer has the tag {quoted(tag)}{did_you_mean(tag[:50], tags)}", parameter="tag"
        )
    gaps = gaps_among(on, answered(sections)) if on else []
    if on:
        known = set(select(on, known))
        sections = narrowed(sections, known)

    def wanted(row: Row) -> bool:
        return (not divergent or row.diverges) and (not drains or row.may_drain)

    shown = [
        filtered
        for section in sections
        if (not tag or tag in section.reproducer.tags) and (filtered := rows_with(words, section.where(wanted))).rows
    ]
    searched = answered(sections) if divergent or drains else ()
    unused = scope.optional.difference(*(section.targets for section in shown))
    grids = [replace(grid, optional=scope.optional) for grid in grids_of(shown, known - unused)]
    return Matrix(grids, gaps, tags, not kept, all_subjects, as_of, left_out, searched)


def drains(
    store: Database, as_of: datetime | None = None, *, on: Sequence[Selector] = (), tag: str = "", q: str = ""
) -> Drains:
    if other := next((selector for selector in on if selector.subject != SLURM), None):
        raise InputError(f"{quoted(str(other))} names no Slurm version, and only Slurm drains nodes", parameter="on")
    return drains_in(matrix(store, as_of, subject=SLURM, on=on or [parse_selector(SLURM)], tag=tag, q=q))


def drains_in(whole: Matrix) -> Drains:
    grid = next((grid for grid in whole.grids if grid.subject == SLURM), Grid(SLURM, (), ()))
    draining = [filtered for section in grid.sections if (filtered := section.where(lambda row: row.may_drain)).rows]
    not_draining = sum(not row.may_drain and any(g.behaviour.drained is False for g in row.groups) for row in grid.rows)
    unanswered = [row for row in grid.rows if row.unanswered and not row.may_drain]
    doubtful = [row for row in grid.rows if not row.may_drain and qualifier_of(row.answered)]
    measured = {result.target for row in grid.rows for result in row.answered}
    return Drains(replace(grid, sections=draining), not_draining, unanswered, whole.gaps, doubtful, measured)


def grids_of(
    sections: Sequence[Section], targets: Collection[Target], awaited: Collection[tuple[RowKey, Target]] = ()
) -> list[Grid]:
    return [
        Grid(subject, sorted(target for target in targets if target.subject == subject), own, awaited)
        for subject in in_order(section.reproducer.script.subject for section in sections)
        if (own := [section for section in sections if section.rows and section.reproducer.script.subject == subject])
    ]
