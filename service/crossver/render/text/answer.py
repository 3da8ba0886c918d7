"""Lays out the main answer, which says what each version did, and the gaps and remarks that every answer has."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from crossver.app.queries.views import Answer, Group, Row, Section
from crossver.domain.outcomes.cells import NOT_MEASURED, Gap
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.summary import failure_of
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.sites import site_of
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import listed
from crossver.domain.text.excerpts import first_difference
from crossver.render.text.blocks import (
    BlankLine,
    Block,
    Heading,
    Item,
    ItemOutput,
    Line,
    MarkdownOnly,
    Output,
    Snippet,
    Styled,
    Title,
)
from crossver.render.text.checks import check_blocks


def layout(answer: Answer) -> Iterator[Block]:
    yield from _sections(answer.sections)
    if answer.gaps:
        yield BlankLine()
        yield from gap_lines(answer.gaps)
    if answer.nearby:
        yield BlankLine()
        yield Line(["The nearest measured versions, which may do otherwise:"])
        yield from _sections(answer.nearby)


def gap_lines(gaps: Iterable[Gap]) -> Iterator[Block]:
    steps = set[str]()
    for gap in gaps:
        nearest = f"; nearest: {gap.nearest}" if gap.neighbours else ""
        unexplained = gap.reason == NOT_MEASURED and not gap.advice
        hint = '. "crossver targets list" shows what "crossver run" can measure' if unexplained else ""
        first, rest = split_message(f"{gap.reason}{nearest}{hint}")
        yield Line([Styled(gap.selector, "yellow", code=True), f": {first}"])
        yield from rest
        if gap.advice and gap.next_step not in steps:
            steps.add(gap.next_step)
            yield Line([f"{gap.advice} ", Styled(gap.command, code=True)] if gap.command else [gap.advice], 1)


def fitting_lines(reproducer: Reproducer, *, with_header: bool = False) -> Iterator[Block]:
    if fitting := reproducer.fitting:
        yield Line([Styled(fitting.summary, "yellow" if fitting.unmet else None)], 1)
        if with_header and fitting.fitted:
            yield Snippet(fitting.header.splitlines(), minor=True)
    if site := site_of(reproducer.script):
        yield Line([site.summary], 1)
        if with_header:
            yield Snippet(site.listed_replacements, minor=True)


def split_message(message: str, indent: int = 2) -> tuple[str, list[Line]]:
    """Returns a message's first line, and a block for each of the others, such as the end of a failed build's log."""
    first, *rest = message.expandtabs().split("\n")
    return first, [Line([line], indent) for line in rest]


def remark_lines(found: Mapping[str, Iterable[Target]], known: Collection[Target], indent: int) -> Iterator[Block]:
    """Lays out remarks with their targets, where there are no items to align them with."""
    for remark, targets in found.items():
        first, rest = split_message(remark, indent + 1)
        yield Line([Styled(listed(targets, known), "cyan"), ": ", Styled(first, "yellow")], indent)
        yield from rest


def remarks(row: Row) -> Iterator[Block]:
    """Says why some versions have no answer, and what a reader should know about the others."""
    for remark, targets in (*row.unanswered.items(), *row.remarks.items()):
        first, rest = split_message(remark)
        yield Item(listed(targets, row.known), Styled(first, "red" if remark.startswith("FAIL") else "yellow"))
        yield from rest


def summary_item(group: Group) -> Item:
    behaviour = group.behaviour
    ended = behaviour.status is Status.COMPLETED and not behaviour.suite_errors
    colour = "red" if behaviour.drained or behaviour.failing_checks else None if ended else "yellow"
    headline = Styled(group.summary.headline + group.qualifier, colour, bold=bool(behaviour.drained))
    return Item("; ".join(group.ranges), headline, group.detail)


def _sections(sections: Sequence[Section]) -> Iterator[Block]:
    for section in sections:
        yield Title(section.title, section.reproducer.id, section.summary)
        if len(sections) == 1:
            yield MarkdownOnly(Output("script", as_text(section.reproducer.script.body)))
        yield from fitting_lines(section.reproducer, with_header=True)
        for row in section.rows:
            if row.label:
                yield Heading(row.label, 2)
            for group in row.groups:
                yield summary_item(group)
                yield from _streams(group, [other for other in row.groups if other is not group])
                yield from (ItemOutput(name, text) for name, text in group.results[0].last_words.items())
            yield from remarks(row)
            yield from check_blocks(row.checks)


def _streams(group: Group, others: Sequence[Group]) -> Iterator[Block]:
    """Lays out the output so that the first line that differs is shown, where the scripts ended alike."""
    behaviour = group.behaviour
    lookalikes = [other.behaviour for other in others if _ending(other.behaviour) == _ending(behaviour)]
    # The summary of a failed setup or cluster already quotes the line that matters.
    failure = failure_of(behaviour)
    minor = failure is not None and failure not in map(failure_of, lookalikes)
    for name, text in behaviour.streams.items():
        if text:
            theirs = [other.streams[name] for other in lookalikes]
            note = "no newline at the end" if any(theirs) and not text.endswith("\n") else ""
            yield ItemOutput(name, text, {first_difference(text, other) for other in theirs}, note, minor)


def _ending(behaviour: Behaviour) -> object:
    return behaviour.status, behaviour.exit_code, behaviour.drained
