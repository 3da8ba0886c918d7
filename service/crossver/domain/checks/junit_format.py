"""Reads JUnit XML, as pytest, ctest and bats write it. No tree is built, so what precedes a cut is still read."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping
from dataclasses import dataclass, field

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from crossver.domain.checks.model import FAILING, CheckResult
from crossver.domain.checks.reports import MAX_CHECKS, Report, Reported, TooManyChecksError, both_ends

UTF16 = (BOM_UTF16_BE, BOM_UTF16_LE)
_MAX_ELEMENTS, _MAX_ATTRIBUTES = 10 * MAX_CHECKS, 20 * MAX_CHECKS
_RESULTS = {"error": CheckResult.ERROR, "failure": CheckResult.FAIL, "skipped": CheckResult.SKIP}
"""The first of these that a test case holds decides its result."""
_OUTPUTS = ("system-out", "system-err")
_STATUSES = {
    **dict.fromkeys(("fail", "failed"), CheckResult.FAIL),
    **dict.fromkeys(("notrun", "disabled", "skipped"), CheckResult.SKIP),
    "error": CheckResult.ERROR,
}
_CONTROLS = bytes.maketrans(bytes(controls := {*range(32)} - {9, 10, 13}), b"?" * len(controls))


def read_junit(content: bytes, report: Report) -> None:
    # The parser holds all of an element's attributes before it tells of any.
    if content.count(b'="') + content.count(b"='") > _MAX_ATTRIBUTES:
        raise TooManyChecksError
    if not content.startswith(UTF16):
        # XML cannot hold a test's coloured output, but bats writes it all the same.
        content = content.translate(_CONTROLS).replace(b"&#27;", b"?")
    reader = _Reader(report)
    parser = DefusedXMLParser(target=reader, forbid_dtd=True)
    try:
        parser.feed(content)
        parser.close()
    except DefusedXmlException:
        report.errors["the XML has a DOCTYPE, which is not read"] = ""
    except (ParseError, ValueError, LookupError) as error:
        report.errors["the XML is broken or cut off"] = both_ends(str(error))
    else:
        if reader.declares_failures and not any(check.result in FAILING for check in report.checks):
            report.errors["the XML tells of a failure that is in no test case"] = ""


@dataclass(slots=True)
class _Case:
    attributes: Mapping[str, str]
    parts: dict[str, list[str]] = field(default_factory=dict)
    """This maps the tag of each child that says something to its message, which is followed by its text."""

    @property
    def name(self) -> str:
        group, name = self.attributes.get("classname", ""), self.attributes.get("name", "")
        return f"{group}::{name}" if name and group not in ("", name) else name or group

    @property
    def result(self) -> CheckResult:
        status = self.attributes.get("status", "")
        result = next((_RESULTS[tag] for tag in _RESULTS if tag in self.parts), _STATUSES.get(status))
        # ctest also calls a test skipped if its program is missing or its fixture failed, and then fails the run.
        if status == "notrun" and re.match("Unable to find|Required Files|Fixture dep", self.said_in("skipped")):
            return CheckResult.ERROR
        return result or CheckResult.PASS

    def said_in(self, tag: str) -> str:
        message, *pieces = self.parts.get(tag, [""])
        text = "".join(pieces)
        return both_ends(text if text.lstrip().startswith(message) else f"{message}\n{text}")


class _Reader:
    """This is the parser's target."""

    def __init__(self, report: Report) -> None:
        self._report, self._elements = report, 0
        self._case: _Case | None = None
        self._text: list[str] | None = None
        self._failed: dict[str, Reported] = {}
        self.declares_failures = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        tag = tag.rpartition("}")[2]
        self._elements += 1
        if self._elements > _MAX_ELEMENTS:
            raise TooManyChecksError
        if tag == "testcase":
            self._end_case()
            self._case = _Case(attributes)
        elif self._case and (tag in _RESULTS or tag in _OUTPUTS):
            self._text = self._case.parts.setdefault(tag, [attributes.get("message", "")])
        elif tag in ("error", "failure") or any(attributes.get(key, "").strip("0") for key in ("errors", "failures")):
            self.declares_failures = True

    def data(self, text: str) -> None:
        if self._text is not None:
            self._text.append(text)

    def end(self, tag: str) -> None:
        self._text = None
        if tag.rpartition("}")[2] == "testcase":
            self._end_case()

    def close(self) -> None:
        pass

    def _end_case(self) -> None:
        case, self._case = self._case, None
        if not case:
            return
        name, result = case.name, case.result
        if result is CheckResult.PASS:
            if name:
                self._report.add(name, result)
            else:  # pytest writes this for the test in which it was interrupted.
                self._report.errors["the suite died midway: a test case has neither a name nor a result"] = ""
            return
        message = "\n".join(filter(None, map(case.said_in, (*_RESULTS, *_OUTPUTS))))
        if message.startswith("collection failure"):
            self._report.errors["pytest could not collect every test"] = ""
        # pytest writes a second test case for a test that failed and whose teardown failed too.
        if (first := self._failed.pop(name, None)) and message.startswith("failed on teardown"):
            first.result, first.message = result, both_ends(f"{first.message}\n{message}")
        else:
            self._failed[name] = self._report.add(name, result, message)
