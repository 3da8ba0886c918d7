"""Lays out what changes from one target to another."""

from collections.abc import Iterator, Sequence

from crossver.app.queries.diff_cards import Card, Category, Difference
from crossver.app.queries.diffs import Diff
from crossver.domain.text.plurals import counted
from crossver.render.text.answer import gap_lines, remark_lines
from crossver.render.text.blocks import Block, Heading, Line, Span, Styled, more_line
from crossver.render.text.checks import changed_check_lines

_BRIEF_CASES = 2


def layout(found: Diff, *, brief: bool = False) -> Iterator[Block]:
    """With `brief`, a reproducer shows only its worst few rows."""
    if found.before and found.after:
        yield Heading("{} → {}".format(*found.names))
    yield from (Line([line]) for line in (*found.build_lines, found.summary))
    if found.categories:
        yield Line(["Reproducers: ", "; ".join(map(_count, found.categories)), "."])
    for category in found.categories:
        yield Heading(f"{category.name.capitalize()} ({category.size})")
        yield Line([category.meaning])
        for card in category.cards:
            yield from _card(card, brief)
    if found.alike:
        yield Heading(f"Alike, with a caveat, a suite error or an obsolete setting ({len(found.alike):,})")
    for row in found.alike:
        yield Line([row.reproducer.title or row.reproducer.id, f" {row.label}".rstrip()], 1)
        yield from remark_lines(row.notices, row.known, 2)
    yield from gap_lines(found.gaps)
    if found.compared:
        yield Heading(found.limits, 3)


def _count(category: Category) -> str:
    may_fail = f", of which {category.may_fail:,} may fail" if category.may_fail else ""
    return f"{category.name} {len(category.cards):,}{may_fail}"


def _card(card: Card, brief: bool) -> Iterator[Block]:
    id: list[Span] = ["  ", Styled(card.reproducer.id, "cyan", code=True)] if card.reproducer.title else []
    drains = [Styled(f"  {counted(card.new_drains, 'new drain')}", "red")] if card.new_drains else []
    yield Line([Styled(card.title, bold=True), *id, *drains], 1)
    shown = card.cases[:_BRIEF_CASES] if brief else card.cases
    for case in shown:
        yield from _case(case, brief)
    yield from more_line(len(card.differences) - sum(map(len, shown)), "row", "markdown", 2)


def _case(case: Sequence[Difference], brief: bool) -> Iterator[Block]:
    first, found = case[0], case[0].assessment
    labels = [each.row.label for each in case if each.row.label]
    rows = f"{labels[0]} and {len(labels) - 1:,} more" if brief and labels[1:] else "; ".join(labels)
    doubts = f" ({found.effect.words}; {', '.join(first.doubts)})" if first.doubts else ""
    summary = Styled(first.summary, "red" if found.new_drain else None, code=True)
    yield Line([f"{rows}: " if rows else "", summary, first.qualifier, Styled(doubts, "yellow")], 2)
    if first.error_line:
        yield Line([Styled(first.error_line, "red", code=True)], 3)
    yield from changed_check_lines(first.contrast.checks if first.contrast.checks[1:] else (), 3)
    yield from remark_lines(first.remarks, first.row.known, 3)
    for note in first.notes:
        yield Line([f"note: {note.event.text} {note.event.link}".rstrip()], 3)
