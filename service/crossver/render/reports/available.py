"""The report of `crossver targets available`."""

import shlex
from collections.abc import Iterator
from typing import TypedDict

from crossver.app.targets.advice import FROM_A_TREE
from crossver.app.targets.available import Available
from crossver.domain.targets.model import Target
from crossver.domain.targets.releases import add_command
from crossver.domain.targets.sources import Source
from crossver.render.json import shapes
from crossver.render.json.documents import SCHEMA, gap_documents
from crossver.render.text.answer import gap_lines
from crossver.render.text.blocks import Block, Heading, Line, Span, Styled, Table


class Entry(TypedDict):
    target: str
    subject: str
    source: str
    state: str
    registry: str | None
    add: str | None
    tree: str | None
    git: str | None
    ref: str | None
    on_demand: bool


class AvailableDocument(shapes.Document):
    targets: list[Entry]
    gaps: list[shapes.Gap]


def document(found: Available) -> AvailableDocument:
    sources = {source.name: source for source in found.sources}
    entries = {
        target: _entry(target, sources[target.source], "built" if image else "not built")
        for target, image in found.declared.images.items()
    }
    for release in found.releases:
        command = _command_line(add_command(release.source))
        registry = release.package.registry.words
        entries[release.target] = _entry(release.target, release.source, "not declared", registry, command)
    targets = [entries[target] for target in sorted(entries)]
    return {"schema": SCHEMA, "targets": targets, "gaps": gap_documents(found.gaps)}


def layout(found: Available) -> Iterator[Block]:
    if entries := document(found)["targets"]:
        yield Table(("target", "from", "state", "to add it"), list(map(_row, entries)))
    if any(entry["state"] != "built" for entry in entries):
        yield Heading("Until its image is built, a target's version is the one that its source or registry claims.", 3)
    if not any(gap.command for gap in found.gaps):
        command = Styled("crossver targets add NAME --tree PATH", code=True)
        yield Line([f"To add any other version, {FROM_A_TREE}: ", command])
    yield from gap_lines(found.gaps)


def _entry(target: Target, source: Source, state: str, registry: str | None = None, add: str | None = None) -> Entry:
    return Entry(
        target=str(target),
        subject=target.subject,
        source=target.source,
        state=state,
        registry=registry,
        add=add,
        tree=source.tree or None,
        git=source.git or None,
        ref=(source.ref or "HEAD") if source.git else None,
        on_demand=source.on_demand,
    )


def _row(entry: Entry) -> list[Span]:
    code = f"{entry['ref']} of {entry['git']}" if entry["git"] else entry["tree"]
    return [
        entry["target"],
        entry["registry"] or entry["source"],
        entry["state"] + (f" from {code}" if code else "") + ", on demand" * entry["on_demand"],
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
