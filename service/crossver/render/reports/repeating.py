"""Lays out an answer for a bug report, whose reader needs the commands that repeat it."""

from collections.abc import Iterator

from crossver.app.queries.repeating import MAX_REPEATED_SCRIPTS, commands_for
from crossver.app.queries.views import Answer, Section
from crossver.render.text.blocks import Block, Heading, Line, Snippet, Styled


def layout(answer: Answer) -> Iterator[Block]:
    if not (sections := answer.sections):
        return
    yield Heading("Repeat it")
    if len(sections) > MAX_REPEATED_SCRIPTS:
        yield Line([Styled("crossver show NAME --format markdown", code=True), " gives the files of each reproducer."])
        return
    for section in sections:
        yield Snippet(commands_of(section).removesuffix("\n").split("\n"))


def commands_of(section: Section) -> str:
    names = {result.target: result.name for row in section.rows for result in row.results.values()}
    rows = [row.params for row in section.rows]
    return commands_for(section.reproducer, [names[target] for target in sorted(names)], rows)
