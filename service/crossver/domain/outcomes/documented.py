"""Compares a behaviour with what a manual says about it. This informs the reader, and never fails a run."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from crossver.domain.outcomes.cluster_text import summarise_jobs
from crossver.domain.outcomes.expectations import applies, failures_of
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import Claim, Params, Reproducer
from crossver.domain.targets.model import Target

_NOT_FAILED = ("COMPLETED", "COMPLETING", "PENDING", "CONFIGURING", "RUNNING", "SUSPENDED")


class Accord(StrEnum):
    AGREES = "agrees"
    CONTRADICTS = "contradicts"
    SILENT = "silent"


@dataclass(frozen=True, slots=True)
class Documented:
    accord: Accord
    source: str
    says: str = ""
    differences: tuple[str, ...] = ()

    @property
    def citation(self) -> str:
        return f"{self.source}: {self.says}" if self.says else self.source

    @property
    def remark(self) -> str:
        verb = {
            Accord.AGREES: "agrees with",
            Accord.CONTRADICTS: "contradicts",
            Accord.SILENT: "not covered by",
        }
        return f"{verb[self.accord]} {self.citation}"


def documented(reproducer: Reproducer, params: Params, target: Target, behaviour: Behaviour) -> Documented | None:
    """Returns None if the header cites no manual, or if `setup` failed and no claim says that it would."""
    claims = [claim for claim in reproducer.claims if applies(claim.expectation, params, target)]
    if behaviour.status is Status.SETUP_FAILED and all(c.expectation.status != behaviour.status for c in claims):
        return None
    checkable = [claim for claim in claims if not claim.silent]
    for claim in checkable:
        if differences := tuple(_differences(claim, behaviour)):
            return Documented(Accord.CONTRADICTS, claim.source, claim.says, differences)
    if checkable:
        return Documented(Accord.AGREES, checkable[0].source, checkable[0].says)
    if claims:
        return Documented(Accord.SILENT, claims[0].source, claims[0].says)
    return Documented(Accord.SILENT, reproducer.claims[0].source) if reproducer.claims else None


def _differences(claim: Claim, behaviour: Behaviour) -> Iterator[str]:
    yield from failures_of(claim.expectation, behaviour)
    if claim.job_fails is None or behaviour.status != claim.expectation.status:
        return
    if behaviour.jobs is None:
        yield "expected to check the job, but no cluster was read"
    elif claim.job_fails != (not behaviour.jobs or any(job.state not in _NOT_FAILED for job in behaviour.jobs)):
        wanted = "to fail" if claim.job_fails else "not to fail"
        yield f"expected the job {wanted}, but found {summarise_jobs(behaviour.jobs) or 'no job'}"
