"""Renders blocks as Markdown, for a bug report or a CI job's summary."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from crossver.domain.text.excerpts import excerpt
from crossver.domain.text.quoting import printable, visible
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

OUTPUT_LINES, OUTPUT_WIDTH = 40, 500


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(paragraphs(blocks)) + "\n"


def paragraphs(blocks: Iterable[Block]) -> Iterator[str]:
    """Renders each block on its own, so that a caller can stop after any of them and still have valid Markdown."""
    return filter(None, map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(words, level):
            return f"{'#' * (level + 1)} {_escaped(words)}"
        case Title(words, name, summary):
            return f"## {_escaped(words)}\n\n{_code(name)}: {_escaped(summary)}."
        case Line([str(first), *rest]):
            # Markdown would read an indented line as code, or as an item of a list.
            return "".join(map(_span, [first.lstrip(), *rest]))
        case Line(spans):
            return "".join(map(_span, spans))
        case Bullet(spans, quoted, after):
            parts = _block(Line(spans)), _fenced(list(map(plain, quoted))) if quoted else "", _span(after)
            return "-" + textwrap.indent("\n\n".join(filter(None, parts)), "  ")[1:]
        case BlankLine():
            return ""
        case Item(label, headline, detail):
            return f"**{_escaped(label)}**: {_span(headline)}" + (f", {_code(detail)}" if detail else "")
        case ItemOutput(name, content, kept, note):
            lines = [line for _, line in excerpt(content, OUTPUT_LINES, OUTPUT_WIDTH, kept)]
            return f"{_escaped(f'{name} ({note})' if note else name)}:\n\n{_fenced(lines)}"
        case Output(name, content, marked):
            shown = excerpt(content, OUTPUT_LINES, OUTPUT_WIDTH, marked)
            lines = [f"▶ {line}" if number in marked else line for number, line in shown]
            return f"{_escaped(name)}:\n\n{_fenced(lines)}"
        case Table(heading, rows):
            return _table(heading, [[[span] for span in row] for row in rows])
        case MultilineTable(heading, rows):
            return _table(heading, rows)
        case Snippet():
            return _fenced(list(map(visible, block.lines)))
        case MarkdownOnly(inner):
            return _block(inner)
        case Abridged(brief):
            return "\n\n".join(paragraphs(brief))
        case _:
            assert_never(block)


def _table(heading: Sequence[str], rows: Sequence[Sequence[Sequence[Span]]]) -> str:
    cells = [["<br>".join(_span(span, in_table=True) for span in cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [list(map(_span, heading)), ["---"] * len(heading), *cells])


def _span(span: Span, *, in_table: bool = False) -> str:
    words = plain(span)
    # A bar would end a table's cell even inside a code span, so such text is escaped instead.
    if isinstance(span, Styled) and span.code and words and not (in_table and "|" in words):
        return _code(words)
    bold = isinstance(span, Styled) and span.bold and words == words.strip() != ""
    return f"**{_escaped(words)}**" if bold else _escaped(words)


def _escaped(words: str) -> str:
    """Returns one line in which nothing is read as markup, a link or a mention."""
    escaped = re.sub(
        r"[\\`*_\[\]<>|~&#$!]|:(?=/)|(?<=www)\.|^[-+=]|(?<=[0-9])[.)](?= |$)", r"\\\g<0>", printable(words)
    )
    # A backslash does not stop GitHub or GitLab from notifying @someone, but an empty comment does.
    return escaped.replace("@", "@<!-- -->")


def _code(words: str) -> str:
    words = printable(words)
    ticks = _backticks_around(words, 1)
    return f"{ticks} {words} {ticks}" if "`" in words else f"`{words}`"


def _fenced(lines: Sequence[str]) -> str:
    body = "\n".join(lines)
    ticks = _backticks_around(body, 3)
    return f"{ticks}text\n{body}\n{ticks}"


def _backticks_around(words: str, least: int) -> str:
    """Returns more backticks than the text has in a row, so that the text cannot close its own code span."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", words))])
