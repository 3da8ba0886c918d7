"""Tries a newly compiled Slurm in a cell, so that a build which would give wrong answers is never published."""

from threading import Event

from crossver.domain.errors import BuildError
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import DEFAULT_SETUP_TIMEOUT, ClusterSpec, Script
from crossver.domain.targets.model import SLURM, Target
from crossver.domain.text.quoting import visible
from crossver_workers.image_roots import Root
from crossver_workers.sandbox.interface import Sandbox
from crossver_workers.subjects import scripts, slurm

_SHOWN_LINES = 6


def prove(sandbox: Sandbox, root: Root, target: Target, stop: Event) -> None:
    """Raises BuildError unless the Slurm boots, runs a job, and sees the hardware that a cell makes up for it."""
    if target.subject != SLURM:
        return
    script = Script(scripts.shipped("slurm/shell/proof.sh"), SLURM, slurm=ClusterSpec(nodes=2))
    seen = slurm.measure(sandbox, root, target, script, {}, setup_timeout=DEFAULT_SETUP_TIMEOUT, stop=stop)
    if seen.status is Status.COMPLETED and seen.exit_code == 0:
        return
    fault = "does not boot" if seen.status is Status.CLUSTER_FAILED else "boots, but cannot be trusted"
    said = seen.stderr.decode(errors="replace").splitlines()[-_SHOWN_LINES:] or [f"a job ended as {seen.status}"]
    raise BuildError("\n".join([f"its {target} {fault}:", *(f"  {visible(line, 300)}" for line in said)]))
