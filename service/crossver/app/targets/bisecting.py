"""Finding where a reproducer's behaviour changes between versions, by ordinary runs."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import TypeAlias

from crossver.app.queries.latest import ResultReader, latest_sections
from crossver.app.queries.results import Result
from crossver.app.queries.show import answer_of_run
from crossver.app.queries.views import Row
from crossver.app.targets.advice import advised
from crossver.app.targets.available import Labels, releases_for
from crossver.app.targets.images import Offer
from crossver.app.targets.one_check import (
    FLAKY,
    NOT_REACHED,
    narrowed_to,
    only_check,
    require_checks,
    require_known,
    why_flaky,
)
from crossver.domain.checks.comparing import CheckChange, changed_checks
from crossver.domain.digests import Digest
from crossver.domain.outcomes.cells import NOT_MEASURED, Gap, RowKey
from crossver.domain.outcomes.differences import contrast
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import rules_digest
from crossver.domain.plans import Request
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.bisection import between, boundaries, next_tries
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.targets.sources import Source
from crossver.domain.targets.spans import Span, spans
from crossver.store import blobs
from crossver.store.database import Database
from crossver.store.reads import records

REPEAT = 2
"""Each cell is measured twice, so that chance is less often taken for a boundary."""

Measure: TypeAlias = Callable[[Request, Sequence[Source]], str]
"""Runs the request on these sources, and returns the run's id once it has ended."""

_Try: TypeAlias = tuple[RowKey, str, str]
"""A try is a row, an implementation and a source. It has no version, because a build may correct that."""


@dataclass(frozen=True, slots=True)
class Boundary:
    before: Result
    after: Result
    between: Sequence[Target]
    """These versions were stepped over, so the change may be at any of them."""

    @property
    def checks(self) -> list[CheckChange]:
        assert self.before.behaviour
        assert self.after.behaviour
        return changed_checks(self.before.behaviour, self.after.behaviour)

    @property
    def summary(self) -> str:
        assert self.before.behaviour
        assert self.after.behaviour
        cuts = self.before.cut, self.after.cut
        return " → ".join(contrast(self.before.behaviour, self.after.behaviour, self.after.target.subject, cuts))


@dataclass(frozen=True)
class BisectedVersions:
    """One implementation's versions, in one row."""

    versions: Sequence[Target]
    """The versions are in order, with one build of each."""
    row: Row
    """The row holds only the versions that had one steady behaviour."""
    stepped_over: Mapping[Target, str]
    """This says why each target gave no behaviour. Another build of the same version may have given one."""
    other_builds: Sequence[Target]

    @property
    def implementation(self) -> str:
        return self.versions[0].implementation

    @cached_property
    def seen(self) -> Mapping[Target, Digest | None]:
        return dict.fromkeys(self.stepped_over) | {target: each.digest for target, each in self.row.results.items()}

    @property
    def untried(self) -> list[Target]:
        return [target for target in self.versions if target not in self.seen]

    @property
    def ranges(self) -> list[Span]:
        return spans({target: digest for target, digest in self.seen.items() if digest})

    @property
    def boundaries(self) -> list[Boundary]:
        results, found = self.row.results, boundaries(self.versions, self.seen)
        return [Boundary(results[low], results[high], between(self.versions, low, high)) for low, high in found]


@dataclass(frozen=True, slots=True)
class Bisection:
    reproducer: Reproducer
    bisected: Sequence[BisectedVersions]
    runs: Sequence[str]
    gaps: Sequence[Gap]
    check: str | None = None

    @property
    def incomplete(self) -> bool:
        reasons = (why for each in self.bisected for why in each.stepped_over.values())
        return bool(self.gaps) or not all(why.startswith(FLAKY) for why in reasons)


def bisect(
    store: Database,
    request: Request,
    sources: Sequence[Source],
    offer_of: Callable[[Sequence[Source]], Offer],
    labels: Labels,
    measure: Measure,
    *,
    every: bool = False,
    retired: Collection[str] = (),
    check: str | None = None,
) -> Bisection:
    """Searches the versions for the request's one reproducer. `offer_of` must build nothing."""
    request.check()
    require_checks(request.reproducers[0], check)
    request = request.among(sources)
    releases, gaps = releases_for(offer_of(sources), request.selectors, labels, retired)
    search = _Search(store, request, [*sources, *(release.source for release in releases)], offer_of, check)
    while wanted := search.wanted(every):
        search.measure_cells(wanted, measure)
        require_known(check, search.whole if search.whole[1:] else ())
    require_known(check, search.whole)
    with store.read() as tx:
        reproducer = ResultReader(tx, None).titled(search.reproducer)
    return Bisection(reproducer, search.bisected, search.runs, [*gaps, *search.gaps()], check)


class _Search:
    def __init__(
        self,
        store: Database,
        request: Request,
        sources: list[Source],
        offer_of: Callable[[Sequence[Source]], Offer],
        check: str | None,
    ) -> None:
        self._check = check
        self._store, self._request, self._sources, self._offer_of = store, request, sources, offer_of
        [self.reproducer] = request.reproducers
        self.runs: list[str] = []
        self._tried: dict[_Try, str] = {}
        """Each try maps to the reason to give if it left no behaviour."""
        self._reload()

    def wanted(self, every: bool) -> list[tuple[Row, Target]]:
        """Returns the cells to measure next.

        Those that need no build go first, since their outcomes may make a build unnecessary. Each try is made once, so
        the search ends.
        """
        built = set(self._offer.built)
        stages: Sequence[Callable[[BisectedVersions], Sequence[Target]]] = (
            # A source that names no series has no place among the versions until it is built.
            lambda bisected: [t for t in bisected.untried if every or t in built or t.undeclared],
            lambda bisected: next_tries(bisected.versions, bisected.seen),
            lambda bisected: [side.target for side in self._seen_once(bisected) if side.target in built],
        )
        for stage in stages:
            cells = [(bisected.row, target) for bisected in self.bisected for target in stage(bisected)]
            if wanted := [(row, target) for row, target in cells if _try(row, target) not in self._tried]:
                return wanted
        return []

    def measure_cells(self, wanted: Sequence[tuple[Row, Target]], measure: Measure) -> None:
        rows, targets = [row for row, _ in wanted], sorted({target for _, target in wanted})
        on = {target: parse_selector(f"{target.implementation}+{target.source}") for target in targets}
        params = {name: tuple(dict.fromkeys(row.params[name] for row in rows)) for name in self.reproducer.params}
        sources = [source for source in self._sources if any(target.source == source.name for target in targets)]
        self.runs.append(measure(replace(self._request, on=list(on.values()), params=params), sources))
        answer = answer_of_run(self._store, self.runs[-1])
        causes = {_try(row, t): each.why_unanswered for row in answer.rows for t, each in row.results.items()}
        for row, target in wanted:
            names = str(target), target.selector, str(on[target])
            gap = next((gap.reason for gap in answer.gaps if gap.selector in names), NOT_MEASURED)
            self._tried[_try(row, target)] = causes.get(_try(row, target)) or gap
        self._reload()

    def gaps(self) -> Iterator[Gap]:
        found = [target for bisected in self.bisected for target in (*bisected.versions, *bisected.other_builds)]
        for selector in self._request.selectors:
            if selector.select(found, unbuilt=self._offer.unbuilt):
                continue
            if self._offer.run_on(selector):
                yield Gap(str(selector), f'{NOT_MEASURED}: the header\'s "targets" leaves it out')
            else:
                near = tuple(selector.neighbours(self._offer.targets))
                yield advised(Gap(str(selector), f"{NOT_MEASURED}: no source offers it", near), self._offer)

    def _reload(self) -> None:
        self._offer = self._offer_of(self._sources)
        with self._store.read() as tx:
            [section] = latest_sections(tx, [self.reproducer], None)
        recorded = {row.key: row for row in section.rows}
        self.bisected: list[BisectedVersions] = []
        self.whole: list[Behaviour] = []
        """These are the behaviours with all their checks."""
        for params in self._request.rows_of(self.reproducer):
            row = Row(self.reproducer, params, {})
            results = {}
            for result in filter(self._is_current, recorded.get(row.key, row).results.values()):
                self.whole += filter(None, [result.behaviour])
                if narrowed := narrowed_to(result, self._check):
                    results[result.target] = narrowed
                else:
                    self._tried[_try(row, result.target)] = NOT_REACHED
            self.bisected += self._bisected_in(replace(row, results=results))

    def _is_current(self, result: Result) -> bool:
        """An outcome under other masks, or from an older image, could differ for a reason other than its version."""
        event, image = result.record.event, self._offer.images.get(result.target.source)
        if not result.digest or event.rules != rules_digest(self.reproducer.masks, self.reproducer.unordered):
            return False
        return event.run in self.runs or not image or result.target not in image.targets or event.image == image.digest

    def _bisected_in(self, row: Row) -> Iterator[BisectedVersions]:
        """The record may know a version that no source offers now, or one whose image is gone."""
        unbuilt = [target for target in self._offer.unbuilt if not any(_fulfils(t, target) for t in row.results)]
        chosen = self._request.targets_of(self.reproducer, {*self._offer.built, *unbuilt, *row.results}, unbuilt)
        for _, same in groupby(chosen, key=lambda target: target.implementation):
            yield self._bisected_of(row, list(same))

    def _bisected_of(self, row: Row, targets: Sequence[Target]) -> BisectedVersions:
        failed = {t: self._tried[_try(row, t)] for t in targets if _try(row, t) in self._tried and t not in row.results}
        flaky = (row.results[t] for t in targets if t in row.results and row.results[t].flaky)
        stepped_over = failed | {each.target: why_flaky(each.all_seen, self._check) for each in flaky}
        built, ranks = set(self._offer.built), {source.name: rank for rank, source in enumerate(self._sources)}

        def cost(target: Target) -> tuple[bool, bool, bool, int]:
            rank = ranks.get(target.source, len(ranks))
            return target in stepped_over, target not in row.results, target not in built, rank

        # Only one build of each version is used, since a difference between builds is not a boundary.
        alike = groupby(targets, key=lambda target: target if target.undeclared else target.version)
        versions = [min(builds, key=cost) for _, builds in alike]
        others = [target for target in targets if target not in versions and target not in stepped_over]
        answered = row.on([target for target in versions if target not in stepped_over])
        return BisectedVersions(versions, answered, dict(sorted(stepped_over.items())), others)

    def _seen_once(self, bisected: BisectedVersions) -> Iterator[Result]:
        """Yields the sides of boundaries that were seen only once, and so may be due to chance."""
        with self._store.read() as tx:
            for side in (side for found in bisected.boundaries for side in (found.before, found.after)):
                past = records.of_cell(tx, side.record.event.cell.key, 2)
                seen = (blobs.get(tx, each.event.behaviour, Behaviour) for each in past if each.event.behaviour)
                if sum(only_check(each, self._check) == side.behaviour for each in seen) < 2:
                    yield side


def _try(row: Row, target: Target) -> _Try:
    return row.key, target.implementation, target.source


def _fulfils(target: Target, expected: Target) -> bool:
    same = (target.implementation, target.source) == (expected.implementation, expected.source)
    return same and target.version.within(expected.version)
