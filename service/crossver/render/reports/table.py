"""The report of `crossver table`, which has a row for each combination of parameters and a column for each version."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from crossver.app.queries.table import ParameterTable, TableCell
from crossver.domain.outcomes.documented import Accord
from crossver.domain.targets.spans import column_names, selectors_for
from crossver.render.json import shapes
from crossver.render.json.documents import SCHEMA, gap_documents, notices_document
from crossver.render.text.answer import gap_lines
from crossver.render.text.blocks import Block, Heading, Line, MultilineTable, Styled


class TableEntry(shapes.Notices):
    target: str
    headline: str
    label: str
    drained: bool | None
    facts: list[str]
    output: list[str]
    cautions: list[str]
    documented: Accord | None
    contradicts: list[str]
    outcomes: list[str]


class TableRow(TypedDict):
    """A row stands for every combination of the values in `params`."""

    params: dict[str, list[str]]
    cells: list[TableEntry]


class ReproducerTable(TypedDict):
    reproducer: str
    title: str
    parameters: list[str]
    targets: list[str]
    common_output: list[str]
    rows: list[TableRow]
    gaps: list[shapes.Gap]


class Tables(shapes.Document, shapes.Warned):
    tables: list[ReproducerTable]


def document(found: ParameterTable) -> Tables:
    section = found.section
    selectors = selectors_for(section.targets, section.known)
    rows: list[TableRow] = [
        {
            "params": {name: list(values) for name, values in line.params.items()},
            "cells": [_entry_document(selectors[target], entry, found.notes) for target, entry in line.entries.items()],
        }
        for line in found.lines
    ]
    table: ReproducerTable = {
        "reproducer": section.reproducer.id,
        "title": section.title,
        "parameters": list(section.reproducer.params),
        "targets": list(selectors.values()),
        "common_output": list(found.common),
        "rows": rows,
        "gaps": gap_documents(found.gaps),
    }
    return {"schema": SCHEMA, "tables": [table]}


def _entry_document(target: str, entry: TableCell, notes: Sequence[str]) -> TableEntry:
    return {
        "target": target,
        "headline": entry.summary.headline,
        "label": entry.shown.headline,
        "drained": entry.drained,
        "facts": list(entry.summary.facts),
        "output": list(entry.summary.output),
        "cautions": list(entry.cautions),
        "documented": entry.accord,
        "contradicts": [notes[number - 1] for number in entry.notes],
        "outcomes": [str(result.record.id) for result in entry.results],
        **notices_document(entry.results[0] if entry.answered else None),
    }


def layout(found: ParameterTable) -> Iterator[Block]:
    yield Heading(found.section.title)
    yield Line([Styled(found.section.reproducer.id, code=True), f": {found.section.summary}."])
    if found.lines:
        yield MultilineTable(_heading(found), list(_cells(found)))
    for line in found.common:
        yield Line(["Every script that ran printed ", Styled(line, "cyan", code=True)])
    yield from (Line([Styled(notice, "yellow")]) for notice in found.notices)
    yield from (Line([remark]) for remark in found.remarks)
    yield from (Line([f"[{number}] {note}"]) for number, note in enumerate(found.notes, 1))
    yield from gap_lines(found.gaps)


def _heading(found: ParameterTable) -> list[str]:
    targets = found.section.targets
    versions = column_names(targets, found.section.known)
    return [*found.section.reproducer.params, *(f"{target.implementation} {versions[target]}" for target in targets)]


def _cells(found: ParameterTable) -> Iterator[list[list[Styled]]]:
    for line in found.lines:
        params = [[Styled(value or '""', code=True) for value in values] for values in line.params.values()]
        yield [*params, *(list(_cell_lines(entry)) for entry in line.entries.values())]


def _cell_lines(entry: TableCell) -> Iterator[Styled]:
    summary, contradicts = entry.shown, entry.accord is Accord.CONTRADICTS
    colour = "red" if entry.drained else "yellow" if summary.has_problem or not entry.answered else None
    yield Styled(summary.headline, colour, bold=bool(entry.drained))
    yield from map(Styled, summary.facts)
    yield from (Styled(line, "cyan", code=True) for line in summary.output)
    yield from (Styled(caution, "yellow", bold=True) for caution in (*entry.notices, *entry.cautions))
    if entry.mark:
        yield Styled(entry.mark, "magenta" if contradicts else None, bold=contradicts)
