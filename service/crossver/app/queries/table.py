"""One reproducer as a table: its parameters are columns, and the versions go across."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from crossver.app.queries.views import Answer, Result, Row, Section
from crossver.domain.outcomes.cells import NOT_MEASURED, Gap
from crossver.domain.outcomes.documented import Accord
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.table_summary import TableSummary, output_of, ran, table_summary_of
from crossver.domain.reproducers.row_folding import columns, fold
from crossver.domain.targets.model import Target
from crossver.domain.text.quoting import shortened

_MARKS = {Accord.AGREES: "as documented", Accord.CONTRADICTS: "≠ manual", Accord.SILENT: "undocumented"}
_COMMON_LINES = 4


@dataclass(frozen=True, slots=True)
class TableCell:
    """What one version does in each of the rows that were folded into a line."""

    results: Sequence[Result]
    """Empty where it is not measured."""
    summary: TableSummary
    cautions: tuple[str, ...]
    accord: Accord | None
    notes: tuple[int, ...]
    """The numbers of the table's notes that it contradicts."""

    @property
    def drained(self) -> bool | None:
        """Even if only now and then."""
        seen = _shown(self.results[0]) if self.answered else None
        return seen.drained if seen else None

    @property
    def answered(self) -> bool:
        return bool(self.results and self.results[0].digest)

    @property
    def mark(self) -> str:
        return " ".join([_MARKS[self.accord], *(f"[{note}]" for note in self.notes)]) if self.accord else ""


@dataclass(frozen=True, slots=True)
class TableLine:
    params: Mapping[str, tuple[str, ...]]
    """It stands for every combination of these."""
    entries: Mapping[Target, TableCell]


@dataclass(frozen=True, slots=True)
class ParameterTable:
    section: Section
    lines: Sequence[TableLine]
    common: Sequence[str]
    """Lines of output that every script that ran has, and that the entries leave out."""
    notes: Sequence[str]
    """What a manual says, where it is contradicted. The first is number 1."""
    gaps: Sequence[Gap]

    @property
    def remarks(self) -> list[str]:
        reproducer = self.section.reproducer
        sources = "; ".join(dict.fromkeys(claim.source for claim in reproducer.claims))
        return [
            *([f"A race: {reproducer.race.removesuffix('.')}."] if reproducer.race else []),
            *([f"Compared with: {sources}."] if sources else []),
        ]


def table_of(answer: Answer) -> ParameterTable:
    [section] = answer.sections
    names, targets = list(section.reproducer.params), section.targets
    common, notes = _common(answer), list[str]()
    rows = {tuple(row.params[name] for name in names): row for row in section.rows}
    lines = [
        TableLine(
            dict(zip(names, columns(group), strict=True)),
            {target: _entry([rows[values] for values in group], target, common, notes) for target in targets},
        )
        for group in fold({values: tuple(_look(row.results.get(t)) for t in targets) for values, row in rows.items()})
    ]
    return ParameterTable(section, lines, [shortened(line, 200) for line in common], notes, answer.gaps)


def _common(answer: Answer) -> list[str]:
    seen = [_shown(result) for result in answer.results if result.digest]
    outputs = [output_of(behaviour) for behaviour in seen if behaviour and ran(behaviour)]
    if len(outputs) < 2:
        return []
    shared = set(outputs[0]).intersection(*outputs)
    return [line for line in dict.fromkeys(outputs[0]) if line in shared][:_COMMON_LINES]


def _look(result: Result | None) -> Hashable:
    """All that a cell shows, and the whole of the output that it only samples."""
    if not (result and result.digest and (seen := _shown(result))):
        return result and result.state
    texts = tuple(seen.streams.values()) if ran(seen) else None
    accord = result.documented and result.documented.accord
    return _summary(result, seen), texts, _cautions(result), accord


def _shown(result: Result) -> Behaviour | None:
    """Its last behaviour, unless another that it has lately had drains a node."""
    return result.all_seen[0] if result.may_drain else result.behaviour


def _summary(result: Result, seen: Behaviour, common: Sequence[str] = ()) -> TableSummary:
    summary = table_summary_of(seen, result.target.subject, common)
    sometimes = seen.drained and not all(each.drained for each in result.all_seen)
    return replace(summary, headline=f"sometimes {summary.headline}") if sometimes else summary


def _cautions(result: Result) -> tuple[str, ...]:
    event = result.record.event
    found = {"flaky": result.flaky, "not settled": event.settled is False, "unexpected": bool(result.failures)}
    return (*(words for words, holds in found.items() if holds), *(f"hit the cap on {cap}" for cap in event.limits_hit))


def _entry(rows: Sequence[Row], target: Target, common: Sequence[str], notes: list[str]) -> TableCell:
    """Adds to `notes` those that it is the first to need."""
    results = [row.results[target] for row in rows if target in row.results]
    if not (results and (first := results[0]).digest and (seen := _shown(first))):
        return TableCell(results, TableSummary(results[0].state if results else NOT_MEASURED), (), None, ())
    held = [result.documented for result in results if result.documented]
    cited = dict.fromkeys(each.citation for each in held if each.accord is Accord.CONTRADICTS)
    notes += [note for note in cited if note not in notes]
    return TableCell(
        results,
        _summary(first, seen, common),
        _cautions(first),
        held[0].accord if held else None,
        tuple(sorted(notes.index(note) + 1 for note in cited)),
    )
