"""Checks a run against the conditions that `--fail-on` names."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from crossver.app.queries.changes import Change
from crossver.app.queries.results import Result
from crossver.app.queries.views import Answer
from crossver.app.runs.check_verdicts import bad_endings, failing_checks
from crossver.domain.checks.comparing import varying
from crossver.domain.checks.model import some_of
from crossver.domain.outcomes.cells import Cell
from crossver.domain.outcomes.cut_output import CAP_IN_WORDS
from crossver.domain.outcomes.expectations import expects_status
from crossver.domain.targets.model import SLURM
from crossver.domain.text.plurals import counted

_CUT = f"output past the first {CAP_IN_WORDS} was not compared"

_Violations = Iterator[tuple[Sequence[Cell], str]]


class FailOn(StrEnum):
    DRAIN = "drain"
    DIVERGENCE = "divergence"
    CHANGE = "change"
    CHECK = "check"


@dataclass(frozen=True, slots=True)
class FailOnResult:
    conditions: Collection[str]
    failures: Sequence[str]
    unknowns: Sequence[str]
    """These say why a condition that did not fail cannot be said to have passed."""
    failed_cells: Mapping[str, Sequence[str]]
    unknown_cells: Mapping[str, str]
    """These two give the failures and the unknowns of each cell, by its key."""


def check_fail_on(conditions: Collection[str], answer: Answer, changes: Sequence[Change]) -> FailOnResult:
    found = {
        FailOn.DRAIN: ("a node drains in", "cell", _drains(answer)),
        FailOn.DIVERGENCE: ("versions differ in", "row", _divergences(answer)),
        FailOn.CHANGE: ("a change is confirmed in", "cell", _changes(changes)),
        FailOn.CHECK: ("a check fails, or the suite does not end properly, in", "cell", _checks(answer)),
    }
    failures, failed_cells = [], defaultdict(list)
    for condition, (words, noun, violations) in found.items():
        if condition in conditions and (each := list(violations)):
            failures.append(f"--fail-on {condition}: {words} {counted(len(each), noun)}")
            for cells, why in each:
                for cell in cells:
                    failed_cells[cell.key].append(f"--fail-on {condition}: {why}")
    has_checks = any(section.reproducer.script.checks for section in answer.sections)
    unseen = {
        FailOn.DRAIN: ("no cluster was read", filter(_cluster_never_ran, answer.results)),
        FailOn.DIVERGENCE: (_CUT, (result for row in answer.rows if row.alike_in_part for result in row.answered)),
        FailOn.CHANGE: (_CUT, (result for result in answer.results if result.digest and result.cut)),
        FailOn.CHECK: ('no header has "checks"', iter(() if has_checks else answer.results)),
    }
    unknowns = []
    unknown_cells: dict[str, str] = {}
    for condition, (words, results) in unseen.items():
        if condition in conditions and (keys := [_cell(result).key for result in results]):
            unknowns.append(f"--fail-on {condition}: {words} in {counted(len(keys), 'cell')}")
            unknown_cells |= dict.fromkeys(keys, f"--fail-on {condition}: {words}")
    return FailOnResult(conditions, failures, unknowns, failed_cells, unknown_cells)


def _drains(answer: Answer) -> _Violations:
    return (([_cell(result)], str(result.worst_summary)) for result in answer.results if result.may_drain)


def _divergences(answer: Answer) -> _Violations:
    """No version is taken as the right one, so every cell of a divergent row fails."""
    for row in answer.rows:
        if row.diverges:
            sides = " / ".join("; ".join(group.ranges) for group in row.groups)
            names = varying([group.behaviour for group in row.groups])
            why = f"these differ{f' in {some_of(names)}' if names else ''}: {sides}"
            yield [_cell(result) for group in row.groups for result in group.results], why


def _checks(answer: Answer) -> _Violations:
    for result in answer.results:
        if result.digest:
            names = sorted(failing_checks(result))
            if why := [*bad_endings(result), *[f"{some_of(names)} failed"] * bool(names)]:
                yield [_cell(result)], "; ".join(why)


def _changes(changes: Sequence[Change]) -> _Violations:
    return (([recorded.event.cell], change.summary) for change in changes for recorded in change.events)


def _cell(result: Result) -> Cell:
    return result.record.event.cell


def _cluster_never_ran(result: Result) -> bool:
    cell, seen = result.record.event.cell, result.behaviour
    if not seen or cell.target.subject != SLURM or seen.drained is not None:
        return False
    return not expects_status(result.reproducer, cell.params, cell.target, seen.status)
