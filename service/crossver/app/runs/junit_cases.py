"""A run as a test report has it: each cell passed, failed or is not measured, in agreement with the exit code."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from shlex import quote

from crossver.app.queries.views import Result
from crossver.app.runs.reports import Report

GAPS = "not measured"
"""The suite of what has no cell. No reproducer has this id, for it lacks a slash."""


class CaseState(StrEnum):
    FAILED = "failed"
    NOT_MEASURED = "not measured"
    PASSED = "passed"


@dataclass(frozen=True, slots=True)
class Case:
    suite: str
    name: str
    state: CaseState
    reasons: Sequence[str]
    result: Result | None = None


def cases_of(report: Report) -> Iterator[Case]:
    ruling = report.ruling
    for result in report.answer.results:
        cell = result.record.event.cell
        failures = [*result.failures, *ruling.failed_cells.get(cell.key, ())]
        unknowns = list(filter(None, [result.why_unanswered, ruling.unknown_cells.get(cell.key)]))
        state = CaseState.FAILED if failures else CaseState.NOT_MEASURED if unknowns else CaseState.PASSED
        # Not the row's label: a CI server follows a case by its name, which rewording should not change.
        name = " ".join([result.name, *(f"{key}={quote(value)}" for key, value in sorted(cell.params.items()))])
        yield Case(cell.reproducer, name, state, [*failures, *unknowns], result)
    gaps = defaultdict(list)
    for gap in report.answer.gaps:
        gaps[gap.selector].append(gap.reason + (f"; nearest: {gap.nearest}" if gap.neighbours else ""))
    if report.status.running:
        gaps["the rest of the run"].append("the run has not ended")
    yield from (Case(GAPS, name, CaseState.NOT_MEASURED, reasons) for name, reasons in gaps.items())
