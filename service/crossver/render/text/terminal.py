"""Renders blocks for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import assert_never

import click

from crossver.domain.text.excerpts import excerpt, lines_of
from crossver.domain.text.quoting import printable, shortened
from crossver.render.text.blocks import (
    Abridged,
    BlankLine,
    Block,
    Bullet,
    Heading,
    Item,
    ItemOutput,
    Line,
    MarkdownOnly,
    MultilineTable,
    Output,
    Snippet,
    Span,
    Styled,
    Table,
    Title,
    plain,
)

_OUTPUT_LINES, _OUTPUT_WIDTH = 40, 200
_ITEM_LINES, _ITEM_WIDTH = 6, 160
_WIDEST_LABEL, _WIDEST_HEADLINE = 44, 32
"""A longer one sticks out of its column, so that it does not push every other item to the right."""
_CELL_WIDTH = 26


def render(blocks: Iterable[Block], full: bool = False) -> str:
    """With `full`, no output is shortened or left out."""
    lines: list[str] = []
    for section in _split_at_titles(blocks):
        columns = _item_columns([block for block in section if isinstance(block, Item)])
        lines += (line for block in section for line in _lines(block, columns, full))
    return "\n".join(lines).strip("\n") + "\n"


def _split_at_titles(blocks: Iterable[Block]) -> list[list[Block]]:
    sections: list[list[Block]] = [[]]
    for block in blocks:
        if isinstance(block, Title):
            sections.append([])
        sections[-1].append(block)
    return sections


def _lines(block: Block, columns: tuple[int, int], full: bool) -> Iterable[str]:
    match block:
        case Heading(words, level):
            return "", click.style(printable(words), bold=level == 1 or None)
        case Title(words, _, summary):
            return "", f"{click.style(printable(words), bold=True)}  ({printable(summary)})"
        case Line(spans, indent):
            return ["  " * indent + "".join(_styled(span, full) for span in spans)]
        case Bullet(spans, quoted, after):
            quotes = (f"    {click.style('│', dim=True)} {plain(line, full)}" for line in quoted)
            return [
                "  - " + "".join(_styled(span, full) for span in spans),
                *quotes,
                *[f"    {plain(after, full)}"] * bool(after),
            ]
        case BlankLine():
            return [""]
        case Item():
            return [_item(block, columns, full)]
        case ItemOutput():
            return _item_output(block, full) if full or not block.minor else ()
        case Output():
            return _output(block, full)
        case Table(heading, rows):
            return _table(heading, rows)
        case MultilineTable(heading, rows):
            return _table(heading, [line for row in rows for line in _wrapped_row(row)])
        case Snippet(lines, minor):
            return ("", *map(printable, lines), "") if full or not minor else ()
        case MarkdownOnly():
            return ()
        case Abridged():
            return [line for inner in (block.full() if full else block.brief) for line in _lines(inner, columns, full)]
        case _:
            assert_never(block)


def _item_columns(items: Sequence[Item]) -> tuple[int, int]:
    """Returns the widths of the label column and the headline column."""
    labels = (len(plain(item.label)) for item in items)
    headlines = (len(plain(item.headline)) for item in items if item.detail)
    return (
        max((width for width in labels if width <= _WIDEST_LABEL), default=0),
        max((width for width in headlines if width <= _WIDEST_HEADLINE), default=0),
    )


def _item(item: Item, columns: tuple[int, int], full: bool) -> str:
    label, headline = _padded(Styled(item.label, "cyan"), columns[0]), _padded(item.headline, columns[1], full)
    detail = printable(item.detail if full else shortened(item.detail, _ITEM_WIDTH))
    return f"  {label}   {headline}   {detail}".rstrip()


def _item_output(output: ItemOutput, full: bool) -> Iterator[str]:
    gutter = "    " + click.style(f"{printable(output.name.removeprefix('std'))} │", dim=True)
    # A note about one more line would take as much room as the line itself.
    whole = full or len(lines_of(output.content)) <= _ITEM_LINES + 1
    first, width = None if whole else _ITEM_LINES, None if full else _ITEM_WIDTH
    for number, line in excerpt(output.content, first, width, output.kept):
        yield f"{gutter} {click.style(line, dim=True) if number is None else line}".rstrip(" ")
    if output.note:
        yield f"{gutter} {click.style(f'({printable(output.note)})', dim=True)}"


def _output(output: Output, full: bool) -> Iterator[str]:
    yield f"  {click.style(printable(output.name), dim=True)}"
    first, width = (None, None) if full else (_OUTPUT_LINES, _OUTPUT_WIDTH)
    for number, line in excerpt(output.content, first, width, output.marked):
        if number in output.marked:
            yield click.style(f"    ▶ {line}", fg="red")
        else:
            yield f"    {click.style('│', dim=True)} {line}"


def _table(heading: Sequence[str], rows: Sequence[Sequence[Span]]) -> Iterator[str]:
    widths = [max(len(plain(span)) for span in column) for column in zip(heading, *rows, strict=True)]
    top, *others = ("  ".join(map(_padded, row, widths)).rstrip() for row in (heading, *rows))
    yield click.style(top, dim=True)
    yield from others


def _wrapped_row(cells: Sequence[Sequence[Styled]]) -> Iterator[Sequence[Span]]:
    """Turns a row of multi-line cells into rows of single lines, and ends it with an empty one."""
    yield from zip_longest(*map(_wrapped_cell, cells), fillvalue="")
    yield [""] * len(cells)


def _wrapped_cell(cell: Sequence[Styled]) -> Iterator[Span]:
    for span in cell:
        lines = textwrap.wrap(span.words, _CELL_WIDTH, subsequent_indent=" ", break_on_hyphens=False)
        yield from (replace(span, words=line) for line in lines or [""])


def _padded(span: Span, width: int, full: bool = False) -> str:
    return _styled(span, full) + " " * (width - len(plain(span, full)))


def _styled(span: Span, full: bool) -> str:
    if isinstance(span, str) or not (span.colour or span.bold):
        return plain(span, full)
    return click.style(plain(span, full), fg=span.colour, bold=span.bold or None)
