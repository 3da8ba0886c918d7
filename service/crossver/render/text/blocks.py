"""The blocks that an answer is laid out in. They hold raw text, which each renderer escapes in its own way."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import printable, shortened

_LONGEST_SPAN = 2000


@dataclass(frozen=True, slots=True)
class Styled:
    words: str
    colour: str | None = None
    bold: bool = False
    code: bool = False


Span: TypeAlias = str | Styled


def plain(span: Span, full: bool = False) -> str:
    """Returns a span's words as one printable line, which is shortened if it is very long and `full` is not set."""
    words = span if isinstance(span, str) else span.words
    return printable(words if full else shortened(words, _LONGEST_SPAN))


@dataclass(frozen=True, slots=True)
class Heading:
    words: str
    level: int = 1


@dataclass(frozen=True, slots=True)
class Title:
    """A heading with a one-line summary. Only Markdown shows `name`, because its reader did not type the command."""

    words: str
    name: str
    summary: str


@dataclass(frozen=True, slots=True)
class Line:
    spans: Sequence[Span]
    indent: int = 0


@dataclass(frozen=True, slots=True)
class Bullet:
    """An item of a list, with the lines that it quotes and a sentence that follows them."""

    spans: Sequence[Span]
    quoted: Sequence[str] = ()
    after: str = ""


@dataclass(frozen=True, slots=True)
class BlankLine:
    """Separates lines on a terminal. In Markdown, every block is a paragraph already."""


@dataclass(frozen=True, slots=True)
class Item:
    """A labelled statement. A terminal aligns the items under one title in three columns."""

    label: str
    headline: Styled
    detail: str = ""


@dataclass(frozen=True, slots=True)
class ItemOutput:
    """Output that belongs to the item above it. A terminal shows only a few of its lines."""

    name: str
    content: str
    kept: Collection[int] = ()
    """The numbers of the lines that are shown however far down they are."""
    note: str = ""
    minor: bool = False
    """Whether a terminal leaves this out unless it is asked for everything."""


@dataclass(frozen=True, slots=True)
class Output:
    name: str
    content: str
    marked: Collection[int] = ()
    """The numbers of the lines that are highlighted. They are shown however far down they are."""


@dataclass(frozen=True, slots=True)
class Table:
    heading: Sequence[str]
    rows: Sequence[Sequence[Span]]


@dataclass(frozen=True, slots=True)
class MultilineTable:
    """A table in which each cell is a list of lines."""

    heading: Sequence[str]
    rows: Sequence[Sequence[Sequence[Styled]]]


@dataclass(frozen=True, slots=True)
class Snippet:
    """Lines that the reader will copy, so they are never shortened or indented."""

    lines: Sequence[str]
    minor: bool = False
    """Whether a terminal leaves this out unless it is asked for everything."""


@dataclass(frozen=True, slots=True)
class MarkdownOnly:
    """Context that the reader of a bug report needs, and that the user at the terminal already has."""

    block: "Block"


@dataclass(frozen=True, slots=True)
class Abridged:
    """Blocks that a terminal replaces with far longer ones when it is asked for everything."""

    brief: "Sequence[Block]"
    full: "Callable[[], Iterable[Block]]"


Block: TypeAlias = (
    Heading
    | Title
    | Line
    | Bullet
    | BlankLine
    | Item
    | ItemOutput
    | Output
    | Table
    | MultilineTable
    | Snippet
    | MarkdownOnly
    | Abridged
)


def more_line(count: int, noun: str, listed_by: str = "", indent: int = 1) -> list[Line]:
    """Counts what a list leaves out, if anything, and names the format that has it all."""
    advice = f"; --format {listed_by} lists them" if listed_by else ""
    return [Line([f"… and {counted(count, f'more {noun}')}{advice}"], indent)] if count > 0 else []
