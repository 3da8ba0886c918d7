"""A run as test cases. A failed one makes the exit code 1, one not measured 3, and the others neither."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from shlex import quote

from crossver.app.queries.results import Result
from crossver.app.runs.check_verdicts import bad_endings, failing_checks
from crossver.app.runs.reports import Report
from crossver.domain.checks.model import some_of
from crossver.domain.outcomes.observations import Limit, Status

GAPS = "not measured"
"""This suite holds the gaps. It cannot clash with a reproducer's id, which always has a slash."""


class CaseState(StrEnum):
    FAILED = "failed"
    NOT_MEASURED = "not measured"
    UNFINISHED = "unfinished"
    FAILING_CHECKS = "with failing checks"
    """JUnit does not count this against the cell, because each check has a case of its own."""
    PASSED = "passed"


@dataclass(frozen=True, slots=True)
class Case:
    suite: str
    name: str
    state: CaseState
    reasons: Sequence[str]
    result: Result | None = None


def cases_of(report: Report) -> Iterator[Case]:
    fail_on = report.fail_on
    for result in report.answer.results:
        cell = result.record.event.cell
        failures = [*result.failures, *fail_on.failed_cells.get(cell.key, ())]
        unknown = result.why_unanswered or fail_on.unknown_cells.get(cell.key)
        checks = [] if failures or unknown else sorted(failing_checks(result))
        reasons = {
            CaseState.FAILED: failures,
            CaseState.NOT_MEASURED: [unknown] if unknown else [],
            CaseState.UNFINISHED: [] if unknown else _unfinished(result) or ([] if failures else bad_endings(result)),
            CaseState.FAILING_CHECKS: [f"{some_of(checks)} failed"] if checks else [],
        }
        state = next((state for state in reasons if reasons[state]), CaseState.PASSED)
        yield Case(cell.reproducer, name_of(result), state, [*chain(*reasons.values())], result)
    gaps = defaultdict(list)
    for gap in report.answer.gaps:
        gaps[gap.selector].append(gap.reason + (f"; nearest: {gap.nearest}" if gap.neighbours else ""))
    if report.overview.running:
        gaps["the rest of the run"].append("the run has not ended")
    yield from (Case(GAPS, name, CaseState.NOT_MEASURED, reasons) for name, reasons in gaps.items())


def name_of(result: Result) -> str:
    """A CI server tracks a case by its name, so the name leaves out the row's label, which may be reworded."""
    params = result.record.event.cell.params
    return " ".join([result.name, *(f"{key}={quote(value)}" for key, value in sorted(params.items()))])


def _unfinished(result: Result) -> list[str]:
    """Says why the script did not run to its end, unless an expectation has judged that."""
    event = result.record.event
    if result.judgement:
        return []
    if event.status is not Status.COMPLETED:
        return [f"{event.status.replace('-', ' ')}, and no expectation says that it should"]
    return ["killed at the cap on memory"] if Limit.MEMORY in event.limits_hit else []
