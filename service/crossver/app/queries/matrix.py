"""Where versions disagree, and which drain a node."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from crossver.app.queries.latest import kept_reproducers, latest_sections
from crossver.app.queries.show import answered, gaps_among, narrowed
from crossver.app.queries.views import Row, Section
from crossver.domain.errors import InputError, UnknownNameError, did_you_mean
from crossver.domain.outcomes.cells import Gap, RowKey
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.model import SLURM, SUBJECTS, Target
from crossver.domain.targets.selectors import Selector, parse_selector, select
from crossver.domain.targets.subjects import in_order, refuse_an_implementation
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import quoted
from crossver.store.database import Database
from crossver.store.reads import records


@dataclass(frozen=True, slots=True)
class Grid:
    """One subject's rows against its targets."""

    subject: str
    targets: Sequence[Target]
    sections: Sequence[Section]
    awaited: Collection[tuple[RowKey, Target]] = ()
    """The cells that a run has yet to measure."""

    @property
    def rows(self) -> Iterator[Row]:
        return (row for section in self.sections for row in section.rows)

    @property
    def known(self) -> frozenset[Target]:
        return next((row.known for row in self.rows if row.results), frozenset()).union(self.targets)


@dataclass(frozen=True, slots=True)
class Matrix:
    grids: Sequence[Grid]
    gaps: Sequence[Gap] = ()
    tags: Sequence[str] = ()
    """Of all reproducers, also those that a filter leaves out."""
    empty: bool = False
    """Whether nothing is kept at all."""
    subjects: Sequence[str] = ()
    """Those that a filter may choose from."""

    @property
    def rows(self) -> list[Row]:
        return [row for grid in self.grids for row in grid.rows]


@dataclass(frozen=True, slots=True)
class Drains:
    grid: Grid
    """The rows that drain a node on some version."""
    spared: int
    """How many rows were measured on a cluster, and drained none."""
    unanswered: Sequence[Row]
    """Rows with no known drain, but with a cell that is stale or erred."""
    gaps: Sequence[Gap] = ()

    @property
    def summary(self) -> str:
        draining = len(list(self.grid.rows))
        if not self.grid.targets:
            return "No row fits"
        unknown = f"; stale or erred cells leave {counted(len(self.unanswered), 'row')} open" if self.unanswered else ""
        return (
            f"A node drains in {draining:,} of {counted(draining + self.spared, 'row')} measured on a cluster{unknown}"
        )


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
    with store.read() as tx:
        kept = kept_reproducers(tx, as_of)
        every = in_order([*SUBJECTS, *(reproducer.script.subject for reproducer in kept)])
        subjects = [name for name in every if subject in ("", name) and (not on or name in {s.subject for s in on})]
        # A version is not "not measured" just because a tag leaves out what was.
        chosen = [r for r in kept if r.script.subject in subjects and (on or not tag or tag in r.tags)]
        sections = latest_sections(tx, chosen, as_of)
        known = set(records.known_targets(tx, as_of)).union(*(row.results for s in sections for row in s.rows))
    tags = sorted({each for reproducer in kept for each in reproducer.tags})
    if tag and kept and tag not in tags:
        raise UnknownNameError(f"no reproducer has the tag {quoted(tag)}{did_you_mean(tag[:50], tags)}")
    gaps = gaps_among(on, answered(sections)) if on else []
    if on:
        known = set(select(on, known))
        sections = narrowed(sections, known)
    words = q.casefold().split()

    def wanted(row: Row) -> bool:
        about = _about(row.reproducer, row) if words else ""
        return (not divergent or row.diverges) and (not drains or row.may_drain) and all(w in about for w in words)

    shown = [
        some
        for section in sections
        if (not tag or tag in section.reproducer.tags) and (some := section.where(wanted)).rows
    ]
    return Matrix(grids_of(shown, known), gaps, tags, not kept, every)


def drains(
    store: Database, as_of: datetime | None = None, *, on: Sequence[Selector] = (), tag: str = "", q: str = ""
) -> Drains:
    if other := next((selector for selector in on if selector.subject != SLURM), None):
        raise InputError(f"{quoted(str(other))} names no Slurm version, and only Slurm drains nodes")
    whole = matrix(store, as_of, subject=SLURM, on=on or [parse_selector(SLURM)], tag=tag, q=q)
    grid = whole.grids[0] if whole.grids else Grid(SLURM, (), ())
    draining = [some for section in grid.sections if (some := section.where(lambda row: row.may_drain)).rows]
    spared = sum(not row.may_drain and any(g.behaviour.drained is False for g in row.groups) for row in grid.rows)
    unanswered = [row for row in grid.rows if row.unanswered and not row.may_drain]
    return Drains(Grid(SLURM, grid.targets, draining), spared, unanswered, whole.gaps)


def grids_of(
    sections: Sequence[Section], targets: Collection[Target], awaited: Collection[tuple[RowKey, Target]] = ()
) -> list[Grid]:
    return [
        Grid(subject, sorted(target for target in targets if target.subject == subject), own, awaited)
        for subject in in_order(section.reproducer.script.subject for section in sections)
        if (own := [section for section in sections if section.rows and section.reproducer.script.subject == subject])
    ]


def _about(reproducer: Reproducer, row: Row) -> str:
    return " ".join([reproducer.id, reproducer.title, *reproducer.tags, row.label, *row.params.values()]).casefold()
