"""Summarises a behaviour in the few short lines that fit in a table's cell."""

from collections.abc import Collection
from dataclasses import dataclass

from crossver.domain.outcomes.cluster_text import summarise_jobs, unusable_nodes
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.summary import failure_of, summary_of
from crossver.domain.text.phrases import says
from crossver.domain.text.quoting import shortened

_MAX_LINES = 6
_MAX_WIDTH = 100


@dataclass(frozen=True, slots=True)
class TableSummary:
    headline: str
    facts: tuple[str, ...] = ()
    output: tuple[str, ...] = ()
    has_problem: bool = False
    """This is true if the script did not run to its end, or left a node unable to take jobs."""

    def beside(self, label: str) -> "TableSummary":
        """Returns the cell with `label` as its headline, and without what that says already.

        Without a label the cell keeps its own headline, unless that is "no drain" in a row that has none.
        """
        label = label or (self.facts[0] if self.headline == "no drain" else self.headline)
        notable = (fact for fact in (self.headline, *self.facts) if fact not in ("no drain", "exit 0"))
        facts = tuple(fact for fact in notable if not says(label, fact))
        repeated = all(says(label, " ".join(line.split())) for line in self.output)
        return TableSummary(label, facts, () if repeated else self.output, self.has_problem)


def table_summary_of(behaviour: Behaviour, subject: str, shown_elsewhere: Collection[str] = ()) -> TableSummary:
    if failure := failure_of(behaviour):
        error = shortened(failure.detail.removeprefix("error: "), _MAX_WIDTH)
        return TableSummary(failure.headline, (error,), has_problem=True)
    summary = summary_of(behaviour, subject)
    lines = [shortened(line, _MAX_WIDTH) for line in output_of(behaviour) if line not in shown_elsewhere]
    output = tuple(["…", *lines[1 - _MAX_LINES :]] if lines[_MAX_LINES:] else lines)
    timed_out = behaviour.status is Status.TIMED_OUT
    if behaviour.checks is not None:
        has_problem = not behaviour.suite_ended or bool(behaviour.nodes)
        return TableSummary(summary.headline, tuple(filter(None, [summary.detail])), has_problem=has_problem)
    if behaviour.nodes is None or behaviour.jobs is None:
        return TableSummary(summary.headline, tuple(filter(None, [summary.detail])), output, timed_out)
    unusable = [shortened(words, 2 * _MAX_WIDTH) for words in unusable_nodes(behaviour.nodes)]
    facts = [summarise_jobs(behaviour.jobs) or "no job", *unusable]
    if timed_out:
        facts.append("timed out" if behaviour.drained else "no drain")
    elif behaviour.exit_code:
        facts.append(f"exit {behaviour.exit_code}")
    return TableSummary(summary.headline, tuple(facts), output, timed_out or bool(unusable))


def output_of(behaviour: Behaviour) -> list[str]:
    """Returns the lines of stdout that are not blank, or those of stderr if stdout is empty."""
    return [line.rstrip() for line in (behaviour.stdout.strip("\n") or behaviour.stderr).split("\n") if line.strip()]
