"""A reproducer's table on a terminal, in Markdown and as JSON."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import TypedDict

from crossver.app.queries.table import ParameterTable, TableCell
from crossver.domain.outcomes.documented import Accord
from crossver.domain.targets.spans import selectors_for, version_names
from crossver.render.json import shapes
from crossver.render.json.documents import SCHEMA, gap_documents
from crossver.render.text import blocks, markdown
from crossver.render.text.blocks import Block, Heading, Line, Span, Styled, Table

_WIDTH = 26


class TableEntry(TypedDict):
    target: str
    headline: str
    drained: bool | None
    facts: list[str]
    output: list[str]
    cautions: list[str]
    documented: Accord | None
    contradicts: list[str]
    outcomes: list[str]


class TableRow(TypedDict):
    """It stands for every combination of its parameters' values."""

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


class Tables(shapes.Document):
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
        "drained": entry.drained,
        "facts": list(entry.summary.facts),
        "output": list(entry.summary.output),
        "cautions": list(entry.cautions),
        "documented": entry.accord,
        "contradicts": [notes[number - 1] for number in entry.notes],
        "outcomes": [str(result.record.id) for result in entry.results],
    }


def as_text(found: ParameterTable, full: bool) -> str:
    rows: list[Sequence[Span]] = []
    for cells in _cells(found):
        rows += [*zip_longest(*(list(_wrapped(cell)) for cell in cells), fillvalue=""), [""] * len(cells)]
    table = [Table(_heading(found), rows)] if rows else []
    return blocks.as_text([*_above(found), *table, *_below(found)])


def as_markdown(found: ParameterTable) -> str:
    """A line of the table is one row, with its cells broken by <br>, which `blocks` would escape."""
    heading = list(map(markdown.text, _heading(found)))
    rows = [
        ["<br>".join(blocks.marked_up(span, in_table=True) for span in cell) for cell in cells]
        for cells in _cells(found)
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in [heading, ["---"] * len(heading), *rows]) if rows else ""
    parts = [blocks.as_markdown(_above(found)), table, blocks.as_markdown(_below(found))]
    return "\n".join(part for part in parts if part.strip())


def _above(found: ParameterTable) -> Iterator[Block]:
    yield Heading(found.section.title)
    yield Line([Styled(found.section.reproducer.id, code=True), f": {found.section.summary}."])


def _below(found: ParameterTable) -> Iterator[Block]:
    for line in found.common:
        yield Line(["Every script that ran printed ", Styled(line, "cyan", code=True)])
    yield from (Line([remark]) for remark in found.remarks)
    yield from (Line([f"[{number}] {note}"]) for number, note in enumerate(found.notes, 1))
    yield from found.gaps


def _heading(found: ParameterTable) -> list[str]:
    targets = found.section.targets
    versions = version_names(targets, found.section.known)
    return [*found.section.reproducer.params, *(f"{target.implementation} {versions[target]}" for target in targets)]


def _cells(found: ParameterTable) -> Iterator[list[list[Styled]]]:
    for line in found.lines:
        params = [[Styled(value or '""', code=True) for value in values] for values in line.params.values()]
        yield [*params, *(list(_said(entry)) for entry in line.entries.values())]


def _said(entry: TableCell) -> Iterator[Styled]:
    gist, contradicts = entry.summary, entry.accord is Accord.CONTRADICTS
    colour = "red" if entry.drained else "yellow" if gist.has_problem or not entry.answered else None
    yield Styled(gist.headline, colour, bold=bool(entry.drained))
    yield from map(Styled, gist.facts)
    yield from (Styled(line, "cyan", code=True) for line in gist.output)
    yield from (Styled(caution, "yellow", bold=True) for caution in entry.cautions)
    if entry.mark:
        yield Styled(entry.mark, "magenta" if contradicts else None, bold=contradicts)


def _wrapped(cell: Sequence[Styled]) -> Iterator[Span]:
    for span in cell:
        lines = textwrap.wrap(span.words, _WIDTH, subsequent_indent=" ", break_on_hyphens=False)
        yield from (replace(span, words=line) for line in lines or [""])
