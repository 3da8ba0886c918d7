"""A behaviour in the few short lines of a table's cell."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Node, Status
from crossver.domain.outcomes.summary import fate, summary_of, trouble
from crossver.domain.text.quoting import shortened

_COMPILER_ERROR = re.compile(r"^(?:<command-line>|\S+\.(?:c|cc|cpp|cxx|h|hpp):\d+:\d+): (?:fatal )?error: ", re.M)
_LINES = 6
_WIDTH = 100


@dataclass(frozen=True, slots=True)
class TableSummary:
    headline: str
    facts: tuple[str, ...] = ()
    output: tuple[str, ...] = ()
    troubled: bool = False
    """It did not run to its end, or left a node out of use."""


def table_summary_of(seen: Behaviour, subject: str, said_elsewhere: Collection[str] = ()) -> TableSummary:
    finding = summary_of(seen, subject)
    if not ran(seen):
        compiling = seen.status is Status.SETUP_FAILED and _COMPILER_ERROR.search(f"{seen.stdout}\n{seen.stderr}")
        complaint = shortened(finding.detail.removeprefix("error: "), _WIDTH)
        return TableSummary("does not compile" if compiling else finding.headline, (complaint,), troubled=True)
    lines = [shortened(line, _WIDTH) for line in output_of(seen) if line not in said_elsewhere]
    output = tuple(["…", *lines[1 - _LINES :]] if lines[_LINES:] else lines)
    timed_out = seen.status is Status.TIMED_OUT
    if seen.nodes is None or seen.jobs is None:
        return TableSummary(finding.headline, tuple(filter(None, [finding.detail])), output, timed_out)
    troubles = list(_troubles(seen.nodes))
    facts = [fate(seen.jobs) or "no job", *troubles]
    if timed_out:
        facts.append("timed out" if seen.drained else "no drain")
    elif seen.exit_code:
        facts.append(f"exit {seen.exit_code}")
    return TableSummary(finding.headline, tuple(facts), output, timed_out or bool(troubles))


def ran(seen: Behaviour) -> bool:
    return seen.status in (Status.COMPLETED, Status.TIMED_OUT)


def output_of(seen: Behaviour) -> list[str]:
    """A script that prints a result puts it in stdout; stderr stands in where that is empty."""
    return [line.rstrip() for line in (seen.stdout.strip("\n") or seen.stderr).split("\n") if line.strip()]


def _troubles(nodes: Sequence[Node]) -> Iterator[str]:
    alike: dict[Node, list[str]] = {}
    for node in filter(trouble, nodes):
        alike.setdefault(replace(node, name=""), []).append(node.name)
    for node, names in alike.items():
        yield shortened(trouble(replace(node, name=", ".join(names))), 2 * _WIDTH)
