"""Building aside: a shelf's lock, its staging folder, and the remains of builds that died."""

import fcntl
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crossver.domain.errors import BuildError, StoppedError
from crossver_workers.images.backends.storage import Storage

STAGING = "staging"
LOCK = "lock"
LOG = "build.log"
MARK = "made-by-crossver"
"""The file without which a folder is not taken for a shelf. It holds the shelf's name, and the time of its last use."""
_POLL_SECONDS = 0.1


@contextmanager
def locked(shelf: Path, report: Callable[[str], None], stop: threading.Event) -> Iterator[int]:
    """Keeps other threads and processes from building on this shelf, or collecting from it."""
    waited = False
    while True:
        # Anew each time: a collection may have removed the shelf that this was waiting for.
        with suppress(FileNotFoundError):
            shelf.mkdir(exist_ok=True)
            (shelf / MARK).touch()
            if not (shelf / MARK).stat().st_size:
                (shelf / MARK).write_text(shelf.name, encoding="ascii")
        with locked_if_free(shelf) as lock:
            if lock is not None:
                yield lock
                return
        if not waited:
            report("waiting for another build")
        waited = True
        if stop.wait(_POLL_SECONDS):
            raise StoppedError("the build was stopped")


@contextmanager
def locked_if_free(shelf: Path) -> Iterator[int | None]:
    try:
        lock = os.open(shelf / LOCK, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    except FileNotFoundError:
        if not shelf.parent.is_dir():
            raise
        yield None
        return
    try:
        yield lock if _take(lock) and os.fstat(lock).st_nlink else None
    finally:
        os.close(lock)


@contextmanager
def staged(shelf: Path, storage: Storage, lock: int) -> Iterator[Path]:
    """An empty folder to build in. It is removed afterwards, unless it was renamed."""
    clear_remains(shelf, storage, lock)
    _sweep(shelf.parent, storage)
    (shelf / STAGING).mkdir()
    try:
        yield shelf / STAGING
    finally:
        # The build's own failure is the one to tell; the next build tries this again.
        with suppress(BuildError, OSError):
            clear_remains(shelf, storage, lock)


def clear_remains(shelf: Path, storage: Storage, lock: int) -> None:
    if is_folder(shelf / STAGING):
        storage.clear(shelf / STAGING, lock)


def shelves_in(folder: Path) -> list[Path]:
    return sorted(mark.parent for mark in folder.glob(f"*/{MARK}") if is_folder(mark.parent))


def is_original(shelf: Path) -> bool:
    """A copy is its maker's, and in an engine it names the same images as the original."""
    try:
        name = (shelf / MARK).read_bytes()
    except OSError:
        return False
    # A mark is made before it is written.
    return name == os.fsencode(shelf.name) if name else bool(re.fullmatch(r"[\w+-]+-[0-9a-f]{12}", shelf.name))


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _sweep(shelves: Path, storage: Storage) -> None:
    """A source whose build was killed may never be asked for again."""
    for shelf in shelves_in(shelves):
        if (shelf / STAGING).exists() and is_original(shelf):
            with suppress(BuildError, OSError), locked_if_free(shelf) as lock:
                if lock is not None:
                    clear_remains(shelf, storage, lock)


def _take(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
