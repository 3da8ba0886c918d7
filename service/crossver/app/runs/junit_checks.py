"""Each check of each cell as a test case. A failing check is reported as one, whatever the run's exit code is."""

from collections.abc import Iterator
from dataclasses import dataclass

from crossver.app.queries.check_tables import CheckTable
from crossver.app.queries.results import Result
from crossver.app.queries.views import Answer
from crossver.app.runs.check_verdicts import bad_endings, failing_checks, unexpected_checks
from crossver.app.runs.junit_cases import name_of
from crossver.domain.checks.model import FAILING, MISSING, CheckResult, results_of
from crossver.domain.text.plurals import counted

MAX_CASES = 100_000
"""With more checks than this in all, those that pass everywhere share one case in each cell."""


@dataclass(frozen=True, slots=True)
class CheckCase:
    name: str
    result: CheckResult
    reason: str = ""
    message: str = ""


def check_cases_of(answer: Answer) -> Iterator[tuple[str, list[CheckCase]]]:
    """Yields a name and the cases for each cell whose suite ran, with the failing checks first."""
    tables = [row.checks for row in answer.rows if row.checks]
    folded = sum(len(table.results) * (len(table.lines) + len(table.passing)) for table in tables) > MAX_CASES
    for table in tables:
        for result in table.results:
            if result.behaviour and result.behaviour.checks is not None:
                cases = sorted(_cases(table, result, folded), key=lambda case: case.result not in FAILING)
                yield f"{result.reproducer.id} {name_of(result)}", cases


def _cases(table: CheckTable, result: Result, folded: bool) -> Iterator[CheckCase]:
    assert result.behaviour
    results, failing, unexpected = (
        results_of(result.behaviour.checks),
        failing_checks(result),
        unexpected_checks(result),
    )
    died = bool(bad_endings(result))
    for name in dict.fromkeys([*(line.name for line in table.lines), *unexpected, *([] if folded else table.passing)]):
        message, now = result.check_messages.get(name, ""), results.get(name, MISSING)
        if name in unexpected:
            yield CheckCase(name, CheckResult.FAIL, unexpected[name], message)
        elif name in failing:
            flaky = "flaky: " * (now != failing[name])
            yield CheckCase(name, CheckResult(failing[name]), flaky + (message or failing[name]), message)
        elif now == MISSING and died:
            yield CheckCase(name, CheckResult.ERROR, "missing: the suite did not end properly")
        elif now == MISSING:
            yield CheckCase(name, CheckResult.SKIP, "missing: only other targets or repeats report this check")
        elif now in FAILING:
            yield CheckCase(name, CheckResult.SKIP, f"{now}, as the header expects", message)
        else:
            yield CheckCase(name, CheckResult(now), message)
    if folded and (count := len(set(table.passing) - unexpected.keys())):
        yield CheckCase("the checks that pass on every target", CheckResult.PASS, message=counted(count, "check"))
