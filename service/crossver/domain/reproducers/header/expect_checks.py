"""Reads what an `[[expect]]` entry says of a suite's checks."""

from dataclasses import replace

from crossver.domain.checks.model import FLAKY, MISSING, CheckResult
from crossver.domain.checks.reports import MAX_CHECKS
from crossver.domain.reproducers.model import Expectation, Script
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value

_RESULTS = [result.value for result in CheckResult]
_OWN_KEYS = ("checks", "other_checks", "checks_at_least", "suite_error")
_NOT_COMPARED = (
    *("exit_code", "nodes", "jobs", "job_fails"),
    *(stream + suffix for stream in ("stdout", "stderr") for suffix in ("", "_has", "_matches")),
)


def with_expected_checks(expectation: Expectation, entry: Value, script: Script) -> Expectation:
    runs = bool(script.checks) and expectation.status.script_ran
    for value in filter(None, map(entry.__getitem__, _NOT_COMPARED if runs else _OWN_KEYS)):
        if runs:
            value.refuse(f'with "checks", "{value.key}" is not compared; expect checks, as in other_checks = "pass"')
        if script.checks:
            value.refuse(f'no check runs if the status is {expectation.status}; remove "{value.key}"')
        value.refuse(f'"{value.key}" needs a script that reports checks; put checks = "tap" at the header\'s top')
    entry["checks"].allow([*_RESULTS, MISSING, FLAKY])
    taken = set()
    for item in (item for names in entry["checks"].members() for item in names.items()):
        if item.string() in taken:
            item.refuse(f"the check {quoted(item.string())} is named twice in this entry; remove one")
        taken.add(item.string())
    return replace(
        expectation,
        checks={names.key: names.strings() for names in entry["checks"].members()},
        other_checks=entry["other_checks"].one_of(_RESULTS, "result") if entry["other_checks"] else "",
        checks_at_least=entry["checks_at_least"].integer(0, MAX_CHECKS),
        suite_error=entry["suite_error"].boolean() if entry["suite_error"] else False,
    )
