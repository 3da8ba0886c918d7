"""Reads TAP, as bats, Test::More and `prove` print it among their other output.

tap.py parses each line. It knows nothing of subtests or of several streams in one text, and would take "okay" for a
result, so this module picks the lines and keeps track of where they belong.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tap.parser import Parser  # type: ignore[import-untyped]

from crossver.domain.checks.model import FAILING, CheckResult
from crossver.domain.checks.reports import (
    LONGEST_RAW_NAME,
    MAX_CHECKS,
    Report,
    Reported,
    TooManyChecksError,
    both_ends,
)
from crossver.domain.text.plurals import counted

_MAX_LINES = 6 * MAX_CHECKS
_PROVE_VERDICT = r"(?:skipped: |Dubious, test returned |Failed \d+/\d+ subtests|No subtests run|All \d+ subtests )"
_LINE = re.compile(
    r"^(?=.)(?P<indent>(?:    ){0,16})(?:"
    r"(?P<result>(?:not )?ok(?:[ \t].*)?)"
    r"|(?P<plan>1\.\.\d{1,18})[ \t]*(?:#[ \t]*(?P<why>.*))?"
    r"|# Subtest: (?P<subtest>.*)"
    r"|(?P<yaml>  ---)[ \t]*"
    r"|(?:Bail out!|Bailout called\.)(?P<bail>.*)"
    rf"|(?P<verdict>{_PROVE_VERDICT}.*)"
    rf"|(?:\[[\d:]{{8}}\] )?(?P<file>(?=\S{{0,500}}[./]\w)\S{{1,500}}) \.{{2,500}} "
    rf"(?P<after>(?:ok\b|{_PROVE_VERDICT}).*)?"
    r")$",
    re.MULTILINE,
)
_PROVE_OK = re.compile(r"ok(?: +\d+(?:\.\d+)? m?s\b.*)?")
_NOT_A_DIRECTIVE = re.compile(r"\\#|(?<=\S)#|#(?![ \t]{0,9}(?:skip|todo\b))", re.IGNORECASE)
_HASH = "\udc23"
"""This hides a `#` of a name from tap.py. Decoded output never holds a lone surrogate."""
_REMARK = re.compile(r" # (?:timeout after \d+s|time=[\d.]+m?s)$")
_TIMING = re.compile(r" in \d+(?:ms|sec)$")


def read_tap(text: str, report: Report) -> None:
    reader = _Reader(report)
    try:
        for line, following in _lines(text.replace("\r\n", "\n")):
            reader.read(line, following)
        reader.end_file()
    finally:
        reader.end_stream(judged=False)


def _lines(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yields each line that means something, with the text between it and the next such line."""
    last, position = None, 0
    for _ in range(_MAX_LINES):
        found = _LINE.search(text, position)
        if found and found["yaml"]:
            # A block of YAML may quote any line. It ends at its mark, or where its indentation does.
            indent = f"{found['indent']}  "
            end = re.compile(rf"\n(?:(?={indent}\.\.\.$)|(?!{indent}|$))", re.MULTILINE).search(text, found.end())
            position = end.end() if end else len(text)
            continue
        if last:
            yield last, text[last.end() : found.start() if found else None]
        if not found:
            return
        last, position = found, found.end()
    raise TooManyChecksError


@dataclass(slots=True)
class _Stream:
    """The results under one plan."""

    planned: int | None = None
    plan_came_last: bool = False
    numbers: list[int] = field(default_factory=list)
    named: list[Reported] = field(default_factory=list)
    checks: list[tuple[int, Reported]] = field(default_factory=list)
    """These are the checks with their depths, each subtest before the check that it belongs to."""
    open_subtests: dict[int, str] = field(default_factory=dict)
    bailed_out: bool = False


class _Reader:
    def __init__(self, report: Report) -> None:
        self._report, self._parser, self._stream = report, Parser(), _Stream()
        self._file = ""
        """This is the file that `prove` is running, until it gives its verdict."""

    def read(self, line: re.Match[str], following: str) -> None:
        depth, stream = len(line["indent"]) // 4, self._stream
        if line["result"]:
            if self._file and not depth and stream.planned == len(stream.numbers) and _PROVE_OK.fullmatch(line[0]):
                self.end_file("ok")
            else:
                self._result(line["result"], depth, following)
        elif line["bail"] is not None:
            stream.bailed_out = True
            self._report.errors.setdefault("the suite bailed out", both_ends(line["bail"].strip()))
        elif line["subtest"] is not None:
            stream.open_subtests[depth] = line["subtest"]
        elif depth:
            return
        elif line["plan"]:
            if stream.planned is not None:
                self.end_stream()
            self._stream.planned = self._parser.parse_line(line["plan"]).expected_tests
            self._stream.plan_came_last = bool(self._stream.numbers)
        elif line["file"]:
            self.end_file()
            self._file = line["file"]
            if line["after"]:
                self.end_file(line["after"])
        elif self._file:
            self.end_file(line["verdict"])

    def _result(self, text: str, depth: int, following: str) -> None:
        parsed = self._parsed(text)
        if not depth and (self._stream.plan_came_last or (parsed.number == 1 and self._stream.numbers)):
            self.end_stream()
        stream, result = self._stream, _result_of(parsed)
        name = _REMARK.sub("", parsed.description.replace(_HASH, "#")).removeprefix("-").strip()
        message = ""
        if result is not CheckResult.PASS:
            said = re.sub(r"(?m)^[ \t]*# ?", "", both_ends(following))
            message = f"{parsed.directive.text.replace(_HASH, '#')}\n{said}"
        number = len(stream.numbers) + 1 if parsed.number is None else parsed.number
        check = self._report.add(name or f"check {number}", result, message)
        stream.checks.append((depth, check))
        stream.open_subtests.pop(depth, None)
        if name:
            stream.named.append(check)
        if not depth:
            stream.numbers.append(number)

    def _parsed(self, text: str) -> Any:
        if len(text) > 2 * LONGEST_RAW_NAME:
            text = text[:LONGEST_RAW_NAME] + text[-LONGEST_RAW_NAME:]  # A directive is at the end.
        # A number that is glued to a word, or is too long to count anything, is the start of the name.
        text = re.sub(r"^((?:not )?ok)[ \t]+(?=\d{19}|\d{1,18}[^\d\s])", r"\1 - ", text)
        return self._parser.parse_line(_NOT_A_DIRECTIVE.sub(_HASH, text))

    def end_file(self, verdict: str = "") -> None:
        """A file that `prove` ran is a check too, because it can fail after all its own checks have passed."""
        self.end_stream()
        if self._file and verdict:
            word = verdict.split()[0]
            result = {"ok": CheckResult.PASS, "skipped:": CheckResult.SKIP}.get(word, CheckResult.FAIL)
            self._report.add(self._file, result, "" if result is CheckResult.PASS else verdict)
        elif self._file:
            self._report.errors[f"{self._file}: prove gave no verdict"] = ""
        self._file = ""

    def end_stream(self, judged: bool = True) -> None:
        stream, self._stream = self._stream, _Stream()
        # bats --timing adds the time to every name. A name that merely ends like that stays whole.
        if sum(bool(_TIMING.search(check.name)) for check in stream.named) * 2 > len(stream.named):
            for check in stream.named:
                check.name = _TIMING.sub("", check.name)
        _qualify(stream, self._file)
        if judged and (error := _error_of(stream)):
            self._report.errors[f"{self._file}: {error}" if self._file else error] = ""


def _result_of(parsed: Any) -> CheckResult:
    """A failure that was marked as TODO is skipped, as one that pytest expects is."""
    if parsed.skip or (parsed.todo and not parsed.ok):
        return CheckResult.SKIP
    return CheckResult.PASS if parsed.ok else CheckResult.FAIL


def _qualify(stream: _Stream, file: str) -> None:
    """Puts the names of its file and its parents before each check's own."""
    parents = {depth: Reported(name, CheckResult.ERROR) for depth, name in stream.open_subtests.items()}
    for depth, check in reversed(stream.checks):
        if parent := parents.get(depth - 1):
            check.name = f"{parent.name} > {check.name}"[:LONGEST_RAW_NAME]
            if parent.result is CheckResult.SKIP and check.result in FAILING:
                check.result = CheckResult.SKIP
        parents[depth] = check
    for _, check in stream.checks if file else ():
        check.name = f"{file}: {check.name}"


def _error_of(stream: _Stream) -> str:
    ran = len(stream.numbers)
    if stream.bailed_out:
        return ""
    if stream.planned is None:
        return 'the TAP has no plan such as "1..5", so the suite may have died midway' if stream.checks else ""
    if ran != stream.planned:
        ending = "died midway: it " if ran < stream.planned else ""
        return f"the suite {ending}planned {counted(stream.planned, 'check')}, but reported {ran:,}"
    return "" if sorted(stream.numbers) == list(range(1, ran + 1)) else "the TAP repeats or skips a check's number"
