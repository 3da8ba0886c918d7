"""The report of `crossver doctor`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypedDict

from crossver.domain.doctor import RUNTIME, Check, CheckState
from crossver.domain.text.plurals import counted
from crossver.render.json import shapes
from crossver.render.json.documents import SCHEMA
from crossver.render.text.blocks import Block, Heading, Line, Span, Styled, Table

_COLOURS = {
    CheckState.OK: "green",
    CheckState.WARNING: "yellow",
    CheckState.FAILED: "red",
    CheckState.UNMEASURED: "yellow",
}
_HEADINGS = {CheckState.FAILED: "To mend", CheckState.WARNING: "Worth knowing", CheckState.UNMEASURED: "Unmeasured"}


class Entry(TypedDict):
    name: str
    state: CheckState
    detail: str
    remedy: str | None


class ChecksDocument(shapes.Document):
    runtime: str | None
    checks: list[Entry]


def document(checks: Sequence[Check]) -> ChecksDocument:
    used = (
        name for check in checks if check.name == RUNTIME and check.state is CheckState.OK for name in check.runtimes
    )
    entries = [Entry(name=c.name, state=c.state, detail=c.detail, remedy=c.remedy or None) for c in checks]
    return {"schema": SCHEMA, "runtime": next(used, None), "checks": entries}


def layout(checks: Sequence[Check]) -> Iterator[Block]:
    yield Table(("check", "state", "found"), [row for check in checks for row in _rows(check)])
    for state, heading in _HEADINGS.items():
        if advised := [check for check in checks if check.state is state and check.remedy]:
            yield Heading(heading)
            yield from (Line([Styled(check.name, _COLOURS[state]), f": {check.remedy}"], 1) for check in advised)
    counts = Counter(check.state for check in checks)
    failed = f"{counted(counts[CheckState.FAILED], 'check')} failed" if counts[CheckState.FAILED] else "Nothing failed"
    yield Heading(f"{failed}; {counts[CheckState.UNMEASURED]} unmeasured.", 3)


def _rows(check: Check) -> Iterator[Sequence[Span]]:
    first, *rest = check.detail.split("\n")
    yield [check.name, Styled(check.state, _COLOURS.get(check.state), bold=check.state is CheckState.FAILED), first]
    yield from (["", "", line] for line in rest)
