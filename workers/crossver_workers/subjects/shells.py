"""Opens an interactive shell in a cell, in place of the cell's script."""

from dataclasses import replace
from threading import Event

from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Params, Reproducer, User
from crossver.domain.targets.model import Target
from crossver_workers import subjects
from crossver_workers.image_roots import Root
from crossver_workers.sandbox.adjusted import AdjustedSandbox, with_files
from crossver_workers.sandbox.interface import WORK, Console, File, Sandbox
from crossver_workers.subjects import scripts
from crossver_workers.subjects.builds import BuildResult
from crossver_workers.subjects.slurm.versions import RoleRoots

_PROMPT = f"{scripts.HOME}/console"
"""This file holds the prompt. Its presence also tells the Slurm supervisor not to read the cluster's final state."""
_NO_TIMEOUT = 365 * 24 * 3600


def open_shell(
    sandbox: Sandbox,
    root: Root,
    target: Target,
    reproducer: Reproducer,
    params: Params,
    console: Console,
    stop: Event,
    roles: RoleRoots,
    built: BuildResult | None = None,
) -> Observation:
    """The shell's output goes to the console, so the returned observation does not hold it."""
    script, timeout = reproducer.script, reproducer.setup_timeout
    shell = replace(script, body=scripts.shipped("console.sh"), timeout=_NO_TIMEOUT, terminal=False, checks="")
    attached = with_files(
        AdjustedSandbox(sandbox, lambda spec: replace(spec, console=console)),
        File(f"{WORK}/{reproducer.file_name}", script.body, 0o755, User.TESTER),
        File(_PROMPT, f"{target} \\h:\\w\\$ ".encode() + b"\n"),
    )
    return subjects.measure(
        attached, root, target, shell, params, setup_timeout=timeout, stop=stop, roles=roles, built=built
    )
