"""Renders a run as JUnit XML."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from crossver.app.queries.results import qualifier_of
from crossver.app.runs.junit_cases import Case, CaseState, cases_of
from crossver.app.runs.junit_checks import CheckCase, check_cases_of
from crossver.app.runs.reports import Report
from crossver.domain.checks.model import CheckResult
from crossver.domain.text.excerpts import excerpt
from crossver.domain.text.quoting import one_line, printable, shortened, visible_lines
from crossver.render.text.markdown import OUTPUT_LINES, OUTPUT_WIDTH

_TAGS = {CaseState.FAILED: "failure", CaseState.NOT_MEASURED: "error", CaseState.UNFINISHED: "error"}
_CHECK_TAGS = {CheckResult.FAIL: "failure", CheckResult.ERROR: "error", CheckResult.SKIP: "skipped"}
_MESSAGE_WIDTH, _SHORT_MESSAGE = 300, 60
_MAX_DETAIL_CHARACTERS = 2_000_000
"""This limits the whole report. An escaped character may take 10 bytes, and GitLab reads no file over 30 MB."""


def report_junit(report: Report) -> str:
    cases, room = list(cases_of(report)), _MAX_DETAIL_CHARACTERS
    root = Element("testsuites", name="crossver", attrib=_totals(cases))
    began = f"{report.overview.progress.run.requested_at:%Y-%m-%dT%H:%M:%S}"
    for name, same in groupby(cases, key=lambda case: case.suite):
        of_suite = list(same)
        suite = SubElement(root, "testsuite", {"name": printable(name), **_totals(of_suite), "timestamp": began})
        for case in of_suite:
            names = {"classname": printable(name), "name": printable(case.name)}
            element = SubElement(suite, "testcase", names, time=f"{_seconds(case):.3f}")
            message = printable(shortened(one_line("; ".join(case.reasons)), _MESSAGE_WIDTH))
            details = _escaped("\n".join(_details(case))) if room > 0 else ""
            room -= len(details)
            if tag := _TAGS.get(case.state):
                # GitLab shows the element's text and not its message, so the text is never left empty.
                SubElement(element, tag, message=message).text = details if room > 0 else _escaped(message)
            elif room > 0:
                SubElement(element, "system-out").text = details
    for name, checks in check_cases_of(report.answer):
        room = _add_checks(root, printable(name), checks, began, room)
    indent(root)
    # The XML is pure ASCII, so that its declaration is true whatever the encoding of stdout is.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _add_checks(root: Element, name: str, checks: Sequence[CheckCase], began: str, room: int) -> int:
    """Adds a suite with one cell's checks, and returns the room that is left for details."""
    results = Counter(check.result for check in checks)
    totals = {"tests": len(checks), "failures": results[CheckResult.FAIL], "errors": results[CheckResult.ERROR]}
    suite = SubElement(root, "testsuite", name=name, skipped=str(results[CheckResult.SKIP]), timestamp=began)
    for key, count in totals.items():
        suite.set(key, str(count))
        root.set(key, str(int(root.attrib[key]) + count))
    for check in checks:
        element = SubElement(suite, "testcase", classname=name, name=printable(check.name))
        if tag := _CHECK_TAGS.get(check.result):
            message = printable(shortened(one_line(check.reason), _MESSAGE_WIDTH if room > 0 else _SHORT_MESSAGE))
            details = _escaped(check.message if room > 0 and check.message else message)
            SubElement(element, tag, message=message).text = details
            room -= len(details)
        elif check.message:
            SubElement(element, "system-out").text = _escaped(shortened(check.message, _MESSAGE_WIDTH))
    return room


def _totals(cases: Sequence[Case]) -> dict[str, str]:
    states = Counter(case.state for case in cases)
    return {
        "tests": str(len(cases)),
        "failures": str(states[CaseState.FAILED]),
        "errors": str(states[CaseState.NOT_MEASURED] + states[CaseState.UNFINISHED]),
        "time": f"{sum(map(_seconds, cases)):.3f}",
    }


def _seconds(case: Case) -> float:
    return (case.result.record.event.seconds or 0.0) if case.result else 0.0


def _details(case: Case) -> Iterator[str]:
    yield from case.reasons
    if not (case.result and case.result.digest):
        return
    yield from (f"{case.result.summary}{qualifier_of([case.result])}", *case.result.notices, *case.result.cautions)
    if case.state is not CaseState.PASSED and (seen := case.result.behaviour):
        suite = case.result.suite
        for stream, output in ({"stdout": suite.stdout, "stderr": suite.stderr} if suite else seen.streams).items():
            if output:
                yield from ("", f"{stream}:", *(line for _, line in excerpt(output, OUTPUT_LINES, OUTPUT_WIDTH)))


def _escaped(text: str) -> str:
    """XML cannot hold most control characters, and CI servers take [[ATTACHMENT|path]] as a file to attach."""
    return visible_lines(text).replace("[[ATTACHMENT|", "[[ATTACHMENT\\x7c")
