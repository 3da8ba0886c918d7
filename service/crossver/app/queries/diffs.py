"""Lists what changes from one target to another, across all kept reproducers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from crossver.app.queries.comparisons import Contrast
from crossver.app.queries.diff_cards import Category, Difference, categories_of
from crossver.app.queries.latest import kept_reproducers, latest_sections
from crossver.app.queries.results import Result, differ_only_in_the_cut, qualifier_of
from crossver.app.queries.scope import scope_of
from crossver.app.queries.show import answered, gaps_among
from crossver.app.queries.views import Row
from crossver.domain.checks.steadiness import differing_only_in, steady_differences
from crossver.domain.errors import InputError
from crossver.domain.outcomes.caveats.builds import INCOMPLETE, describe_build, is_incomplete
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.cut_output import CAP_IN_WORDS
from crossver.domain.targets.model import COREUTILS, SLURM, Target
from crossver.domain.targets.selectors import Selector, sparing
from crossver.domain.targets.spans import selector_among, selectors_for
from crossver.domain.text.plurals import counted
from crossver.store.database import Database

_UNTESTED = {
    SLURM: "A test cluster has no real GPUs. Only on request does it have cgroups or accounting, or mix versions.",
    COREUTILS: "A test runs on a tmpfs and, unless it asks otherwise, in UTC and the C.UTF-8 locale with no terminal.",
}


@dataclass(frozen=True)
class Diff:
    subject: str
    before: Target | None
    after: Target | None
    """`before` or `after` is None if its selector names no measured target."""
    differences: Sequence[Difference] = ()
    """These are in the order of their kinds. `categories` arranges them for a reader."""
    compared: int = 0
    only_before: Sequence[Row] = ()
    only_after: Sequence[Row] = ()
    neither: int = 0
    """This counts the rows that have no usable result on either target."""
    gaps: Sequence[Gap] = ()
    known: Collection[Target] = ()
    alike: Sequence[Row] = ()
    """These rows behave alike on both targets, and have a notice. Each is narrowed to the two targets."""
    builds: Mapping[Target, str] = field(default_factory=dict)
    """This describes the build of each side."""
    passed_over: Sequence[Target] = ()
    """These are newer than a side, and were not chosen because their builds are incomplete."""

    @property
    def build_lines(self) -> list[str]:
        return [
            *(f"{selector_among(target, self.known)} is {build}." for target, build in self.builds.items()),
            *(
                f"{selector_among(target, self.known)} is newer, but {INCOMPLETE}; name it to compare it."
                for target in self.passed_over
            ),
        ]

    @property
    def names(self) -> tuple[str | None, ...]:
        selectors = selectors_for(list(filter(None, (self.before, self.after))), self.known)
        return tuple(selectors[target] if target else None for target in (self.before, self.after))

    @cached_property
    def categories(self) -> list[Category]:
        return categories_of(self.differences)

    @property
    def summary(self) -> str:
        if not self.before or not self.after:
            return "Nothing was compared."
        old, new = self.names
        neither = f", {self.neither:,} on neither" if self.neither else ""
        doubtful = sum(bool(each.qualifier) for each in self.differences)
        doubtful += sum(bool(qualifier_of(row.answered)) for row in self.alike)
        caveats = f", {doubtful:,} with a caveat" if doubtful else ""
        cut = sum(row.alike_in_part for row in self.alike)
        partly = f" ({cut:,} only in the first {CAP_IN_WORDS} of output)" if cut else ""
        dead = sum(any(result.suite_errors for result in row.answered) for row in self.alike)
        partly += f" ({dead:,} only up to a suite error on both sides)" if dead else ""
        return (
            f"{counted(self.compared, 'cell')} compared{partly}, {len(self.differences):,} different{caveats}; "
            f"{len(self.only_before):,} measured only on {old}, {len(self.only_after):,} only on {new}{neither}."
        )

    @property
    def limits(self) -> str:
        untested = _UNTESTED.get(self.subject, _UNTESTED[COREUTILS])
        return f"Only these reproducers were measured, so other things may differ too. {untested}"


def diff(store: Database, old: Selector, new: Selector, as_of: datetime | None = None) -> Diff:
    """Compares two targets. Each selector stands for the highest measured version that it names.

    A selector that names no version, such as `gnu`, stands for the highest complete build if there is one.
    """
    if old.subject != new.subject:
        raise InputError(f"{old} is {old.subject} and {new} is {new.subject}; no reproducer runs on both")
    with store.read() as tx:
        kept = [each for each in kept_reproducers(tx, as_of) if each.script.subject == old.subject]
        sections, scope = latest_sections(tx, kept, as_of), scope_of(tx, (), as_of)
    old, new = sparing((old, new), scope.on_demand)
    measured, known = answered(sections), scope.known
    results = sorted((r for s in sections for row in s.rows for r in row.answered), key=lambda r: r.record.occurred_at)
    # A mixed cell has its clients' packages, so any other cell overrides it.
    results.sort(key=lambda result: not result.record.event.roles)
    packages = {result.target: result.measurement.packages for result in results if result.measurement}
    incomplete = {target for target in measured if is_incomplete(target, packages[target])}
    present = [target for target in measured if target not in scope.hidden]
    candidates = [(each, measured if each.names_versions else present) for each in (old, new)]
    before, after = (_highest_target(selector, among, incomplete) for selector, among in candidates)
    if not before or not after:
        gaps = list(dict.fromkeys(gap for selector, among in candidates for gap in gaps_among([selector], among)))
        return Diff(old.subject, before, after, gaps=gaps, known=known)
    if before == after:
        raise InputError(f"{old} and {new} both mean {selector_among(before, known)}; name two versions")
    differences, compared, only_before, only_after, neither = [], 0, list[Row](), list[Row](), 0
    alike = []
    for row in (row for section in sections for row in section.rows):
        one, other = (result if (result := row.results.get(t)) and result.digest else None for t in (before, after))
        if one and other:
            compared += 1
            if found := _contrast(one, other):
                differences.append(Difference(row, one, other, found))
            elif one.doubts or other.doubts:
                alike.append(row.on((before, after)))
        elif one or other:
            (only_before if one else only_after).append(row)
        else:
            neither += 1
    differences.sort(key=lambda difference: difference.kind.rank)
    builds = {target: describe_build(target, packages[target]) for target in (before, after)}
    newest = (selector.narrowest(selector.select(among))[-1] for selector, among in candidates)
    passed_over = [target for target in newest if target not in builds]
    counts = compared, only_before, only_after, neither
    return Diff(old.subject, before, after, differences, *counts, (), known, alike, builds, passed_over)


def _contrast(one: Result, other: Result) -> Contrast | None:
    if (one.digest == other.digest and not one.flaky and not other.flaky) or differ_only_in_the_cut((one, other)):
        return None
    old, new = one.all_seen, other.all_seen
    if one.reproducer.script.checks and (facts := steady_differences([old, new])):
        return Contrast(*differing_only_in(facts, old, new))
    return next((Contrast(a, b) for a in old for b in new if a != b and (a not in new or b not in old)), None)


def _highest_target(selector: Selector, measured: Collection[Target], incomplete: Collection[Target]) -> Target | None:
    named = selector.narrowest(selector.select(measured))
    if len(kinds := dict.fromkeys(target.implementation for target in named)) > 1:
        raise InputError(f"{selector} is several implementations; name one of {', '.join(kinds)}")
    if not (selector.low or selector.high or selector.latest):
        named = [target for target in named if target not in incomplete] or named
    if len(builds := [target.selector for target in named if target.version == named[-1].version]) > 1:
        raise InputError(f"{selector} is several builds of one version; name one of {', '.join(builds)}")
    return named[-1] if named else None
