"""Makes a cached file or folder that threads and processes may all want at the same moment."""

import fcntl
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from crossver.domain.errors import StoppedError

_POLL_SECONDS = 0.05


def made_once(path: Path, make: Callable[[Path], None], stop: Event) -> Path:
    """If the path is missing, calls `make` with another one to create, which is renamed once it is whole."""
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.with_name(f"{path.name}.lock"), stop):
        if not path.exists():
            draft = path.with_name(f"{path.name}.draft")
            _remove(draft)
            try:
                make(draft)
                draft.rename(path)
            finally:
                _remove(draft)
    return path


@contextmanager
def locked(path: Path, stop: Event) -> Iterator[None]:
    with path.open("ab") as file:
        while not try_lock(file.fileno()):
            if stop.wait(_POLL_SECONDS):
                raise StoppedError("stopped before the sandbox started")
        yield


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
