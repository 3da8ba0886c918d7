"""Puts a cluster's nodes and jobs into words. Every answer takes its wording from here."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from crossver.domain.outcomes.observations import Job, Node
from crossver.domain.text.plurals import counted

_USABLE = re.compile(r"(idle|allocated|mixed|completing|future|reserved|maint|planned)[^*]*")


def describe_cluster(nodes: Sequence[Node] | None, jobs: Sequence[Job] | None) -> str:
    """Says all that is compared of a cluster, so that two different clusters read differently."""
    if nodes is None:
        return "not read"
    # A node can be drained under another state's name, such as `inval`.
    flags = (" (drain flag)" if node.drained and "drain" not in node.state else "" for node in nodes)
    of_nodes = (f"{node.name} {describe_node(node)}{flag}" for node, flag in zip(nodes, flags, strict=True))
    if jobs is None:
        return "; ".join(of_nodes) or "all nodes usable"
    of_jobs = [f"job {describe_job(job)}" for job in jobs]
    return "; ".join([*of_nodes, *(of_jobs or ["no job"])])


def describe_node(node: Node) -> str:
    """Returns a node's state and reason, as in "drained: Epilog error"."""
    state = f"{node.state} (not responding)" if "*" in node.state else node.state
    return f"{state}: {node.reason}" if node.reason else state


def describe_job(job: Job) -> str:
    """Returns a job's state and what is unusual in how it ended, as in "FAILED, exit code 1"."""
    details = (
        job.exit_code and f"exit code {job.exit_code}",
        job.signal and f"signal {job.signal}",
        job.restarts and counted(job.restarts, "restart"),
    )
    return ", ".join([job.state, *(detail for detail in details if detail)])


def summarise_jobs(jobs: Iterable[Job]) -> str:
    """Counts the jobs by state, as in "2 jobs COMPLETED, job PENDING (requeued)". It is empty if there is no job."""
    counts = Counter(f"{job.state} (requeued)" if job.restarts else job.state for job in jobs)
    return ", ".join(f"{count} jobs {state}" if count > 1 else f"job {state}" for state, count in counts.items())


def unusable_nodes(nodes: Iterable[Node]) -> Iterator[str]:
    """Describes the nodes that can take no job. Those in the same state share an item, as in "n1, n2 down"."""
    return _grouped(node for node in nodes if not is_usable(node))


def is_usable(node: Node) -> bool:
    return not node.drained and bool(_USABLE.fullmatch(node.state))


def nodes_with_reasons(nodes: Iterable[Node]) -> Iterator[str]:
    """Describes the nodes that have a reason, which a usable node may keep from an earlier state."""
    return _grouped(node for node in nodes if node.reason)


def _grouped(nodes: Iterable[Node]) -> Iterator[str]:
    alike: dict[Node, list[str]] = {}
    for node in nodes:
        alike.setdefault(replace(node, name=""), []).append(node.name)
    return (f"{', '.join(names)} {describe_node(node)}" for node, names in alike.items())
