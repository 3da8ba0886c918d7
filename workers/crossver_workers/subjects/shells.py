"""Opens an interactive shell in a cell, in place of the cell's script."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from threading import Event

from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Include, Params, Reproducer
from crossver.domain.targets.model import Target
from crossver_workers import subjects
from crossver_workers.image_roots import Root
from crossver_workers.sandbox.interface import Capture, Console, File, Sandbox, SandboxSpec
from crossver_workers.subjects import scripts
from crossver_workers.subjects.slurm.versions import RoleRoots

_PROMPT = f"{scripts.HOME}/console"
"""This file holds the prompt. Its presence also tells the Slurm supervisor not to read the cluster's final state."""
_NO_TIMEOUT = 365 * 24 * 3600


@dataclass(frozen=True, slots=True)
class _SandboxWithConsole:
    """Wraps a sandbox so that everything it runs is attached to a console."""

    inner: Sandbox
    console: Console
    prompt: str

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def lowered_limits(self) -> Mapping[str, int]:
        return self.inner.lowered_limits

    def check(self) -> None:
        self.inner.check()

    def run(self, spec: SandboxSpec, stop: Event) -> Capture:
        files = (*spec.files, File(_PROMPT, f"{self.prompt}\n".encode()))
        return self.inner.run(replace(spec, console=self.console, files=files), stop)

    def close(self) -> None:
        self.inner.close()


def open_shell(
    sandbox: Sandbox,
    root: Root,
    target: Target,
    reproducer: Reproducer,
    params: Params,
    console: Console,
    stop: Event,
    roles: RoleRoots,
) -> Observation:
    """The shell's output goes to the console, so the returned observation does not hold it."""
    script = reproducer.script
    includes = (*script.includes, Include(reproducer.file_name, script.body, executable=True))
    shell = replace(script, body=scripts.shipped("console.sh"), includes=includes, timeout=_NO_TIMEOUT, terminal=False)
    with_console = _SandboxWithConsole(sandbox, console, f"{target} \\h:\\w\\$ ")
    return subjects.measure(
        with_console, root, target, shell, params, setup_timeout=reproducer.setup_timeout, stop=stop, roles=roles
    )
