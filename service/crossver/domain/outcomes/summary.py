"""A behaviour in a few words."""

import re
from collections import Counter
from dataclasses import dataclass

from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Job, Node, Status
from crossver.domain.targets.model import SLURM

_COMPLAINT = re.compile(r"\b(?:fatal error|fatal|error): .*")
_ASIDE = re.compile(r" \(first use in this function\).*")
# slurmctld calls this an error, and carries on.
_HARMLESS = re.compile(r"specified more than once")
_USABLE = re.compile(r"(idle|allocated|mixed|completing|future|reserved|maint|planned)[^*]*")


@dataclass(frozen=True, slots=True)
class Summary:
    headline: str
    detail: str

    def __str__(self) -> str:
        return f"{self.headline} ({self.detail})" if self.detail else self.headline


def summary_of(behaviour: Behaviour, subject: str) -> Summary:
    if behaviour.status in (Status.SETUP_FAILED, Status.CLUSTER_FAILED):
        return Summary(behaviour.status.replace("-", " "), _complaint(behaviour))
    timed_out = behaviour.status is Status.TIMED_OUT
    ending = "timed out" if timed_out else _exit(behaviour.exit_code)
    if subject != SLURM:
        return Summary(ending, "")
    facts = [fate(behaviour.jobs or ()), *map(trouble, behaviour.nodes or ())]
    if behaviour.drained is None:
        return Summary("cluster not read", ending)
    if timed_out and not behaviour.drained:
        return Summary(ending, "; ".join(filter(None, ["no drain", *facts])))
    if timed_out or behaviour.exit_code != 0:
        facts.append(ending)
    return Summary("DRAINS" if behaviour.drained else "no drain", "; ".join(filter(None, facts)))


def fate(jobs: tuple[Job, ...]) -> str:
    """What became of the jobs, as in "job FAILED" or "2 jobs COMPLETED, job PENDING (requeued)"."""
    counts = Counter(f"{job.state} (requeued)" if job.restarts else job.state for job in jobs)
    return ", ".join(f"{count} jobs {state}" if count > 1 else f"job {state}" for state, count in counts.items())


def _exit(code: int | None) -> str:
    return "no exit code" if code is None else f"exit {code}"


def trouble(node: Node) -> str:
    if not node.drained and _USABLE.fullmatch(node.state):
        return ""
    silent = " (not responding)" if "*" in node.state else ""
    return f"{node.name} {node.state}{silent}" + (f": {node.reason}" if node.reason else "")


def _complaint(behaviour: Behaviour) -> str:
    """The line that a person would look for in a compiler's or a daemon's output."""
    lines = [line.strip() for line in f"{behaviour.stdout}\n{behaviour.stderr}".splitlines() if line.strip()]
    telling = (line for line in lines if not _HARMLESS.search(line))
    complaint = next((found[0] for line in telling if (found := _COMPLAINT.search(line))), None)
    if complaint:
        return _ASIDE.sub("", complaint).replace("‘", "'").replace("’", "'")
    return lines[-1] if lines else _exit(behaviour.exit_code)


def hints(behaviour: Behaviour) -> list[str]:
    """Where the test cluster may be the cause, and not the version."""
    text = behaviour.stdout + behaviour.stderr
    found = []
    if "Memory specification can not be satisfied" in text:
        found.append('a test node has 1 MB of memory unless [slurm] has node_options = "RealMemory=2000"')
    if behaviour.status is Status.CLUSTER_FAILED and "cgroup" in text:
        found.append("a test cluster has no cgroups, so a plugin that needs them cannot start")
    return found
