"""Runs a script in a sandbox with what its subject needs, such as a cluster for Slurm."""

import re
from dataclasses import replace
from functools import partial
from threading import Event

from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Params, Script
from crossver.domain.targets.model import SLURM, Target
from crossver.domain.targets.sources import Image, Layer
from crossver_workers.image_roots import Root
from crossver_workers.sandbox.interface import Sandbox
from crossver_workers.subjects import plain, slurm, terminal
from crossver_workers.subjects.builds import BuildResult, with_work_directory
from crossver_workers.subjects.check_reports import writes_files
from crossver_workers.subjects.slurm import layer as slurm_layer
from crossver_workers.subjects.slurm.sandbox_spec import is_submitted
from crossver_workers.subjects.slurm.versions import RoleRoots

PYTHON = "python=3.12.15"
"""Each suite has another Python, which would be the first suspect of any difference. So all get this, from conda."""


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
    built: BuildResult | None = None,
) -> Observation:
    """`built` is the result of the script's `build`, if it has one."""
    if built and built.archive is None:
        return built.failure
    sandbox, script = with_work_directory(sandbox, script, built)
    if writes_files(script):
        # Only a cell with a `setup` has a root shell around its script, to fetch the files afterwards.
        script = replace(script, setup=script.setup or ":")
    subject = partial(slurm.measure, roles=roles) if script.subject == SLURM else plain.measure
    observation = subject(sandbox, root, target, script, params, setup_timeout=setup_timeout, stop=stop)
    if built:
        observation = replace(observation, evidence={**built.evidence, **observation.evidence})
    # A batch job has no terminal on any cluster.
    is_job = script.subject == SLURM and is_submitted(script)
    return terminal.as_shown(observation) if script.terminal and not is_job else observation


def layer_for(script: Script, image: Image) -> Layer:
    """Returns what the script needs on top of this image: its own packages, and those of its cluster."""
    layer = slurm_layer.layer_for(script.slurm, image)
    names_python = any(re.match(r"python(?![\w.-])", each) for each in script.conda)
    python = PYTHON if script.pypi else f"{PYTHON}?"
    conda = (python, *script.conda) if (script.conda or script.pypi) and not names_python else script.conda
    packages = tuple(dict.fromkeys((*layer.packages, *script.packages)))
    return replace(layer, packages=packages, conda=conda, pypi=script.pypi)
