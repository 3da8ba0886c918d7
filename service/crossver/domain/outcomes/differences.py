"""How one behaviour differs from another."""

from enum import StrEnum
from itertools import zip_longest

from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.summary import summary_of
from crossver.domain.text.quoting import quoted


class Kind(StrEnum):
    """Worst first."""

    NEW_DRAIN = "new-drain"
    STATUS = "status"
    CLUSTER = "cluster"
    """The nodes or the jobs end otherwise."""
    EXIT_CODE = "exit-code"
    OUTPUT = "output"
    WORDING = "wording"
    """Only the error text."""

    @property
    def rank(self) -> int:
        return list(Kind).index(self)

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Kind.NEW_DRAIN: "new drain",
    Kind.STATUS: "status",
    Kind.CLUSTER: "nodes or jobs",
    Kind.EXIT_CODE: "exit code",
    Kind.OUTPUT: "stdout",
    Kind.WORDING: "error text",
}


def differing_in(before: Behaviour, after: Behaviour) -> str:
    """As in "exit code, stdout" or "only error text"."""
    kinds = kinds_between(before, after)
    words = [kind.words for kind in kinds if kind is not Kind.NEW_DRAIN]
    if bool(before.drained) != bool(after.drained):
        words = ["drain", *(word for word in words if word != Kind.CLUSTER.words)]
    return "only error text" if kinds == [Kind.WORDING] else ", ".join(words)


def kinds_between(before: Behaviour, after: Behaviour) -> list[Kind]:
    """Worst first; none for equal behaviours."""
    new_drain = bool(after.drained and not before.drained)
    differs = {
        Kind.NEW_DRAIN: new_drain,
        Kind.STATUS: before.status != after.status,
        Kind.CLUSTER: not new_drain and (before.nodes, before.jobs) != (after.nodes, after.jobs),
        Kind.EXIT_CODE: before.exit_code != after.exit_code,
        Kind.OUTPUT: before.stdout != after.stdout,
        Kind.WORDING: before.stderr != after.stderr,
    }
    return [kind for kind in differs if differs[kind]]


def contrast(before: Behaviour, after: Behaviour, subject: str) -> tuple[str, str]:
    """Each of two behaviours in a few words, chosen so that the two read differently."""
    old, new = summary_of(before, subject), summary_of(after, subject)
    if old != new:
        return str(old), str(new)
    for stream, ours, theirs in (("stdout", before.stdout, after.stdout), ("stderr", before.stderr, after.stderr)):
        for one, other in zip_longest(ours.splitlines(keepends=True), theirs.splitlines(keepends=True), fillvalue=""):
            if one != other:
                one, other = _from_first_difference(one, other)
                return f"{stream} {one}", other
    return cluster_facts(before), cluster_facts(after)


def cluster_facts(behaviour: Behaviour) -> str:
    """For two behaviours that differ in nothing that a finding names."""
    facts = [f"{node.name} {node.state}{f' ({node.reason})' if node.reason else ''}" for node in behaviour.nodes or ()]
    facts += [f"job {job.state} {job.exit_code}:{job.signal}, restarts {job.restarts}" for job in behaviour.jobs or ()]
    return "; ".join(facts) or f"exit {behaviour.exit_code}"


def _from_first_difference(one: str, other: str) -> tuple[str, str]:
    if one.endswith("\n") and other.endswith("\n"):
        one, other = one[:-1] or one, other[:-1] or other
    same = next(place for place, pair in enumerate(zip_longest(one, other)) if pair[0] != pair[1])
    start = same - 30 if same > 60 else 0

    def shown(line: str) -> str:
        return quoted(f"{'…' if start else ''}{line[start:]}") if line else "nothing"

    return shown(one), shown(other)
