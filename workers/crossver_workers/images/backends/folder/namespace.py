"""Runs a command as the root of the id range, so that what it makes has the owners that a sandbox expects.

It is never the host's root, its mounts are its own, and it cannot outlive crossver.
"""

import os
import select
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from crossver.domain.errors import BuildError, StoppedError
from crossver_workers.id_mapping import COUNT, IdRange
from crossver_workers.images.building.host import PATH, environment, namespace_remedy

_UNSHARE = ("unshare", "--user", "--keep-caps", "--mount", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc")
_POLL_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Namespace:
    ids: IdRange
    folder: Path
    """Commands start in this folder. The range's root must be able to write to it."""
    lock: int
    """The command inherits this descriptor, so that the lock outlasts its last process, even after `kill -9`."""

    def prepare_folder(self, stop: threading.Event) -> None:
        """Lets the range's root write in the folder. Raises BuildError unless it can give files away there."""
        # The cache's own mode keeps everyone else out.
        self.folder.chmod(0o777)
        lines: list[str] = []
        probe = Path(__file__).with_name("check_chown.sh").read_text(encoding="utf-8")
        if self.run(("sh", "-c", probe, "check_chown.sh"), lines.append, stop):
            said = lines[-1] if lines else "it did not say why"
            raise BuildError(
                f"files in the cache cannot be given to subordinate ids ({said}), as is usual on NFS and Lustre; "
                "set CROSSVER_CACHE to a folder on a local disk"
            )

    def run(
        self,
        argv: Sequence[str],
        on_line: Callable[[str], None],
        stop: threading.Event,
        descriptors: Sequence[int] = (),
    ) -> int:
        """Calls `on_line` with each line of the output, and returns the exit code."""
        first = Path(__file__).with_name("namespace.sh").read_text(encoding="utf-8")
        with subprocess.Popen(
            [*_UNSHARE, "sh", "-c", first, "namespace.sh", *argv],
            cwd=self.folder,
            env=environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            pass_fds=[self.lock, *descriptors],
            start_new_session=True,
        ) as process:
            assert process.stdin
            assert process.stdout
            try:
                # Opening /dev/stderr reopens the pipe as a different user.
                os.fchmod(process.stdout.fileno(), 0o666)
                lines = lines_of(process.stdout.fileno(), stop)
                _await_namespace(lines)
                self._map_ids(process.pid)
                process.stdin.write(b"mapped\n")
                for line in lines:
                    on_line(line)
                return process.wait()
            finally:
                process.stdin.close()
                process.wait()

    def _map_ids(self, pid: int) -> None:
        for kind, first in (("uid", self.ids.uid), ("gid", self.ids.gid)):
            try:
                if os.geteuid() == 0:
                    Path(f"/proc/{pid}/{kind}_map").write_text(f"0 {first} {COUNT}\n")
                else:
                    argv = [f"new{kind}map", str(pid), "0", str(first), str(COUNT)]
                    subprocess.run(argv, env={"PATH": PATH}, capture_output=True, text=True, check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                cause = error.strerror if isinstance(error, OSError) else error.stderr.strip()
                raise BuildError(
                    f"the {COUNT} {kind}s from {first} cannot be used here ({cause}); "
                    f"grant a range that this machine or container has in /etc/sub{kind}"
                ) from None


def _await_namespace(lines: Iterator[str]) -> None:
    output = []
    for line in lines:
        if line == "unmapped":
            return
        output.append(line)
    raise BuildError(f"a user namespace cannot be made ({'; '.join(output)}); {namespace_remedy()}")


def lines_of(pipe: int, stop: threading.Event) -> Iterator[str]:
    poller = select.poll()
    poller.register(pipe, select.POLLIN)
    rest = b""
    while not stop.is_set():
        if not poller.poll(_POLL_SECONDS * 1000):
            continue
        if not (chunk := os.read(pipe, 1 << 16)):
            yield from rest.decode(errors="replace").splitlines()
            return
        *whole, rest = (rest + chunk).split(b"\n")
        yield from (line.decode(errors="replace").rstrip() for line in whole)
    raise StoppedError("the build was stopped")
