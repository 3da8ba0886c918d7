"""An answer laid out once, for both a terminal and Markdown. Each escapes all text in its own way."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import click

from crossver.domain.outcomes.cells import Gap
from crossver.domain.text.quoting import printable, shortened, visible
from crossver.render.text import markdown, terminal

_LINES = 40
_WIDTH = 200


@dataclass(frozen=True, slots=True)
class Styled:
    words: str
    colour: str | None = None
    bold: bool = False
    code: bool = False


Span: TypeAlias = str | Styled


@dataclass(frozen=True, slots=True)
class Heading:
    words: str
    level: int = 1


@dataclass(frozen=True, slots=True)
class Line:
    spans: Sequence[Span]
    indent: int = 0


@dataclass(frozen=True, slots=True)
class Table:
    heading: Sequence[str]
    rows: Sequence[Sequence[Span]]


@dataclass(frozen=True, slots=True)
class Output:
    name: str
    content: str
    marked: Collection[int] = ()
    """Lines that are picked out, and never left out."""


@dataclass(frozen=True, slots=True)
class Snippet:
    """Lines to be copied, so they are whole and have no gutter."""

    lines: Sequence[str]


Block: TypeAlias = Heading | Line | Table | Output | Snippet | Gap


def as_text(blocks: Iterable[Block], full: bool = False) -> str:
    return "\n".join(line for block in blocks for line in _text(block, full)).strip("\n") + "\n"


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_markdown, blocks)) + "\n"


def _text(block: Block, full: bool) -> Iterator[str]:
    match block:
        case Heading(words, level):
            yield from ("", click.style(printable(words), bold=level == 1 or None))
        case Line(spans, indent):
            yield "  " * indent + "".join(map(_styled, spans))
        case Table(heading, rows):
            widths = [max(len(_plain(span)) for span in column) for column in zip(heading, *rows, strict=True)]
            yield click.style(_padded(heading, widths), dim=True)
            yield from (_padded(row, widths) for row in rows)
        case Output():
            yield f"  {click.style(printable(block.name), dim=True)}"
            for marked, line in _excerpt(block, full):
                yield click.style(f"    ▶ {line}", fg="red") if marked else f"    {click.style('│', dim=True)} {line}"
        case Snippet(lines):
            yield from ("", *map(printable, lines), "")
        case Gap():
            yield terminal.gap_line(block)


def _markdown(block: Block) -> str:
    match block:
        case Heading(words, level):
            return f"{'#' * (level + 1)} {markdown.text(words)}"
        case Line(spans):
            return "".join(map(marked_up, spans))
        case Table(heading, rows):
            # Even in a code span, a bar would end the cell.
            cells = [[marked_up(span, in_table=True) for span in row] for row in (heading, *rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in [cells[0], ["---"] * len(heading), *cells[1:]])
        case Output():
            lines = [f"▶ {line}" if marked else line for marked, line in _excerpt(block, full=False)]
            return f"{markdown.text(block.name)}:\n\n{markdown.fence(lines)}"
        case Snippet():
            return markdown.fence(list(map(printable, block.lines)))
        case Gap():
            return markdown.gap_line(block)


def _excerpt(output: Output, full: bool) -> Iterator[tuple[bool, str]]:
    lines, last = output.content.removesuffix("\n").split("\n"), -1
    wanted = range(len(lines)) if full else sorted({*range(min(_LINES, len(lines))), *output.marked})
    for number in [*wanted, len(lines)]:
        if number > last + 1:
            yield False, f"… {number - last - 1:,} more lines"
        if number < len(lines):
            yield number in output.marked, visible(lines[number], None if full else _WIDTH)
        last = number


def _plain(span: Span) -> str:
    return printable(shortened(span if isinstance(span, str) else span.words, 2000))


def _styled(span: Span) -> str:
    if isinstance(span, str) or not (span.colour or span.bold):
        return _plain(span)
    return click.style(_plain(span), fg=span.colour, bold=span.bold or None)


def _padded(row: Sequence[Span], widths: Sequence[int]) -> str:
    cells = (_styled(span) + " " * (width - len(_plain(span))) for span, width in zip(row, widths, strict=True))
    return "  ".join(cells).rstrip()


def marked_up(span: Span, *, in_table: bool = False) -> str:
    words = _plain(span)
    if isinstance(span, Styled) and span.code and words and not (in_table and "|" in words):
        return markdown.code(words)
    bold = isinstance(span, Styled) and span.bold and words == words.strip() != ""
    return f"**{markdown.text(words)}**" if bold else markdown.text(words)
