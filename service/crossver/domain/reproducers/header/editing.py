"""Changes a header's `[[expect]]` entries, and leaves every other byte of the file as it is."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crossver.domain.reproducers.header.expect_lines import entry_lines, key_lines
from crossver.domain.reproducers.header.framing import SplitFile, has_header, split
from crossver.domain.reproducers.model import Expectation, Reproducer
from crossver.domain.toml.positions import Statement, item_lines, statements

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_SCOPE = ("on", "params")


@dataclass(frozen=True, slots=True)
class _File:
    encoding: str
    mark: str
    separator: str
    lines: Sequence[str]
    """The file's lines, numbered as `framing` numbers them. In a CRLF file, each keeps its CR."""

    @classmethod
    def of(cls, content: bytes) -> "_File":
        encoding = next((name for name in _ENCODINGS if content.startswith(codecs.encode("\ufeff", name))), "utf-8")
        whole = content.decode(encoding, "surrogateescape")
        text = whole.lstrip("\ufeff")
        only_returns = "\n" not in text.rstrip() and ("\r" in text.rstrip() or text.endswith("\r"))
        separator = "\r" if only_returns else "\n"
        return cls(encoding, whole[: len(whole) - len(text)], separator, text.split(separator))

    def spliced(self, start: int, end: int, lines: Sequence[str]) -> bytes:
        text = self.separator.join([*self.lines[:start], *lines, *self.lines[end:]])
        return (self.mark + text).encode(self.encoding, "surrogateescape")

    def ending(self, number: int) -> str:
        return "\r" if self.lines[number].endswith("\r") else ""


def rewrite(
    content: bytes,
    old: Sequence[Expectation],
    successors: Sequence[Sequence[Expectation]],
    added: Sequence[Expectation],
    keys: Sequence[str] = (),
) -> bytes:
    """Replaces each old entry by its successors, and appends the added ones.

    A successor differs from its old entry only in `on` and `params`. The lines of `keys` go at the header's top.
    """
    content = _with_header(content)
    file, framed = _File.of(content), split(content, "")
    header = _Header(file, framed)
    if inline := [statement for statement in header.statements if statement.path == ("expect",)]:
        # TOML lets no [[expect]] follow `expect = [...]`.
        header.put(inline[0], header.comments_of(inline[0]))
        added = [*(entry for entries in successors for entry in entries), *added]
    else:
        for number, entry in enumerate(old):
            if list(successors[number]) != [entry]:
                header.replace_entry(number, entry, successors[number])
    lines = [*header.commented(keys), *header.lines()]
    for entry in added:
        gap = [""] if lines and lines[-1].strip() not in ("", "#") else []
        lines += header.commented([*gap, *entry_lines(entry)])
    return file.spliced(framed.opening_line, framed.opening_line + framed.toml.count("\n"), lines)


def keys_of_a_new_header(reproducer: Reproducer) -> list[str]:
    """Returns the lines that a header must have if it is added to this script, so that its cluster stays the same."""
    return ["fit = true"] if reproducer.fitting and not has_header(reproducer.text.encode()) else []


def entry_places(content: bytes) -> list[int]:
    """Returns the line of the file at which each entry starts."""
    framed = split(content, "")
    return [framed.opening_line + line for line in item_lines(("expect",), framed.toml)]


def _with_header(content: bytes) -> bytes:
    file = _File.of(content)
    if has_header(content):
        return content
    first = next(number for number, line in enumerate(file.lines) if line.strip())
    place = first + 1 if file.lines[first].lstrip().startswith("#!") else 0
    return file.spliced(place, place, [line + file.ending(0) for line in ("# /// crossver", "# ///")])


class _Header:
    """The lines between a header's opening and closing lines, each of which can be replaced by others."""

    def __init__(self, file: _File, framed: SplitFile) -> None:
        toml = framed.toml.split("\n")[:-1]
        self.statements = statements(framed.toml)
        self._own = file.lines[framed.opening_line : framed.opening_line + len(toml)]
        self._slots = [[line] for line in self._own]
        self._ending = file.ending(framed.opening_line - 1)
        # The margin that all lines share is not part of a multi-line string, so a new line must share it too.
        margins = (own.rstrip().removesuffix(line) for own, line in zip(self._own, toml, strict=True) if line)
        margin = next(margins, "#")
        self._margin = f"{margin} " if margin.endswith("#") else margin

    def lines(self) -> list[str]:
        return [line for slot in self._slots for line in slot]

    def commented(self, toml: Sequence[str]) -> list[str]:
        return [(self._margin + line).rstrip() + self._ending for line in toml]

    def comments_of(self, statement: Statement) -> list[str]:
        return self.commented(statement.comments)

    def put(self, statement: Statement, lines: list[str]) -> None:
        self._slots[statement.first - 1 : statement.last] = [lines, *([] for _ in self._text(statement)[1:])]

    def replace_entry(self, number: int, old: Expectation, successors: Sequence[Expectation]) -> None:
        own = [statement for statement in self.statements if statement.path[:2] == ("expect", number)]
        if not successors:
            for statement in own:
                self.put(statement, self.comments_of(statement))
            self._close_gap(own[0].first - 1, own[-1].last)
            return
        for statement, lines in self._rescoped(own, old, successors[0], keep_comments=True):
            self.put(statement, lines)
        for entry in successors[1:]:
            copy = [line for _, lines in self._rescoped(own, old, entry, keep_comments=False) for line in lines]
            self._slots[own[-1].last - 1] += [*self.commented([""]), *copy]

    def _rescoped(
        self, own: Sequence[Statement], old: Expectation, new: Expectation, *, keep_comments: bool
    ) -> Iterator[tuple[Statement, list[str]]]:
        changed = [key for key in _SCOPE if getattr(old, key) != getattr(new, key)]
        opening, *rest = own
        # These keys must come before any [expect.nodes], or TOML would put them in that table.
        scope = self.commented([line for key in _SCOPE if changed for line in key_lines(new, key)])
        yield opening, [*self._text(opening), *scope]
        for statement in rest:
            if changed and statement.path[2] in _SCOPE:
                yield statement, self.comments_of(statement) if keep_comments else []
            else:
                yield statement, self._text(statement)

    def _close_gap(self, start: int, end: int) -> None:
        """Removes the empty line above an entry that was deleted and left no comment behind."""
        if start and not any(self._slots[start:end]) and self._own[start - 1].strip() in ("", "#"):
            self._slots[start - 1] = []

    def _text(self, statement: Statement) -> list[str]:
        return list(self._own[statement.first - 1 : statement.last])
