"""Answers on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import click

from crossver.app.queries.views import Answer, Group, Row, Section
from crossver.domain.outcomes.cells import NOT_MEASURED, Gap
from crossver.domain.outcomes.cluster_text import describe_cluster
from crossver.domain.outcomes.observations import Status
from crossver.domain.targets.spans import listed
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import printable, shortened, visible

_LINES = 6
_WIDTH = 160
_WIDEST_COLUMN = 44


def answer_text(answer: Answer, full: bool = False) -> str:
    lines = [*_sections(answer.sections, full), *map(gap_line, answer.gaps)]
    if answer.nearby:
        lines += ["", "The nearest measured versions, which may do otherwise:", "", *_sections(answer.nearby, full)]
    return "\n".join(lines).strip("\n") + "\n"


def _sections(sections: Iterable[Section], full: bool) -> Iterator[str]:
    for section in sections:
        yield f"{click.style(printable(section.title), bold=True)}  ({section.summary})"
        widths = _widths([group for row in section.rows for group in row.groups])
        for row in section.rows:
            if row.label:
                yield from ("", printable(row.label))
            yield from _row(row, widths, full)
        yield ""


def gap_line(gap: Gap) -> str:
    reason = "\n    ".join(map(visible, gap.reason.split("\n")))
    near = f"; nearest: {gap.nearest}" if gap.neighbours else ""
    hint = '. "crossver targets list" shows what "crossver run" can measure' if gap.reason == NOT_MEASURED else ""
    return f"{click.style(printable(gap.selector), fg='yellow')}: {reason}{near}{hint}"


def _widths(groups: Sequence[Group]) -> tuple[int, int]:
    versions = (len("; ".join(group.ranges)) for group in groups)
    return (
        max((width for width in versions if width <= _WIDEST_COLUMN), default=0),
        max((len(group.summary.headline) for group in groups), default=0),
    )


def _row(row: Row, widths: tuple[int, int], full: bool) -> Iterator[str]:
    for group in row.groups:
        behaviour, finding = group.behaviour, group.summary
        colour = "red" if behaviour.drained else None if behaviour.status is Status.COMPLETED else "yellow"
        headline = click.style(
            finding.headline.ljust(widths[1] if finding.detail else 0), fg=colour, bold=behaviour.drained or None
        )
        versions = click.style("; ".join(group.ranges).ljust(widths[0]), fg="cyan")
        detail = printable(finding.detail if full else shortened(finding.detail, _WIDTH))
        yield f"  {versions}   {headline}   {detail}".rstrip()
        twins = [other for other in row.groups if other is not group and other.summary == finding]
        # A failure's telling line is in its finding; the rest is needed only to tell it from another.
        if full or twins or behaviour.status in (Status.COMPLETED, Status.TIMED_OUT):
            yield from _output("out", behaviour.stdout, [twin.behaviour.stdout for twin in twins], full)
            yield from _output("err", behaviour.stderr, [twin.behaviour.stderr for twin in twins], full)
        if any(
            twin.behaviour.stdout == behaviour.stdout and twin.behaviour.stderr == behaviour.stderr for twin in twins
        ):
            yield f"      {printable(describe_cluster(behaviour.nodes, behaviour.jobs))}"
    for remark, targets in (*row.unanswered.items(), *row.remarks.items()):
        colour = "red" if remark.startswith("FAIL") else "yellow"
        versions = click.style(listed(targets, row.known).ljust(widths[0]), fg="cyan")
        yield f"  {versions}   {click.style(printable(remark), fg=colour)}"


def _output(stream: str, text: str, rivals: Sequence[str], full: bool) -> Iterator[str]:
    """Its first lines, and any later line that first sets it apart from a behaviour with the same finding."""
    if not text:
        return
    gutter = "    " + click.style(f"{stream} │", dim=True)
    lines = text.removesuffix("\n").split("\n")
    if full or len(lines) <= _LINES + 1:
        wanted = set(range(len(lines)))
    else:
        wanted = {*range(_LINES), *(_first_difference(lines, rival) for rival in rivals)} & set(range(len(lines)))
    last = -1
    for number in [*sorted(wanted), len(lines)]:
        if number > last + 1:
            yield f"{gutter} " + click.style(f"… {counted(number - last - 1, 'more line')}", dim=True)
        if number < len(lines):
            yield f"{gutter} {visible(lines[number], None if full else _WIDTH)}".rstrip(" ")
        last = number
    if not text.endswith("\n") and any(rivals):
        yield f"{gutter} {click.style('(no newline at the end)', dim=True)}"


def _first_difference(lines: Sequence[str], rival: str) -> int:
    pairs = zip_longest(lines, rival.removesuffix("\n").split("\n"))
    return next((number for number, (ours, theirs) in enumerate(pairs) if ours != theirs), 0)
