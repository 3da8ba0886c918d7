"""Summarises a behaviour in the few short lines that fit in a table's cell."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from crossver.domain.outcomes.cluster_text import summarise_jobs, unusable_nodes
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.summary import summary_of
from crossver.domain.text.quoting import shortened

_COMPILER_ERROR = re.compile(r"^(?:<command-line>|\S+\.(?:c|cc|cpp|cxx|h|hpp):\d+:\d+): (?:fatal )?error: ", re.M)
_MAX_LINES = 6
_MAX_WIDTH = 100


@dataclass(frozen=True, slots=True)
class TableSummary:
    headline: str
    facts: tuple[str, ...] = ()
    output: tuple[str, ...] = ()
    has_problem: bool = False
    """This is true if the script did not run to its end, or left a node unable to take jobs."""


def table_summary_of(behaviour: Behaviour, subject: str, shown_elsewhere: Collection[str] = ()) -> TableSummary:
    summary = summary_of(behaviour, subject)
    if not ran(behaviour):
        compiler_error = behaviour.status is Status.SETUP_FAILED and _COMPILER_ERROR.search(
            f"{behaviour.stdout}\n{behaviour.stderr}"
        )
        error = shortened(summary.detail.removeprefix("error: "), _MAX_WIDTH)
        return TableSummary("does not compile" if compiler_error else summary.headline, (error,), has_problem=True)
    lines = [shortened(line, _MAX_WIDTH) for line in output_of(behaviour) if line not in shown_elsewhere]
    output = tuple(["…", *lines[1 - _MAX_LINES :]] if lines[_MAX_LINES:] else lines)
    timed_out = behaviour.status is Status.TIMED_OUT
    if behaviour.nodes is None or behaviour.jobs is None:
        return TableSummary(summary.headline, tuple(filter(None, [summary.detail])), output, timed_out)
    unusable = [shortened(words, 2 * _MAX_WIDTH) for words in unusable_nodes(behaviour.nodes)]
    facts = [summarise_jobs(behaviour.jobs) or "no job", *unusable]
    if timed_out:
        facts.append("timed out" if behaviour.drained else "no drain")
    elif behaviour.exit_code:
        facts.append(f"exit {behaviour.exit_code}")
    return TableSummary(summary.headline, tuple(facts), output, timed_out or bool(unusable))


def ran(behaviour: Behaviour) -> bool:
    return behaviour.status in (Status.COMPLETED, Status.TIMED_OUT)


def output_of(behaviour: Behaviour) -> list[str]:
    """Returns the lines of stdout that are not blank, or those of stderr if stdout is empty."""
    return [line.rstrip() for line in (behaviour.stdout.strip("\n") or behaviour.stderr).split("\n") if line.strip()]
