"""Reads an observation's reports into checks with stable names, and finds whether the suite ended properly."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from crossver.domain.checks.model import FAILING, Check
from crossver.domain.checks.reports import MAX_CHECKS, Report, TooManyChecksError
from crossver.domain.digests import digest_of
from crossver.domain.outcomes.masks import mask_lines
from crossver.domain.outcomes.observations import CHECK_REPORTS_CAP, STDOUT_REPORT, Limit, Observation, Status
from crossver.domain.reproducers.model import Mask

LONGEST_NAME = 300
_MAX_ERRORS = 20
_XML_FILE = re.compile(rb"\s*<|\xff\xfe|\xfe\xff")
_XML_ON_STDOUT = re.compile(rb"\s*<(?:\?xml|testsuite)")


@dataclass(frozen=True, slots=True)
class Suite:
    checks: tuple[Check, ...]
    """These are sorted by name."""
    errors: tuple[str, ...]
    """These say how the suite did not end properly."""
    messages: Mapping[str, str]
    """This maps the name of a check that did not pass, or one of `errors`, to what the report said of it."""


def suite_of(observation: Observation, masks: Sequence[Mask] = ()) -> Suite:
    reports = dict(_reports(observation.check_reports or {}))
    found = [(path, check) for path, report in reports.items() for check in report.checks]
    errors = {
        error if path == STDOUT_REPORT else f"{path}: {error}": details
        for path, report in reports.items()
        for error, details in report.errors.items()
    }
    if Limit.OUTPUT in observation.limits_hit:
        errors[f"the reports were cut off after {CHECK_REPORTS_CAP >> 20} MiB"] = ""
    if not reports:
        errors['the script wrote no report where "checks" says'] = ""
    elif not (found or errors):
        errors["the suite reported no checks"] = ""
    # Otherwise the exit code only repeats that something failed, and some suites count their failures in it.
    explained = errors or any(check.result in FAILING for _, check in found)
    if observation.status is Status.COMPLETED and observation.exit_code and not explained:
        errors[f"the script exited with {observation.exit_code}, although no check failed"] = ""

    def tidy(texts: Sequence[str]) -> list[str]:
        masked = mask_lines(list(map(_one_line, texts)), observation.volatile, masks)
        return list(map(_short, masked))

    paths = dict(zip(reports, tidy(list(reports)), strict=True))
    names = _unique(tidy([check.name for _, check in found]), [paths[path] for path, _ in found])
    named = dict(zip(names, (check for _, check in found), strict=True))
    errors = dict(zip(tidy(list(errors)), errors.values(), strict=True))
    listed = sorted(errors)
    return Suite(
        tuple(Check(name, named[name].result) for name in sorted(named)),
        (*listed[:_MAX_ERRORS], *[f"{len(listed) - _MAX_ERRORS:,} more errors"] * bool(listed[_MAX_ERRORS:])),
        {name: said for name, said in (*errors.items(), *((n, c.message) for n, c in named.items())) if said},
    )


def reported_names(observation: Observation) -> list[str]:
    """Returns the checks' names as they were before they were masked."""
    return [_one_line(check.name) for _, report in _reports(observation.check_reports or {}) for check in report.checks]


def _one_line(name: str) -> str:
    """A header and a command line must be able to name every check, and neither can hold a NUL."""
    return " ".join(name.split()).replace("\0", "\\x00") or "unnamed check"


def _reports(contents: Mapping[str, bytes]) -> Iterator[tuple[str, Report]]:
    # The parsers are slow to import, and most reproducers have no checks.
    from crossver.domain.checks.junit_format import read_junit
    from crossver.domain.checks.tap_format import read_tap

    room = MAX_CHECKS
    for path, content in sorted(contents.items()):
        report, content = Report(room), content.removeprefix(BOM_UTF8)
        try:
            if (_XML_ON_STDOUT if path == STDOUT_REPORT else _XML_FILE).match(content):
                read_junit(content.lstrip(), report)
                recognised = content.count(b"testsuite")
            else:
                read_tap(content.decode(errors="replace"), report)
                recognised = content.count(b"1..0")
        except TooManyChecksError:
            report.errors[f"reading stopped at the limit of {MAX_CHECKS:,} checks; split the suite with [params]"] = ""
            yield path, report
            return
        if not (report.checks or report.errors or recognised):
            what = "stdout" if path == STDOUT_REPORT else "the file"
            report.errors[f"{what} holds neither TAP nor JUnit XML" if content.strip() else f"{what} is empty"] = ""
        room -= len(report.checks)
        yield path, report


def _short(name: str) -> str:
    """Two long names that begin alike stay apart, and each stays the same on every version."""
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 9]}…{digest_of(name.encode())[:8]}"


def _unique(names: Sequence[str], paths: Sequence[str]) -> Iterator[str]:
    """A name that several reports have gets its report's path. One that is still taken gets a number."""
    homes = Counter(name for name, _ in set(zip(names, paths, strict=True)))
    wanted = [f"{path}: {name}" if homes[name] > 1 else name for name, path in zip(names, paths, strict=True)]
    taken, uses = set(wanted), Counter[str]()
    for name in wanted:
        uses[name] += 1
        while uses[name] > 1 and f"{name} ({uses[name]})" in taken:
            uses[name] += 1
        yield f"{name} ({uses[name]})" if uses[name] > 1 else name
