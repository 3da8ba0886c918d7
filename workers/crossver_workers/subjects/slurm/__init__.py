"""Runs a Slurm cell, in which the script gets a cluster of its own."""

from datetime import UTC, datetime
from threading import Event

from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Params, Script
from crossver.domain.targets.model import Target
from crossver_workers.image_roots import Root
from crossver_workers.sandbox.interface import Sandbox
from crossver_workers.subjects import scripts
from crossver_workers.subjects.check_reports import with_reports, with_room_for_reports
from crossver_workers.subjects.slurm.reports import observe
from crossver_workers.subjects.slurm.sandbox_spec import build_spec
from crossver_workers.subjects.slurm.versions import RoleRoots


def measure(
    sandbox: Sandbox,
    root: Root,
    target: Target,
    script: Script,
    params: Params,
    *,
    setup_timeout: int,
    stop: Event,
    roles: RoleRoots | None = None,
) -> Observation:
    began = datetime.now(UTC).date()
    spec = build_spec(root, script, params, setup_timeout, roles or {})
    capture = with_room_for_reports(sandbox, script).run(spec, stop)
    observation = scripts.failed_setup(script, capture, setup_timeout) or observe(script, capture, began)
    return with_reports(observation, script, capture)
