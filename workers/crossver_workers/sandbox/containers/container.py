"""Manages one container, from `create` to `rm`, through the engine's client."""

import secrets
import subprocess
import sys
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from crossver.domain.errors import SandboxError
from crossver_workers.container_engines import Engine, error_message
from crossver_workers.sandbox.archives import unpacked_reports
from crossver_workers.sandbox.containers import archives
from crossver_workers.sandbox.interface import REPORTS

_TIMEOUT_SECONDS = 120
_UNWRITABLE_FOLDER = "/proc" if sys.platform == "linux" else None
"""podman leaves a file called `oom` in its current folder, if it can."""


@dataclass(frozen=True, slots=True)
class Container:
    engine: Engine
    name: str

    def spawn(
        self, *words: str, stdin: int = subprocess.DEVNULL, stdout: int = subprocess.PIPE, stderr: int = subprocess.PIPE
    ) -> subprocess.Popen[bytes]:
        """Starts a long call in its own session, so that Ctrl-C reaches only crossver, which ends it cleanly."""
        command = [*self.engine.command, *words]
        return subprocess.Popen(
            command, 0, stdin=stdin, stdout=stdout, stderr=stderr, cwd=_UNWRITABLE_FOLDER, start_new_session=True
        )

    def put(self, archive: bytes) -> None:
        owners = ["--archive=false"] if self.engine.name == "podman" else []
        self.engine.ask("cp", *owners, "-", f"{self.name}:/", given=archive)

    def describe(self, field: str) -> str:
        return self.engine.ask("container", "inspect", "--format", f"{{{{{field}}}}}", self.name)

    def kill(self) -> None:
        self.engine.attempt("kill", self.name)

    def reports(self, most: int) -> tuple[dict[str, bytes], bool]:
        """Call this after the container has ended, so that nothing can swap a file for a link while it is read."""
        with self.spawn("cp", f"{self.name}:{REPORTS}", "-") as copy:
            assert copy.stdout
            try:
                reports, whole = unpacked_reports(copy.stdout, most)
            except tarfile.TarError:
                reports, whole = None, False
            if reports is not None and not whole:
                copy.terminate()
                return reports, whole
            output = copy.communicate()[1]
        if reports is None or copy.returncode:
            raise SandboxError(f"`{self.engine.name} cp` did not bring the reports back: {error_message(output)}")
        return reports, whole


@contextmanager
def created(engine: Engine, options: Sequence[str], image: str, arguments: Sequence[str]) -> Iterator[Container]:
    """Creates a container. It is removed afterwards with all its processes, even if this process is killed."""
    container = Container(engine, f"crossver-cell-{secrets.token_hex(8)}")
    remove = [*engine.command, "rm", "--force", "--volumes", container.name]
    with subprocess.Popen(
        ["/bin/sh", archives.SHELL / "cleanup.sh", *remove],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as cleanup:
        try:
            engine.ask(
                "create", f"--name={container.name}", "--pull=never", *engine.run_options, *options, image, *arguments
            )
            yield container
        finally:
            try:
                cleanup.communicate(b"\n", _TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                cleanup.kill()
                raise SandboxError(f"`{engine.name} rm --force {container.name}` did not answer") from None
