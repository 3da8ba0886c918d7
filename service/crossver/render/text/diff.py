"""Lays out what changes from one target to another."""

from collections.abc import Iterator

from crossver.app.queries.diffs import Diff
from crossver.app.queries.views import Row
from crossver.domain.outcomes.parts import Kind
from crossver.render.text.answer import gap_lines, remark_lines
from crossver.render.text.blocks import Block, Heading, Line, Styled


def layout(found: Diff) -> Iterator[Block]:
    if found.before and found.after:
        yield Heading("{} → {}".format(*found.names))
    yield from (Line([line]) for line in (*found.build_lines, found.summary))
    for kind, differences in found.by_kind.items():
        yield Heading(f"{kind.words} ({len(differences):,})")
        for each in differences:
            flaky = Styled(" (flaky)" if each.flaky else "", "yellow")
            yield Line([Styled(_name(each.row), "red" if kind is Kind.NEW_DRAIN else "cyan"), flaky], 1)
            yield Line([Styled(" → ".join(each.sides), code=True), each.qualifier], 2)
            yield from remark_lines(each.notices, found.known, 2)
            for note in (*each.before.notes, *each.after.notes):
                yield Line([f"note: {note.event.text} {note.event.link}".rstrip()], 2)
    if found.alike:
        yield Heading(f"alike, with a caveat or an obsolete setting ({len(found.alike):,})")
    for row in found.alike:
        yield Line([_name(row)], 1)
        yield from remark_lines(row.notices, row.known, 2)
    yield from gap_lines(found.gaps)
    if found.compared:
        yield Heading(found.limits, 3)


def _name(row: Row) -> str:
    return " ".join(filter(None, [row.reproducer.id, row.label]))
