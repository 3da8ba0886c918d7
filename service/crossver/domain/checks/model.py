"""One check of a suite, and how many checks are put into words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import quoted

MISSING = "missing"
"""This stands in for the result of a check that other versions report, and this one does not."""
FLAKY = "flaky"
"""An expectation says this of a check that may have any result."""


class CheckResult(StrEnum):
    FAIL = "fail"
    ERROR = "error"
    SKIP = "skip"
    PASS = "pass"


FAILING = (CheckResult.FAIL, CheckResult.ERROR)


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    """No other check of the behaviour has this name. It is one line, but may hold any character."""
    result: CheckResult


def results_of(checks: Iterable[Check] | None) -> dict[str, str]:
    return {check.name: check.result for check in checks or ()}


def tally(checks: Sequence[Check]) -> str:
    """Counts checks by result, as in "2 checks fail, 1 skipped, 37 pass"."""
    counts, phrases = Counter(check.result for check in checks), list[str]()
    for result in filter(counts.get, CheckResult):
        count = counts[result]
        verb = {CheckResult.SKIP: "skipped", CheckResult.ERROR: "in error"}.get(result)
        if verb is None:
            verb = result if count > 1 else {CheckResult.FAIL: "fails", CheckResult.PASS: "passes"}[result]
        phrases.append(f"{count:,} {verb}" if phrases else f"{counted(count, 'check')} {verb}")
    return ", ".join(phrases) or "no checks"


def some_of(names: Sequence[str], most: int = 3) -> str:
    """Names the first few checks, as in 'the checks "a", "b", "c" and 4 more'."""
    more = f" and {len(names) - most:,} more" if names[most:] else ""
    return f"the check{'s' if names[1:] else ''} {', '.join(map(quoted, names[:most]))}{more}"


def describe_checks(checks: Sequence[Check] | None, suite_errors: Sequence[str]) -> str:
    return "not run" if checks is None else "; ".join([*suite_errors, tally(checks)])
