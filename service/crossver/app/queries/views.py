"""The view model of an answer. The terminal, JSON, Markdown and the pages only render it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_uppercase
from threading import Lock

from cachetools import LRUCache, cached

from crossver.app.queries.summaries import summaries_of
from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.outcomes.caveats.model import Caveat, Measurement
from crossver.domain.outcomes.caveats.rules import LINE_ORDER, caveats_of
from crossver.domain.outcomes.cells import Gap, RowKey
from crossver.domain.outcomes.distinctions import HEADLINE_WIDTH
from crossver.domain.outcomes.documented import Accord, Documented, documented
from crossver.domain.outcomes.expectations import Judgement, judge
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import with_sorted_lines
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.summary import Summary, describe_ending, summary_of
from crossver.domain.reproducers.model import Params, Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import Span, listed, selector_among, spans
from crossver.domain.text.phrases import says
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import shortened
from crossver.store.reads.notes import Note
from crossver.store.reads.records import Record
from crossver.store.reads.retractions import Retraction

WITH_A_CAVEAT = ", with a caveat"
"""This follows every headline that a caveat applies to."""


@dataclass(frozen=True)
class Result:
    """What is known of one cell."""

    reproducer: Reproducer
    record: Record
    behaviour: Behaviour | None
    """This is None if the cell was cancelled or ended in an error."""
    stale: bool = False
    others: tuple[Behaviour, ...] = ()
    """These are the other behaviours that a flaky cell has had recently."""
    erred: Record | None = None
    """This is set if the cell's newest record is an error that came after `record`."""
    notes: Sequence[Note] = ()
    retraction: Retraction | None = None
    known: frozenset[Target] = field(default=frozenset(), repr=False, compare=False)
    """These are all the targets on record, shown or not. They decide whether a name needs to include its source."""
    measurement: Measurement | None = field(default=None, repr=False, compare=False)
    peers: Sequence[Measurement] = field(default=(), repr=False, compare=False)
    """These are the measurements of the same row, in the order of their targets. Some caveats compare with them."""

    @cached_property
    def target(self) -> Target:
        return self.record.event.cell.target

    @property
    def name(self) -> str:
        return selector_among(self.target, self.known)

    @cached_property
    def outcome(self) -> str:
        return str(self.record.id)

    @property
    def anchor(self) -> str:
        return _anchor(self.record.event.cell.params)

    @property
    def flaky(self) -> bool:
        return bool(self.others)

    @cached_property
    def order_varies(self) -> bool:
        """This is true if the cell is flaky, but only in the order of its lines."""
        return self.flaky and len(set(map(with_sorted_lines, self.all_seen))) == 1

    @cached_property
    def digest(self) -> Digest | None:
        """Returns the behaviour's digest, or None if the result is stale, is retracted or has no behaviour."""
        return None if self.stale or self.retraction else self.record.event.behaviour

    @cached_property
    def may_drain(self) -> bool:
        """This is true if any recent behaviour of the cell drains a node, even if the latest one does not."""
        return bool(self.digest) and any(behaviour.drained for behaviour in self.all_seen)

    @property
    def all_seen(self) -> Sequence[Behaviour]:
        """Returns the latest behaviour and the other recent ones, starting with those that drain a node."""
        own = (self.behaviour,) if self.behaviour else ()
        return sorted((*own, *self.others), key=lambda behaviour: not behaviour.drained) if self.others else own

    @property
    def worst_summary(self) -> Summary | None:
        if self.may_drain and self.behaviour and not self.behaviour.drained:
            return Summary("sometimes DRAINS", summary_of(self.all_seen[0], self.target.subject).detail)
        return self.summary

    @cached_property
    def summary(self) -> Summary | None:
        """Says what sets the behaviour apart from those of its peers. In a row, its group's summary is cheaper."""
        if not self.behaviour:
            return None
        row = dict.fromkeys([*(peer.behaviour for peer in self.peers), self.behaviour])
        return summaries_of({each.digest: each for each in row}, self.target.subject)[self.behaviour.digest]

    @property
    def state(self) -> str:
        """Says in one word why the result cannot be compared. It has a meaning only if `digest` is None."""
        return "retracted" if self.retraction else "stale" if self.behaviour else self.record.event.status

    @property
    def why_unanswered(self) -> str | None:
        if self.digest:
            return None
        why = "measured before the reproducer was edited" if self.behaviour else self.record.event.cause
        return f"{self.state}: {self.retraction.event.reason if self.retraction else why}"

    @property
    def remarks(self) -> list[str]:
        notes = (f"note: {note.event.text} {note.event.link}".rstrip() for note in self.notes)
        return [*self.warnings, *notes] if self.digest else self.warnings

    @property
    def warnings(self) -> list[str]:
        manual = [self.documented.remark] if self.documented and self.documented.accord is not Accord.AGREES else []
        failures = (f"FAIL: {failure}" for failure in self.failures)
        return [*failures, *self.notices, *self.cautions, *manual] if self.digest else list(self.notices)

    @cached_property
    def caveats(self) -> Sequence[Caveat]:
        return caveats_of(self.measurement, self.peers) if self.measurement else ()

    @property
    def obsolete_settings(self) -> Sequence[str]:
        return self.measurement.logs.obsolete_settings if self.measurement else ()

    @cached_property
    def notices(self) -> Sequence[str]:
        """Returns the caveats and the obsolete settings as text. Even the briefest answer shows these with a cell."""
        caveats = (f"caveat: {caveat}" for caveat in self.caveats)
        return (*caveats, *(f"obsolete setting: {line}" for line in self.obsolete_settings))

    @cached_property
    def documented(self) -> Documented | None:
        if not (self.digest and self.behaviour and self.reproducer.claims):
            return None
        return documented(self.reproducer, self.record.event.cell.params, self.target, self.behaviour)

    @cached_property
    def judgement(self) -> Judgement | None:
        return _judgement(self) if self.digest and self.reproducer.expectations else None

    @cached_property
    def failures(self) -> tuple[str, ...]:
        return self.judgement.failures if self.judgement else ()

    @property
    def cautions(self) -> list[str]:
        """Says why another run might not give this result."""
        event, race = self.record.event, self.reproducer.race
        flaky = "only the order of its lines varies" if self.order_varies else "it did not do the same each time"
        return [
            *([f"a race: {race}"] if race else [f"flaky: {flaky}"] if self.flaky else []),
            *([str(self.worst_summary)] if self.others and self.worst_summary != self.summary else []),
            *(["the cluster had not settled when it was read"] if event.settled is False else []),
            *(f"hit the cap on {limit}" for limit in event.limits_hit),
            *([f"a later run ended in an error: {self.erred.event.cause}"] if self.erred else []),
        ]


def _judgement_key(result: Result) -> Hashable:
    return result.reproducer.text, result.record.id, result.digest


@cached(LRUCache(50_000), key=_judgement_key, lock=Lock())
def _judgement(result: Result) -> Judgement | None:
    """This is cached, because a header may have hundreds of expectations and a page thousands of cells."""
    assert result.behaviour
    return judge(result.reproducer, result.record.event.cell.params, result.target, result.behaviour)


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
                behaviours[result.digest] = result.behaviour
        summaries = summaries_of(behaviours, self.reproducer.script.subject)
        return [
            Group(index, digest, behaviours[digest], summaries[digest], results, self.results)
            for index, (digest, results) in enumerate(alike.items())
        ]

    @cached_property
    def group_of(self) -> Mapping[Digest | None, Group]:
        return {group.digest: group for group in self.groups}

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
        return _anchor(self.params)

    @cached_property
    def may_drain(self) -> bool:
        return any(result.may_drain for result in self.results.values())

    @cached_property
    def order_varies(self) -> bool:
        return any(result.order_varies for result in self.answered)

    @cached_property
    def behaviours_in_any_order(self) -> int:
        """Counts the behaviours as if the order of lines did not matter."""
        return len({with_sorted_lines(group.behaviour) for group in self.groups})

    @property
    def diverges(self) -> bool:
        """An order of lines that was seen to vary on one version is no difference between versions."""
        return len(self.groups) > 1 and not (self.order_varies and self.behaviours_in_any_order == 1)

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
        return self._finding + qualifier_of(result for row in self.rows for result in row.answered)

    @property
    def _finding(self) -> str:
        rows = [row for row in self.rows if row.groups]
        targets = {result.target for row in rows for group in row.groups for result in group.results}
        draining = [target for row in rows for target in row.draining]
        where = counted(len(targets), "target")
        if not rows:
            return "nothing is measured"
        if len(rows) > 1:
            drains = (
                f"{_count_with_verb(sum(bool(row.draining) for row in rows), 'drain')} a node, " if draining else ""
            )
            differ = _count_with_verb(sum(row.diverges for row in rows), "differ")
            flaky = sum(any(result.flaky for result in row.answered) for row in rows)
            unsteady = f", {flaky:,} {'is' if flaky == 1 else 'are'} flaky" if flaky else ""
            return f"{len(rows)} rows on {where}: {drains}{differ} between versions{unsteady}"
        if draining:
            return f"drains a node on {listed(draining, self.known)}"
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
        return f"flaky on {everywhere}" if flaky == len(results) else f"{behaviours}, flaky on {flaky}"
    count = row.behaviours_in_any_order
    if row.order_varies or any(caveat.kind == LINE_ORDER for result in results for caveat in result.caveats):
        apart = f"the same on {everywhere}" if count == 1 else f"{count} behaviours on {where}"
        return f"{apart}, apart from the order of lines" + ", which varies from run to run" * row.order_varies
    return f"{behaviours}, which differ only in the order of lines" if count == 1 < len(row.groups) else None


def qualifier_of(results: Iterable[Result]) -> str:
    return WITH_A_CAVEAT if any(result.caveats for result in results) else ""


def notices_of(results: Iterable[Result]) -> dict[str, list[Target]]:
    """Maps each notice to the targets that it applies to."""
    targets = defaultdict(list)
    for result in results:
        for notice in result.notices:
            targets[notice].append(result.target)
    return dict(targets)


def _anchor(params: Params) -> str:
    """Returns a row's HTML id on its reproducer's page. It does not depend on which other rows are shown."""
    return f"row-{digest_of(canonical(params))[:8]}"


def letter_of(index: int) -> str:
    cycle, offset = divmod(index, len(ascii_uppercase))
    return f"{ascii_uppercase[offset]}{cycle + 1 if cycle else ''}"


def _count_with_verb(number: int, verb: str) -> str:
    return f"{number:,} {verb}{'s' if number == 1 else ''}"
