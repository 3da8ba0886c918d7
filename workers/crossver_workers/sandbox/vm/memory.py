"""Lets only as many virtual machines run at once as this host has memory for, across threads and processes."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event

from crossver.domain.errors import StoppedError
from crossver_workers.made_once import locked, try_lock

_POLL_SECONDS = 0.2


@contextmanager
def reserved(folder: Path, size: int, stop: Event) -> Iterator[None]:
    """Waits until the size is free. One machine may always run, since a guest takes only the pages that it touches.

    A reservation is a locked file that is named after its size, so that of a dead process counts for nothing.
    """
    folder = folder / f"running-{os.uname().nodename}"
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        while True:
            with locked(folder / "lock", stop):
                taken = sum(map(_held, folder.glob("*-*")))
                if not taken or taken + size <= available():
                    file = undo.enter_context(tempfile.NamedTemporaryFile(prefix=f"{size}-", dir=folder, delete=False))
                    # This comes before the file is closed, after which anyone may remove it.
                    undo.callback(Path(file.name).unlink, missing_ok=True)
                    try_lock(file.fileno())
                    break
            if stop.wait(_POLL_SECONDS):
                raise StoppedError("stopped before the sandbox started")
        yield


def available() -> int:
    """Heeds the limits of this process's cgroup too, which a login node or a container sets."""
    found = re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text(encoding="ascii"))
    limits = [int(found[1]) * 1024 if found else 0]
    for line in Path("/proc/self/cgroup").read_text(encoding="utf-8").splitlines():
        _, controllers, path = line.split(":", 2)
        for group in (Path(path), *Path(path).parents) if controllers in ("", "memory") else ():
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            with suppress(OSError, ValueError):
                limits.append(int(Path(f"/sys/fs/cgroup/{controllers}/{group}/{name}").read_bytes()))
    return min(limits)


def _held(reservation: Path) -> int:
    with suppress(FileNotFoundError), reservation.open("r+b") as file:
        if not try_lock(file.fileno()):
            return int(reservation.name.partition("-")[0])
        reservation.unlink()
    return 0
