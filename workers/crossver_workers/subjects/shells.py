"""A cell with a shell in place of its script."""

from dataclasses import dataclass, replace
from threading import Event

from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Include, Params, Reproducer
from crossver.domain.targets.model import Target
from crossver_workers import subjects
from crossver_workers.roots import Root
from crossver_workers.sandbox.interface import Capture, Console, File, Sandbox, SandboxSpec
from crossver_workers.subjects import scripts

_PROMPT = f"{scripts.HOME}/console"
"""Its presence also tells a cluster's supervisor that nobody will read the cluster."""
_NO_TIMEOUT = 365 * 24 * 3600


@dataclass(frozen=True, slots=True)
class _Attended:
    """A sandbox whose every plan gets a console."""

    inner: Sandbox
    console: Console
    prompt: str

    @property
    def name(self) -> str:
        return self.inner.name

    def check(self) -> None:
        self.inner.check()

    def run(self, plan: SandboxSpec, stop: Event) -> Capture:
        files = (*plan.files, File(_PROMPT, f"{self.prompt}\n".encode()))
        return self.inner.run(replace(plan, console=self.console, files=files), stop)

    def close(self) -> None:
        self.inner.close()


def open_shell(
    sandbox: Sandbox, root: Root, target: Target, reproducer: Reproducer, params: Params, console: Console, stop: Event
) -> Observation:
    """What the shell prints goes to the console, and is not in the observation."""
    script = reproducer.script
    includes = (*script.includes, Include(reproducer.file_name, script.body, executable=True))
    shell = replace(script, body=scripts.shipped("console.sh"), includes=includes, timeout=_NO_TIMEOUT)
    attended = _Attended(sandbox, console, f"{target} \\h:\\w\\$ ")
    return subjects.measure(attended, root, target, shell, params, setup_timeout=reproducer.setup_timeout, stop=stop)
