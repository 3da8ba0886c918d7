"""Answers as Markdown, for a bug report."""

import re
from collections.abc import Iterator, Sequence

from crossver.app.queries.views import Answer, Row, Section
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.targets.spans import listed
from crossver.domain.text.quoting import printable, visible

_LINES = 40
_WIDTH = 500


def answer_markdown(answer: Answer) -> str:
    return "\n\n".join(answer_paragraphs(answer)) + "\n"


def answer_paragraphs(answer: Answer) -> Iterator[str]:
    yield from _sections(answer.sections)
    yield from map(gap_line, answer.gaps)
    if answer.nearby:
        yield "The nearest measured versions, which may do otherwise:"
        yield from _sections(answer.nearby)


def gap_line(gap: Gap) -> str:
    near = f" Nearest: {text(gap.nearest)}." if gap.neighbours else ""
    return f"{code(gap.selector)}: {text(gap.reason)}.{near}"


def _sections(sections: Sequence[Section]) -> Iterator[str]:
    for section in sections:
        yield from (f"## {text(section.title)}", f"{code(section.reproducer.id)}: {text(section.summary)}.")
        if len(sections) == 1:
            yield fenced(as_text(section.reproducer.script.body))
        for row in section.rows:
            yield from _row(row)


def _row(row: Row) -> Iterator[str]:
    if row.label:
        yield f"### {text(row.label)}"
    for group in row.groups:
        detail = f", {code(group.summary.detail)}" if group.summary.detail else ""
        yield f"**{text('; '.join(group.ranges))}**: {group.summary.headline}{detail}"
        for name, output in (("stdout", group.behaviour.stdout), ("stderr", group.behaviour.stderr)):
            if output:
                yield f"{name}:\n\n{fenced(output)}"
    for remark, targets in (*row.unanswered.items(), *row.remarks.items()):
        yield f"**{text(listed(targets, row.known))}**: {text(remark)}"


def text(words: str) -> str:
    """One line that no renderer reads as markup, a link or a mention."""
    escaped = re.sub(
        r"[\\`*_\[\]<>|~&#$!]|:(?=/)|(?<=www)\.|^[-+=]|(?<=[0-9])[.)](?= |$)", r"\\\g<0>", printable(words)
    )
    # A backslash does not stop a forge from notifying @someone; an empty comment does.
    return escaped.replace("@", "@<!-- -->")


def code(words: str) -> str:
    words = printable(words)
    ticks = _longer_run(words, 1)
    return f"{ticks} {words} {ticks}" if "`" in words else f"`{words}`"


def fenced(output: str) -> str:
    return fence(excerpt(output))


def excerpt(output: str) -> list[str]:
    lines = output.removesuffix("\n").split("\n")
    shown = [visible(line, _WIDTH) for line in lines[:_LINES]]
    if len(lines) > _LINES:
        shown.append(f"… {len(lines) - _LINES:,} more lines")
    return shown


def fence(lines: Sequence[str]) -> str:
    body = "\n".join(lines)
    ticks = _longer_run(body, 3)
    return f"{ticks}text\n{body}\n{ticks}"


def _longer_run(words: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", words))])
