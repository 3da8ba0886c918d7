"""Finds the line of each key and item in a TOML document, which `tomllib` does not keep."""

import re
import tomllib
from collections import deque
from dataclasses import dataclass
from typing import TypeAlias

KeyPath: TypeAlias = tuple[str | int, ...]

_TOKEN = re.compile(
    r"#[^\n]*|\n"
    r'|"""(?>(?:[^"\\]|\\.|"(?!""))*)"{3,5}'
    r"|'''.*?'{3,5}"
    r'|"(?>(?:[^"\\]|\\.)*)"'
    r"|'[^']*'"
    r"|[\[\]{}=,.]"
    r"""|[^\s\[\]{}=,.#"']+""",
    re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Statement:
    """A table's heading, or a key with its value."""

    path: KeyPath
    first: int
    last: int
    comments: tuple[str, ...]
    """The comments on the statement's lines."""


def statements(toml: str) -> list[Statement]:
    walk = _Walk(toml)
    walk.document()
    return walk.statements


def item_lines(path: KeyPath, toml: str) -> list[int]:
    return [line for item, line in _Walk(toml).document().items() if item[:-1] == path]


def line_of(path: KeyPath, toml: str) -> int:
    """Returns the line that first names this path, or else the nearest table around it, or else 0."""
    lines = _Walk(toml).document()
    while path and path not in lines:
        path = path[:-1]
    return lines.get(path, 0)


class _Walk:
    def __init__(self, toml: str) -> None:
        self._tokens: deque[tuple[str, int]] = deque()
        self._lines: dict[KeyPath, int] = {}
        self._last_entry: dict[KeyPath, int] = {}
        self._comments: dict[int, str] = {}
        self.statements: list[Statement] = []
        line = 1
        for token in _TOKEN.findall(toml + "\n"):
            if token.startswith("#"):
                self._comments[line] = token
            else:
                self._tokens.append((token, line))
            line += token.count("\n")

    def document(self) -> dict[KeyPath, int]:
        table: KeyPath = ()
        while self._tokens:
            first = self._tokens[0][1]
            if self._skip("\n"):
                continue
            if self._skip("["):
                path = table = self._table()
            else:
                self._value(path := self._key(table))
            last = self._tokens[0][1]
            comments = tuple(filter(None, map(self._comments.get, range(first, last + 1))))
            self.statements.append(Statement(path, first, last, comments))
        return self._lines

    def _table(self) -> KeyPath:
        is_entry = self._skip("[")
        path = self._key(())
        if is_entry:
            self._last_entry[path] = self._last_entry.get(path, -1) + 1
            path = self._note((*path, self._last_entry[path]))
        while self._skip("]"):
            pass
        return path

    def _key(self, path: KeyPath) -> KeyPath:
        while True:
            (name,) = tomllib.loads(f"{self._tokens[0][0]} = 0")
            path = self._note((*path, name))
            self._tokens.popleft()
            if not self._skip("."):
                self._skip("=")
                return path
            if path in self._last_entry:
                path = (*path, self._last_entry[path])

    def _value(self, path: KeyPath) -> None:
        if self._skip("["):
            index = 0
            while self._more_before("]"):
                self._value(self._note((*path, index)))
                index += 1
        elif self._skip("{"):
            while self._more_before("}"):
                self._value(self._key(path))
        else:
            while self._tokens[0][0] not in (",", "]", "}", "\n"):
                self._tokens.popleft()

    def _more_before(self, end: str) -> bool:
        while self._skip(",") or self._skip("\n"):
            pass
        return not self._skip(end)

    def _note(self, path: KeyPath) -> KeyPath:
        self._lines.setdefault(path, self._tokens[0][1])
        return path

    def _skip(self, token: str) -> bool:
        found = self._tokens[0][0] == token
        if found:
            self._tokens.popleft()
        return found
