"""Decides which of a cell's checks count against it, for `--fail-on check`, JUnit and the badge."""

from crossver.app.queries.results import Result
from crossver.domain.checks.expecting import expected_results, unmet_checks
from crossver.domain.checks.model import FAILING, FLAKY
from crossver.domain.outcomes.expectations import applying
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import Expectation


def failing_checks(result: Result) -> dict[str, str]:
    """Maps each check that failed in any repeat of the run to its result, unless the header expects that."""
    failing = {}
    for seen in result.repeats:
        expected = [expected_results(entry, seen) for entry in _entries(result)]
        for check in seen.checks or ():
            if check.result in FAILING and not any(each.get(check.name) in (check.result, FLAKY) for each in expected):
                failing[check.name] = str(check.result)
    return failing


def unexpected_checks(result: Result) -> dict[str, str]:
    seen = result.behaviour
    return {name: why for entry in _entries(result) if seen for name, why in unmet_checks(entry, seen)}


def bad_endings(result: Result) -> list[str]:
    """Says how the suite did not end properly in any repeat of the run, unless the header expects that."""
    found, entries = list[str](), _entries(result)
    for seen in result.repeats if result.reproducer.script.checks else ():
        if seen.status is not Status.COMPLETED:
            found += [seen.status.replace("-", " ")] * all(entry.status != seen.status for entry in entries)
        elif not any(entry.suite_error for entry in entries):
            found += seen.suite_errors
    return list(dict.fromkeys(found))


def _entries(result: Result) -> list[Expectation]:
    return applying(result.reproducer, result.record.event.cell.params, result.target)
