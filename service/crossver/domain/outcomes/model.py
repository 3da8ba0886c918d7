"""Outcomes, and the behaviours that they fall into."""

from dataclasses import asdict, dataclass

from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.outcomes.observations import Job, Limit, Node, Status


@dataclass(frozen=True, slots=True)
class Behaviour:
    """All that is compared of an outcome. Its fields make its digest, so they are fixed for good."""

    status: Status
    exit_code: int | None
    stdout: str
    stderr: str
    """Masked, with each byte that is not UTF-8 written as \\xNN."""
    nodes: tuple[Node, ...] | None = None
    jobs: tuple[Job, ...] | None = None
    """Both None where no cluster was read."""

    @property
    def content(self) -> bytes:
        return canonical(asdict(self))

    @property
    def digest(self) -> Digest:
        return digest_of(self.content)

    @property
    def drained(self) -> bool | None:
        return None if self.nodes is None else any(node.drained for node in self.nodes)

    @property
    def drain_reasons(self) -> list[str]:
        return list(dict.fromkeys(node.reason for node in self.nodes or () if node.drained and node.reason))


@dataclass(frozen=True, slots=True)
class Outcome:
    """An observation, normalised."""

    behaviour: Behaviour
    settled: bool | None = None
    limits_hit: tuple[Limit, ...] = ()
