"""The report of `crossver targets available`."""

import shlex
from collections.abc import Iterator
from typing import TypedDict

from crossver.app.targets.available import Available
from crossver.domain.targets.model import Target
from crossver.domain.targets.releases import add_command
from crossver.render.json import shapes
from crossver.render.json.documents import SCHEMA, gap_documents
from crossver.render.text.answer import gap_lines
from crossver.render.text.blocks import Block, Heading, Span, Styled, Table


class Entry(TypedDict):
    target: str
    subject: str
    source: str
    state: str
    registry: str | None
    add: str | None


class AvailableDocument(shapes.Document):
    targets: list[Entry]
    gaps: list[shapes.Gap]


def document(found: Available) -> AvailableDocument:
    entries = {t: _entry(t, "built" if image else "not built") for t, image in found.declared.images.items()}
    for release in found.releases:
        command = _command_line(add_command(release.source))
        entries[release.target] = _entry(release.target, "not declared", release.package.registry.words, command)
    targets = [entries[target] for target in sorted(entries)]
    return {"schema": SCHEMA, "targets": targets, "gaps": gap_documents(found.gaps)}


def layout(found: Available) -> Iterator[Block]:
    if entries := document(found)["targets"]:
        yield Table(("target", "from", "state", "to add it"), list(map(_row, entries)))
    if any(entry["state"] != "built" for entry in entries):
        yield Heading("Until its image is built, a target's version is the one that its source or registry claims.", 3)
    yield from gap_lines(found.gaps)


def _entry(target: Target, state: str, registry: str | None = None, add: str | None = None) -> Entry:
    return Entry(
        target=str(target), subject=target.subject, source=target.source, state=state, registry=registry, add=add
    )


def _row(entry: Entry) -> list[Span]:
    return [
        entry["target"],
        entry["registry"] or entry["source"],
        entry["state"],
        Styled(entry["add"] or "", code=True),
    ]


def _command_line(words: list[str]) -> str:
    """Quotes a command so that it fits on one line, even if it holds a setup script of several lines."""
    return " ".join(shlex.quote(word) if word.isprintable() else _with_escapes(word) for word in words)


def _with_escapes(word: str) -> str:
    def escaped(char: str) -> str:
        plain = char.isprintable() and char not in "'\\"
        return char if plain else r"\n" if char == "\n" else "".join(f"\\{byte:03o}" for byte in char.encode())

    return f"$'{''.join(map(escaped, word))}'"
