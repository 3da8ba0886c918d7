"""A behaviour in the few short lines of a table's cell."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from crossver.domain.outcomes.cluster_text import summarise_jobs, unusable_nodes
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.summary import summary_of
from crossver.domain.text.quoting import shortened

_COMPILER_ERROR = re.compile(r"^(?:<command-line>|\S+\.(?:c|cc|cpp|cxx|h|hpp):\d+:\d+): (?:fatal )?error: ", re.M)
_LINES = 6
_WIDTH = 100


@dataclass(frozen=True, slots=True)
class TableSummary:
    headline: str
    facts: tuple[str, ...] = ()
    output: tuple[str, ...] = ()
    has_problem: bool = False
    """It did not run to its end, or left a node out of use."""


def table_summary_of(seen: Behaviour, subject: str, shown_elsewhere: Collection[str] = ()) -> TableSummary:
    summary = summary_of(seen, subject)
    if not ran(seen):
        compiling = seen.status is Status.SETUP_FAILED and _COMPILER_ERROR.search(f"{seen.stdout}\n{seen.stderr}")
        complaint = shortened(summary.detail.removeprefix("error: "), _WIDTH)
        return TableSummary("does not compile" if compiling else summary.headline, (complaint,), has_problem=True)
    lines = [shortened(line, _WIDTH) for line in output_of(seen) if line not in shown_elsewhere]
    output = tuple(["…", *lines[1 - _LINES :]] if lines[_LINES:] else lines)
    timed_out = seen.status is Status.TIMED_OUT
    if seen.nodes is None or seen.jobs is None:
        return TableSummary(summary.headline, tuple(filter(None, [summary.detail])), output, timed_out)
    unusable = [shortened(words, 2 * _WIDTH) for words in unusable_nodes(seen.nodes)]
    facts = [summarise_jobs(seen.jobs) or "no job", *unusable]
    if timed_out:
        facts.append("timed out" if seen.drained else "no drain")
    elif seen.exit_code:
        facts.append(f"exit {seen.exit_code}")
    return TableSummary(summary.headline, tuple(facts), output, timed_out or bool(unusable))


def ran(seen: Behaviour) -> bool:
    return seen.status in (Status.COMPLETED, Status.TIMED_OUT)


def output_of(seen: Behaviour) -> list[str]:
    """A script that prints a result puts it in stdout; stderr stands in where that is empty."""
    return [line.rstrip() for line in (seen.stdout.strip("\n") or seen.stderr).split("\n") if line.strip()]
