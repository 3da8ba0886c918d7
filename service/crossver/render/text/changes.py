"""Lays out confirmed changes."""

from collections.abc import Iterable, Iterator

from crossver.app.queries.changes import Change, by_run, with_edits
from crossver.app.queries.questions import Changes
from crossver.domain.outcomes.parts import Kind
from crossver.domain.targets.spans import listed
from crossver.domain.text.times import format_time
from crossver.render.text.answer import remark_lines
from crossver.render.text.blocks import Block, Heading, Line, Output, Span, Styled
from crossver.render.text.checks import changed_check_lines


def layout(found: Changes) -> Iterator[Block]:
    if not found.changes:
        yield Line([f"no change since {format_time(found.since)}"])
    for run, of_run in by_run(found.changes):
        yield Heading(f"{format_time(of_run[0].confirmed_at)}  run {run}")
        yield from each_change(of_run)


def each_change(found: Iterable[Change]) -> Iterator[Block]:
    for change, edits in with_edits(found):
        name = " ".join(filter(None, [change.reproducer.id, change.label]))
        drain: list[Span] = [Styled("NEW DRAIN", "red", bold=True), "  "] if change.kind is Kind.NEW_DRAIN else []
        yield Line([*drain, name, "  ", Styled(listed(change.targets, change.known), "cyan")], 1)
        yield Line([Styled(change.summary, code=True), change.qualifier], 2)
        yield from changed_check_lines(change.checks if change.checks[1:] else (), 3)
        yield Line([f"cause: {change.why}"], 2)
        yield from remark_lines(change.notices, change.known, 2)
        yield from (Output(f"the edit of {name}", edit) for name, edit in edits.items())
