"""Lays out one reproducer as a table, with a column for each parameter and for each version."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from crossver.app.queries.results import Result
from crossver.app.queries.views import Answer, Row, Section
from crossver.domain.outcomes.cells import NOT_MEASURED, Gap
from crossver.domain.outcomes.documented import Accord
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.table_summary import TableSummary, output_of, table_summary_of
from crossver.domain.reproducers.row_folding import columns, fold
from crossver.domain.sites import site_of
from crossver.domain.targets.model import Target
from crossver.domain.text.quoting import shortened

_MARKS = {Accord.AGREES: "as documented", Accord.CONTRADICTS: "≠ manual", Accord.SILENT: "undocumented"}
_COMMON_LINES = 4


@dataclass(frozen=True, slots=True)
class TableCell:
    """What one version does in each of the rows that were folded into a line."""

    results: Sequence[Result]
    """This is empty if the version is not measured in these rows."""
    summary: TableSummary
    """This describes the behaviour by itself, whatever the other versions do."""
    shown: TableSummary
    """This leads with what sets the behaviour apart in its row, and is what a reader sees."""
    cautions: tuple[str, ...]
    accord: Accord | None
    notes: tuple[int, ...]
    """These are the numbers of the table's notes that this cell contradicts."""
    notices: tuple[str, ...] = ()
    """These are the labels of the table's notices that apply to this cell, such as "caveat 1"."""
    group: int | None = None
    """This is the index of the cell's behaviour in its row. It is None where the row has only one."""

    @property
    def drained(self) -> bool | None:
        """This is true even if a node drains only sometimes. It is None with no answer, or if no cluster was read."""
        behaviour = _behaviour_to_show(self.results[0]) if self.answered else None
        return behaviour.drained if behaviour else None

    @property
    def answered(self) -> bool:
        return bool(self.results and self.results[0].digest)

    @property
    def mark(self) -> str:
        return " ".join([_MARKS[self.accord], *(f"[{note}]" for note in self.notes)]) if self.accord else ""


@dataclass(frozen=True, slots=True)
class TableLine:
    params: Mapping[str, tuple[str, ...]]
    """The line stands for every combination of these values."""
    entries: Mapping[Target, TableCell]


@dataclass(frozen=True, slots=True)
class ParameterTable:
    section: Section
    lines: Sequence[TableLine]
    common: Sequence[str]
    """These lines are in the output of every script that ran. They are shown once, and left out of the cells."""
    notes: Sequence[str]
    """Each note cites a manual that some cell contradicts. The notes are numbered from 1."""
    gaps: Sequence[Gap]
    notices: Sequence[str] = ()
    """Each starts with its label."""
    left_out: Sequence[str] = ()
    """This has a warning for each selector of another subject."""

    @property
    def remarks(self) -> list[str]:
        reproducer = self.section.reproducer
        sources = "; ".join(dict.fromkeys(claim.source for claim in reproducer.claims))
        return [
            *([f"The cluster: {reproducer.fitting.summary}."] if reproducer.fitting else []),
            *([f"It ran on {site.summary}."] if (site := site_of(reproducer.script)) else []),
            *([f"A race: {reproducer.race.removesuffix('.')}."] if reproducer.race else []),
            *([f"Compared with: {sources}."] if sources else []),
        ]


def table_of(answer: Answer) -> ParameterTable:
    [section] = answer.sections
    names, targets = list(section.reproducer.params), section.targets
    common, notes = _common_lines(answer), list[str]()
    notices = _numbered_notices(answer)
    rows = {tuple(row.params[name] for name in names): row for row in section.rows}
    lines = [
        TableLine(
            dict(zip(names, columns(group), strict=True)),
            {t: _table_cell([rows[values] for values in group], t, common, notes, notices) for t in targets},
        )
        for group in fold({values: tuple(_folding_key(row, t) for t in targets) for values, row in rows.items()})
    ]
    labelled = [f"{label}:{notice.partition(':')[2]}" for notice, label in notices.items()]
    shared = [shortened(line, 200) for line in common]
    return ParameterTable(section, lines, shared, notes, answer.gaps, labelled, answer.left_out)


def _numbered_notices(answer: Answer) -> dict[str, str]:
    """Maps each notice to a label that is short enough for a cell."""
    distinct = dict.fromkeys(notice for row in answer.rows for notice in row.notices)
    return {notice: f"{notice.partition(':')[0]} {number}" for number, notice in enumerate(distinct, 1)}


def _common_lines(answer: Answer) -> list[str]:
    behaviours = [_behaviour_to_show(result) for result in answer.results if result.digest]
    outputs = [output_of(behaviour) for behaviour in behaviours if behaviour and behaviour.status.script_ran]
    if len(outputs) < 2:
        return []
    shared = set(outputs[0]).intersection(*outputs)
    return [line for line in dict.fromkeys(outputs[0]) if line in shared][:_COMMON_LINES]


def _folding_key(row: Row, target: Target) -> Hashable:
    """Returns what must be equal for two rows to share a line: all that the cell shows, and its full output."""
    result = row.results.get(target)
    if not (result and result.digest and (behaviour := _behaviour_to_show(result))):
        return result and result.state
    texts = tuple(behaviour.streams.values()) if behaviour.status.script_ran else None
    accord = result.documented and result.documented.accord
    return _summary(result, behaviour), _label(row, result), texts, _cautions(result), accord, result.notices


def _behaviour_to_show(result: Result) -> Behaviour | None:
    """Returns the latest behaviour, unless the cell is flaky and another of its recent behaviours drains a node."""
    return result.all_seen[0] if result.may_drain else result.behaviour


def _summary(result: Result, behaviour: Behaviour, common: Sequence[str] = ()) -> TableSummary:
    summary = table_summary_of(behaviour, result.target.subject, common)
    return replace(summary, headline=f"sometimes {summary.headline}") if _drains_sometimes(result) else summary


def _drains_sometimes(result: Result) -> bool:
    return result.may_drain and not all(each.drained for each in result.all_seen)


def _label(row: Row, result: Result) -> str:
    """Returns what sets a cell apart in its row. It is empty where the cell's own headline says enough."""
    return row.group_of[result.digest].summary.headline if row.groups[1:] and not _drains_sometimes(result) else ""


def _cautions(result: Result) -> tuple[str, ...]:
    event = result.record.event
    found = {"flaky": result.flaky, "not settled": event.settled is False, "unexpected": bool(result.failures)}
    return (*(words for words, holds in found.items() if holds), *(f"hit the cap on {cap}" for cap in event.limits_hit))


def _table_cell(
    rows: Sequence[Row], target: Target, common: Sequence[str], notes: list[str], labels: Mapping[str, str]
) -> TableCell:
    """Builds one cell of the table, and appends to `notes` any citation that is not there yet."""
    results = [row.results[target] for row in rows if target in row.results]
    if not (results and (first := results[0]).digest and (behaviour := _behaviour_to_show(first))):
        state = TableSummary(results[0].state if results else NOT_MEASURED)
        return TableCell(results, state, state, (), None, ())
    summary = _summary(first, behaviour, common)
    documented = [result.documented for result in results if result.documented]
    cited = dict.fromkeys(each.citation for each in documented if each.accord is Accord.CONTRADICTS)
    notes += [note for note in cited if note not in notes]
    return TableCell(
        results,
        summary,
        summary.beside(_label(rows[0], first)),
        _cautions(first),
        documented[0].accord if documented else None,
        tuple(sorted(notes.index(note) + 1 for note in cited)),
        tuple(labels[notice] for notice in first.notices),
        rows[0].group_of[first.digest].index if rows[0].groups[1:] else None,
    )
