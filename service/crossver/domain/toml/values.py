"""Parses TOML into values that know their place in the file, so that every error can name its line."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NoReturn

from crossver.domain.errors import InputError, did_you_mean
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.positions import KeyPath, line_of

MAX_ENTRIES = 500

_KINDS: Mapping[type, str] = {
    str: "a string",
    int: "a whole number",
    float: "a decimal number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}
# tomllib's time and memory grow with the square of a dotted key's length.
_ENDLESS_KEY = re.compile(
    r"""(?:^|[{,])[ \t\[]*+(?:(?:[\w-]++|"(?>(?:[^"\\\n]|\\.)*)"|'[^'\n]*+')[ \t]*+\.[ \t]*+){50}""", re.M
)


@dataclass(frozen=True, slots=True)
class Document:
    """A TOML text, with what its error messages need to know about it."""

    toml: str
    where: str
    """The name of the file, with which every message starts."""
    noun: str
    """What messages call the document, such as "the file"."""
    keys: Collection[str]
    """The keys that belong at the top level."""
    advice_when_full: str
    """What to do when an array has more than MAX_ENTRIES tables."""
    comment_sign: str = "#"
    line_offset: int = 0
    """Line n of the TOML is line `line_offset + n` of the file."""
    hide_secrets: Callable[[str], str] = str

    def refuse(self, line: int, message: str) -> NoReturn:
        raise InputError(f"{self.where}:{self.line_offset + line}: {self.hide_secrets(message)}") from None


@dataclass(frozen=True, slots=True)
class Value:
    """What a document has at one path. TOML has no null, so None means that the key is absent."""

    raw: object
    path: KeyPath
    document: Document

    def __bool__(self) -> bool:
        return self.raw is not None

    def __getitem__(self, key: str) -> "Value":
        return replace(self, raw=self._table().get(key), path=(*self.path, key))

    @property
    def key(self) -> str:
        return next(part for part in reversed(self.path) if isinstance(part, str))

    def refuse(self, message: str) -> NoReturn:
        self.document.refuse(line_of(self.path, self.document.toml), message)

    def members(self) -> Iterator["Value"]:
        return (self[key] for key in self._table())

    def allow(self, keys: Collection[str]) -> None:
        for member in self.members():
            if member.key not in keys:
                member.refuse_if_misplaced()
                member.refuse(f"unknown key {quoted(member.key)}{suggestion(member.key, keys)}")

    def refuse_if_misplaced(self) -> None:
        if self.key in self.document.keys and len(self.path) > 1:
            self.refuse(f'"{self.key}" has fallen into the table "{self.path[0]}"; move it above the first table')

    def items(self) -> list["Value"]:
        """Returns the items of a list. A single value counts as a list of one."""
        if isinstance(self.raw, list):
            return [replace(self, raw=item, path=(*self.path, index)) for index, item in enumerate(self.raw)]
        return [self] if self else []

    def entries(self) -> list["Value"]:
        """Returns the tables of an array of tables."""
        if self and not isinstance(self.raw, list):
            self._refuse_kind("a list of tables", f"start each with a line [[{self.key}]]")
        entries = self.items()
        if len(entries) > MAX_ENTRIES:
            advice = self.document.advice_when_full
            entries[MAX_ENTRIES].refuse(f"more than {MAX_ENTRIES} [[{self.key}]] entries; {advice}")
        return entries

    def string(self, default: str = "") -> str:
        if self.raw is None:
            return default
        if not isinstance(self.raw, str):
            self._refuse_kind("a string", 'write one value, in "quotes"')
        if "\0" in self.raw:
            self.refuse(f"{quoted(self.key)} holds a NUL character; remove it")
        return self.raw

    def line(self) -> str:
        """Returns a string that is safe to print in a terminal, or to write as one line of a configuration file."""
        if found := re.search(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", self.string()):
            self.refuse(f"{quoted(self.key)} holds the control character {quoted(found[0])}; write one plain line")
        return self.string()

    def strings(self) -> tuple[str, ...]:
        return tuple(item.string() for item in self.items())

    def distinct(self) -> list["Value"]:
        seen = set()
        for item in self.items():
            if item.string() in seen:
                item.refuse(f"{quoted(self.key)} lists {quoted(item.string())} twice; remove one")
            seen.add(item.string())
        return self.items()

    def one_of(self, known: Collection[str], what: str, default: str = "") -> str:
        word = self.string(default)
        if word not in known:
            self.refuse(f"unknown {what} {quoted(word)}{suggestion(word, known)}")
        return word

    def integer(self, low: int, high: int, default: int = 0) -> int:
        if self.raw is None:
            return default
        if not isinstance(self.raw, int) or isinstance(self.raw, bool):
            self._refuse_kind("a whole number", f"write one from {low} to {high}, without quotes")
        if not low <= self.raw <= high:
            self.refuse(f"{quoted(self.key)} is out of range; write a number from {low} to {high}")
        return self.raw

    def boolean(self) -> bool:
        if self and not isinstance(self.raw, bool):
            self._refuse_kind("true or false", "write one of those, without quotes")
        return bool(self.raw)

    def _table(self) -> Mapping[str, object]:
        if self.raw is None:
            return {}
        if not isinstance(self.raw, dict):
            self._refuse_kind("a table", "write { key = value }, or a [table] in single brackets")
        return self.raw

    def _refuse_kind(self, wanted: str, advice: str) -> NoReturn:
        thing = f"each item of {quoted(self.key)}" if isinstance(self.path[-1], int) else quoted(self.key)
        self.refuse(f"{thing} must be {wanted}, not {_KINDS.get(type(self.raw), 'a date or time')}; {advice}")


def suggestion(word: str, known: Collection[str]) -> str:
    """Ends a message about an unknown word, with the nearest known word or else with all the choices."""
    if not known:
        return "; none is declared"
    spelled = next((name for name in known if name.lower() == word.lower()), word[:100])
    choices = [quoted(name) for name in list(known)[:30]] + ["…"] * (len(known) > 30)
    printable = [name for name in known if name.isprintable() and len(name) <= 100]
    return did_you_mean(spelled, printable) or f"; use one of {', '.join(choices)}"


def parse(document: Document) -> Value:
    """Returns the document's top-level table, after checking that it has only the known keys."""
    if endless := _ENDLESS_KEY.search(document.toml):
        line = document.toml.count("\n", 0, endless.start()) + 1
        document.refuse(line, f"this key has too many parts; no key of {document.noun} has more than three")
    try:
        table = Value(tomllib.loads(document.toml), (), document)
    except tomllib.TOMLDecodeError as error:
        document.refuse(*_explain(str(error), document))
    except (RecursionError, ValueError):
        document.refuse(0, f"{document.noun} nests too deeply, or holds an endless number; simplify it")
    table.allow(document.keys)
    return table


def _explain(error: str, document: Document) -> tuple[int, str]:
    """Turns an error of `tomllib` into a line number and a message that says what to do."""
    lines = document.toml.split("\n")[:-1]
    place = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)$", error)
    number = int(place[1]) if place and place[1] else _start_of_the_unfinished(lines)
    cause = error[: place.start() if place else None][:200]
    line = "".join(lines[number - 1 : number])
    if re.search("[“”„‘’«»]", line):
        advice = 'replace the curly quotes with straight ones (")'
    elif odd := re.search("[\xa0\u2000-\u200f\u202f\u3000\ufeff]", line):
        advice = f"replace the invisible character U+{ord(odd[0]):04X} with a plain space"
    elif line.lstrip().startswith("```"):
        advice = "remove the Markdown fences"
    elif "escaped" in cause.lower() or "hex" in cause:
        advice = "double the backslash, or put the string in 'single quotes'"
    elif "overwrite" in cause or "twice" in cause or "Duplicate" in cause:
        advice = "give each key and table once"
    else:
        advice = f'write key = "value", close each quote and bracket, and start a comment with {document.comment_sign}'
    return number, f"{document.noun} is not valid TOML ({cause[:1].lower()}{cause[1:]}); {advice}"


def _start_of_the_unfinished(lines: list[str]) -> int:
    """Finds the line on which an unclosed quote or bracket was opened.

    `tomllib` only notices it at the end of the text, so this looks for the longest prefix that is valid.
    """
    if sum(map(len, lines)) * len(lines) < 5_000_000:
        for count in reversed(range(len(lines))):
            with suppress(tomllib.TOMLDecodeError):
                tomllib.loads("\n".join(lines[:count]))
                return count + 1
    return len(lines)
