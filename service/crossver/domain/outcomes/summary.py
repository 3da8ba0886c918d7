"""Summarises a behaviour in a few words."""

import re
from dataclasses import dataclass

from crossver.domain.outcomes.cluster_text import summarise_jobs, unusable_nodes
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.targets.model import SLURM

_ERROR_MESSAGE = re.compile(r"\b(?:fatal error|fatal|error): .*")
_COMPILER_NOTE = re.compile(r" \(first use in this function\).*")
# slurmctld calls this an error, and carries on.
_HARMLESS = re.compile(r"specified more than once")


@dataclass(frozen=True, slots=True)
class Summary:
    headline: str
    detail: str

    def __str__(self) -> str:
        return f"{self.headline} ({self.detail})" if self.detail else self.headline


def summary_of(behaviour: Behaviour, subject: str) -> Summary:
    if behaviour.status in (Status.SETUP_FAILED, Status.CLUSTER_FAILED):
        return Summary(behaviour.status.replace("-", " "), _main_error(behaviour))
    timed_out = behaviour.status is Status.TIMED_OUT
    ending = "timed out" if timed_out else _describe_exit(behaviour.exit_code)
    if subject != SLURM:
        return Summary(ending, "")
    facts = [summarise_jobs(behaviour.jobs or ()), *unusable_nodes(behaviour.nodes or ())]
    if behaviour.drained is None:
        return Summary("cluster not read", ending)
    if timed_out and not behaviour.drained:
        return Summary(ending, "; ".join(filter(None, ["no drain", *facts])))
    if timed_out or behaviour.exit_code != 0:
        facts.append(ending)
    return Summary("DRAINS" if behaviour.drained else "no drain", "; ".join(filter(None, facts)))


def _describe_exit(code: int | None) -> str:
    return "no exit code" if code is None else f"exit {code}"


def _main_error(behaviour: Behaviour) -> str:
    """Returns the line that a person would look for in a compiler's or a daemon's output."""
    lines = [line.strip() for line in f"{behaviour.stdout}\n{behaviour.stderr}".splitlines() if line.strip()]
    relevant = (line for line in lines if not _HARMLESS.search(line))
    message = next((found[0] for line in relevant if (found := _ERROR_MESSAGE.search(line))), None)
    if message:
        return _COMPILER_NOTE.sub("", message).replace("‘", "'").replace("’", "'")
    return lines[-1] if lines else _describe_exit(behaviour.exit_code)


def hints(behaviour: Behaviour) -> list[str]:
    """Returns a hint for each sign that the test cluster's limits, and not the version, caused the behaviour."""
    text = behaviour.stdout + behaviour.stderr
    found = []
    if "Memory specification can not be satisfied" in text:
        found.append('a test node has 1 MB of memory unless [slurm] has node_options = "RealMemory=2000"')
    if behaviour.status is Status.CLUSTER_FAILED and "cgroup" in text:
        found.append("a test cluster has no cgroups, so a plugin that needs them cannot start")
    return found
