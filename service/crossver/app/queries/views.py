"""The view model of an answer. The terminal, JSON, Markdown and the pages only render it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_uppercase

from crossver.app.queries.check_tables import CheckTable, check_table_of
from crossver.app.queries.results import FILE_GONE, Result, anchor_of, differ_only_in_the_cut, notices_of, qualifier_of
from crossver.app.queries.summaries import summaries_of
from crossver.domain.checks.steadiness import steady_differences
from crossver.domain.digests import Digest
from crossver.domain.outcomes.caveats.rules import LINE_ORDER
from crossver.domain.outcomes.cells import Gap, RowKey
from crossver.domain.outcomes.cut_output import CAP_IN_WORDS
from crossver.domain.outcomes.distinctions import HEADLINE_WIDTH
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import with_sorted_lines
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.summary import Summary, describe_ending
from crossver.domain.reproducers.model import Params, Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import Span, listed, only_on, spans
from crossver.domain.text.phrases import says
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import shortened
from crossver.store.reads.notes import Note


@dataclass(frozen=True)
class Group:
    """One behaviour of a row, with all the targets that have it."""

    index: int
    digest: Digest
    behaviour: Behaviour
    summary: Summary
    """This says what sets the behaviour apart from the others in its row."""
    results: Sequence[Result]
    among: Mapping[Target, Result] = field(repr=False, compare=False)

    @cached_property
    def letter(self) -> str:
        return letter_of(self.index)

    @property
    def targets(self) -> list[Target]:
        return [result.target for result in self.results]

    @property
    def detail(self) -> str:
        """Returns the summary's detail. Without a cluster to tell of, even an exit code of 0 is worth saying."""
        plain = self.behaviour.nodes is None and self.behaviour.status is Status.COMPLETED
        ending = describe_ending(self.behaviour)
        return ending if plain and not says(self.summary.headline, ending) else self.summary.detail

    @property
    def qualifier(self) -> str:
        return qualifier_of(self.results)

    @property
    def notes(self) -> Sequence[Note]:
        return self.results[0].notes

    @cached_property
    def spans(self) -> list[Span]:
        """Returns the spans of versions with this behaviour. There are two if it goes away and comes back."""
        measured = {target: result.digest for target, result in self.among.items() if result.digest}
        return [span for span in spans(measured) if span.behaviour == self.digest]

    @cached_property
    def ranges(self) -> tuple[str, ...]:
        """Returns each span as text, as in "gnu 9.1, 9.7"."""
        known = self.results[0].known.union(self.among)
        return tuple(listed(span.targets, known) for span in self.spans)


@dataclass(frozen=True)
class Row:
    reproducer: Reproducer
    params: Params
    results: Mapping[Target, Result]
    """The results are sorted by target."""

    @property
    def label(self) -> str:
        return self.reproducer.label_of(self.params)

    @cached_property
    def known(self) -> frozenset[Target]:
        return next((result.known.union(self.results) for result in self.results.values()), frozenset())

    @cached_property
    def groups(self) -> list[Group]:
        alike, behaviours = defaultdict(list), {}
        for result in self.results.values():
            if result.digest and result.behaviour:
                alike[result.digest].append(result)
                behaviours[result.digest] = result.behaviour, result.cut
        summaries = summaries_of(behaviours, self.reproducer.script.subject)
        return [
            Group(index, digest, behaviours[digest][0], summaries[digest], results, self.results)
            for index, (digest, results) in enumerate(alike.items())
        ]

    @cached_property
    def group_of(self) -> Mapping[Digest | None, Group]:
        return {group.digest: group for group in self.groups}

    @cached_property
    def checks(self) -> CheckTable | None:
        if not self.reproducer.script.checks:
            return None
        return check_table_of(self.answered, unanswered=bool(self.unanswered))

    def caption_of(self, group: Group) -> str:
        """Returns what a matrix says of a behaviour. Where all versions agree, there is room for its detail."""
        return group.summary.headline if self.groups[1:] else shortened(str(group.summary), 2 * HEADLINE_WIDTH)

    def on(self, targets: Collection[Target]) -> "Row":
        return Row(self.reproducer, self.params, {t: result for t, result in self.results.items() if t in targets})

    @property
    def key(self) -> RowKey:
        return self.reproducer.id, frozenset(self.params.items())

    @property
    def anchor(self) -> str:
        return anchor_of(self.params)

    @cached_property
    def may_drain(self) -> bool:
        return any(result.may_drain for result in self.results.values())

    @property
    def mark(self) -> str:
        """Returns what a matrix writes beside the row's name."""
        return FILE_GONE if any(result.departure for result in self.results.values()) else ""

    @cached_property
    def order_varies(self) -> bool:
        return any(result.order_varies for result in self.answered)

    @cached_property
    def behaviours_in_any_order(self) -> int:
        """Counts the behaviours as if the order of lines did not matter."""
        return len({with_sorted_lines(group.behaviour) for group in self.groups})

    @cached_property
    def diverges(self) -> bool:
        """An order of lines or a check that varies on one version is no difference, nor is the place of a cut."""
        if len(self.groups) < 2 or (self.order_varies and self.behaviours_in_any_order == 1):
            return False
        if self.reproducer.script.checks and any(result.flaky for result in self.answered):
            return bool(steady_differences([result.all_seen for result in self.answered]))
        return not differ_only_in_the_cut(self.answered)

    @property
    def alike_in_part(self) -> bool:
        """This is true if the versions agree as far as they were compared, but some of their output was cut off."""
        return len(self.answered) > 1 and any(result.cut for result in self.answered) and not self.diverges

    @property
    def draining(self) -> list[Target]:
        return [target for target, result in self.results.items() if result.may_drain]

    @property
    def unanswered(self) -> dict[str, list[Target]]:
        """Maps each reason why a result cannot be compared to the targets that it applies to."""
        return self._targets_by(lambda result: filter(None, [result.why_unanswered]))

    @property
    def warnings(self) -> dict[str, list[Target]]:
        """Maps each notice, caution or failed expectation to the targets that it applies to."""
        return self._targets_by(lambda result: result.warnings if result.digest else ())

    @cached_property
    def notices(self) -> dict[str, list[Target]]:
        return notices_of(self.answered)

    @property
    def answered(self) -> list[Result]:
        return [result for result in self.results.values() if result.digest]

    @property
    def remarks(self) -> dict[str, list[Target]]:
        """Maps each warning or note to the targets that it applies to."""
        return self._targets_by(lambda result: result.remarks if result.digest else ())

    def _targets_by(self, texts_of: Callable[[Result], Iterable[str]]) -> dict[str, list[Target]]:
        targets = defaultdict(list)
        for target, result in self.results.items():
            for words in texts_of(result):
                targets[words].append(target)
        return targets


@dataclass(frozen=True, slots=True)
class Section:
    """The rows of an answer that belong to one reproducer."""

    reproducer: Reproducer
    rows: Sequence[Row]

    @property
    def title(self) -> str:
        return self.reproducer.title or self.reproducer.id

    @property
    def targets(self) -> list[Target]:
        return sorted({target for row in self.rows for target in row.results})

    @property
    def known(self) -> frozenset[Target]:
        return next((row.known for row in self.rows if row.results), frozenset())

    def on(self, targets: Collection[Target]) -> "Section":
        return Section(self.reproducer, [narrowed for row in self.rows if (narrowed := row.on(targets)).results])

    def where(self, wanted: Callable[[Row], object]) -> "Section":
        return Section(self.reproducer, list(filter(wanted, self.rows)))

    @property
    def summary(self) -> str:
        """Says in one line what the rows show."""
        results = [result for row in self.rows for result in row.answered]
        finding, targets = self._finding + self._trouble + qualifier_of(results), {result.target for result in results}
        differs = any(row.diverges and row.behaviours_in_any_order > 1 for row in self.rows)
        names_its_targets = len(self.rows) == 1 and self.rows[0].draining
        if differs or names_its_targets or not targets:
            return finding
        return f"{finding}; {only_on(targets, self.known)}" if len(targets) > 1 or self.rows[1:] else finding

    @property
    def _trouble(self) -> str:
        """Versions that agree may still all fail."""
        if not self.reproducer.script.checks:
            return ""
        seen = [[each for result in row.answered for each in result.all_seen] for row in self.rows]
        failing = sum(len({name for each in row for name in each.failing_checks}) for row in seen)
        broken = sum(not all(each.suite_ended for each in r.all_seen) for row in self.rows for r in row.answered)
        found = [f"{counted(failing, 'failing check')}"] * bool(failing)
        found += [f"the suite did not end properly in {counted(broken, 'cell')}"] * bool(broken)
        return "".join(f", {words}" for words in found)

    @property
    def _finding(self) -> str:
        rows = [row for row in self.rows if row.groups]
        targets = {result.target for row in rows for group in row.groups for result in group.results}
        draining = [target for row in rows for target in row.draining]
        where = counted(len(targets), "target")
        if not rows:
            return "its script and its outcomes were redacted" if self.reproducer.redacted else "nothing is measured"
        if len(rows) > 1:
            flaky = sum(any(result.flaky for result in row.answered) for row in rows)
            cut = sum(row.alike_in_part for row in rows)
            drains = _count_with_verb(sum(bool(row.draining) for row in rows), "drain")
            differ = _count_with_verb(sum(row.diverges for row in rows), "differ")
            found = [f"{drains} a node"] * bool(draining) + [f"{differ} between versions"] * (len(targets) > 1)
            found += [f"{flaky:,} {'is' if flaky == 1 else 'are'} flaky"] * bool(flaky)
            found += [f"{cut:,} {'is' if cut == 1 else 'are'} not compared past {CAP_IN_WORDS}"] * bool(cut)
            return f"{len(rows)} rows on {where}{': ' * bool(found)}{', '.join(found)}"
        if draining:
            return f"drains a node on {listed(draining, self.known)}"
        if rows[0].alike_in_part:
            return f"alike on {where} in the first {CAP_IN_WORDS} of output, and not compared past it"
        if len(targets) > 1 and (finding := _flaky_or_reordered(rows[0], where)):
            return finding
        if rows[0].diverges:
            return f"{len(rows[0].groups)} behaviours on {where}"
        if any(result.flaky for result in rows[0].results.values()):
            return f"flaky, but the latest outcome is the same on {where}" if len(targets) > 1 else f"flaky on {where}"
        if len(targets) == 2:
            return "the same on both targets"
        return f"the same on all {where}" if len(targets) > 1 else f"measured on {where}"


@dataclass(frozen=True, slots=True)
class Answer:
    sections: Sequence[Section]
    gaps: Sequence[Gap] = ()
    nearby: Sequence[Section] = ()
    """These sections show what the nearest measured versions do, for the selectors that have no answer."""
    left_out: Sequence[str] = ()
    """This has a warning for each selector of another subject."""

    @property
    def of_neighbours(self) -> "Answer":
        return Answer(self.nearby)

    @property
    def rows(self) -> Iterator[Row]:
        return (row for section in self.sections for row in section.rows)

    @property
    def results(self) -> Iterator[Result]:
        return (result for row in self.rows for result in row.results.values())


def section_of(reproducer: Reproducer, results: Iterable[Result], awaited: Collection[RowKey] = ()) -> Section:
    """Rows that the header no longer has, and rows that neither have a result nor await one, are left out."""
    by_row = defaultdict(list)
    for result in sorted(results, key=lambda result: result.target.order):
        by_row[result.record.event.cell.row].append(result)
    rows = [
        Row(reproducer, params, {result.target: result for result in by_row.get(key, ())})
        for params in reproducer.rows
        if (key := (reproducer.id, frozenset(params.items()))) in by_row or key in awaited
    ]
    return Section(reproducer, rows)


def _flaky_or_reordered(row: Row, where: str) -> str | None:
    """Words the headline of a row in which a plain count of behaviours would pass chance off as a difference."""
    results, behaviours = row.answered, f"{len(row.groups)} behaviours on {where}"
    everywhere = "both targets" if len(results) == 2 else f"all {where}"
    if flaky := sum(result.flaky and not result.order_varies for result in results):
        if len(row.groups) == 1:
            return None
        if row.reproducer.script.checks:
            steady = "steady differences" if row.diverges else "no steady difference"
            return f"{steady} between {where}, flaky on {flaky}"
        return f"flaky on {everywhere}" if flaky == len(results) else f"{behaviours}, flaky on {flaky}"
    count = row.behaviours_in_any_order
    if row.order_varies or any(caveat.kind == LINE_ORDER for result in results for caveat in result.caveats):
        apart = f"the same on {everywhere}" if count == 1 else f"{count} behaviours on {where}"
        return f"{apart}, apart from the order of lines" + ", which varies from run to run" * row.order_varies
    return f"{behaviours}, which differ only in the order of lines" if count == 1 < len(row.groups) else None


def letter_of(index: int) -> str:
    cycle, offset = divmod(index, len(ascii_uppercase))
    return f"{ascii_uppercase[offset]}{cycle + 1 if cycle else ''}"


def _count_with_verb(number: int, verb: str) -> str:
    return f"{number:,} {verb}{'s' if number == 1 else ''}"
