"""Runs one of this machine's programs for as long as it takes, or until the build is stopped."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from crossver.domain.errors import BuildError
from crossver_workers.images.backends.folder.namespace import lines_of

_GRACE_SECONDS = 5


def run(
    argv: Sequence[str],
    on_line: Callable[[str], None],
    stop: threading.Event,
    *,
    folder: Path | None = None,
    lock: int | None = None,
    output: int | None = None,
) -> int:
    """Calls `on_line` with each line of output, and returns the exit code. The program's input stays open and empty.

    If `output` is given, the standard output goes to that descriptor, and only the errors to `on_line`.
    """
    try:
        process = subprocess.Popen(
            argv,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if output is None else output,
            stderr=subprocess.STDOUT if output is None else subprocess.PIPE,
            pass_fds=[] if lock is None else [lock],
            start_new_session=True,
        )
    except OSError as error:
        raise BuildError(f"{argv[0]} cannot be run: {error.strerror}") from None
    with process:
        said = process.stdout or process.stderr
        assert said
        try:
            for line in lines_of(said.fileno(), stop):
                on_line(line)
            return process.wait()
        finally:
            _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    """Signals the children first, because `podman build` cleans up after a dead step but not after a signal."""
    assert process.stdin
    process.stdin.close()
    children = _children(process.pid) if process.poll() is None else []
    for pids, number in (
        (children, signal.SIGTERM),
        ([-process.pid], signal.SIGTERM),
        ([-process.pid], signal.SIGKILL),
    ):
        if pids and process.poll() is None:
            for pid in pids:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, number)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)


def _children(pid: int) -> list[int]:
    try:
        return [
            int(child) for each in Path(f"/proc/{pid}/task").glob("*/children") for child in each.read_text().split()
        ]
    except OSError:
        return []
