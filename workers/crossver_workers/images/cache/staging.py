"""Locks a recipe folder, provides its staging folder to build in, and clears what dead builds left."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crossver.domain.errors import BuildError, StoppedError
from crossver_workers.images.backends.storage import Storage
from crossver_workers.made_once import try_lock

STAGING = "staging"
LOCK = "lock"
LOG = "build.log"
COMPILER_CACHE = "compiler-cache.tar"
MARKER = "made-by-crossver"
"""This file marks a recipe folder. It holds the folder's name, and its modification time is that of the last use."""
_POLL_SECONDS = 0.1


@contextmanager
def locked(recipe_folder: Path, report: Callable[[str], None], stop: threading.Event) -> Iterator[int]:
    """Keeps other threads and processes from building in this recipe folder, or collecting from it."""
    waited = False
    while True:
        # The folder is created on every try, because a collection may have removed it during the wait.
        with suppress(FileNotFoundError):
            recipe_folder.mkdir(exist_ok=True)
            (recipe_folder / MARKER).touch()
            if not (recipe_folder / MARKER).stat().st_size:
                (recipe_folder / MARKER).write_text(recipe_folder.name, encoding="ascii")
        with locked_if_free(recipe_folder) as lock:
            if lock is not None:
                yield lock
                return
        if not waited:
            report("waiting for another build")
        waited = True
        if stop.wait(_POLL_SECONDS):
            raise StoppedError("the build was stopped")


@contextmanager
def locked_if_free(recipe_folder: Path) -> Iterator[int | None]:
    try:
        lock = os.open(recipe_folder / LOCK, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    except FileNotFoundError:
        if not recipe_folder.parent.is_dir():
            raise
        yield None
        return
    try:
        yield lock if try_lock(lock) and os.fstat(lock).st_nlink else None
    finally:
        os.close(lock)


@contextmanager
def staged(recipe_folder: Path, storage: Storage, lock: int) -> Iterator[Path]:
    """Yields an empty folder to build in. It is removed afterwards, unless it was renamed."""
    clear_remains(recipe_folder, storage, lock)
    _sweep(recipe_folder.parent, storage)
    (recipe_folder / STAGING).mkdir()
    try:
        yield recipe_folder / STAGING
    finally:
        # An error here must not hide the build's own failure. The next build tries to clear it again.
        with suppress(BuildError, OSError):
            clear_remains(recipe_folder, storage, lock)


def clear_remains(recipe_folder: Path, storage: Storage, lock: int) -> None:
    if is_folder(recipe_folder / STAGING):
        storage.clear(recipe_folder / STAGING, lock)


def recipe_folders_in(folder: Path) -> list[Path]:
    return sorted(mark.parent for mark in folder.glob(f"*/{MARKER}") if is_folder(mark.parent))


def is_original(recipe_folder: Path) -> bool:
    """Tells a recipe folder from a user's copy of one.

    A copy is not crossver's to remove, and in an engine it names the same images as the original.
    """
    try:
        name = (recipe_folder / MARKER).read_bytes()
    except OSError:
        return False
    # The marker may be empty, because it is created before it is written.
    return (
        name == os.fsencode(recipe_folder.name)
        if name
        else bool(re.fullmatch(r"[\w+-]+-[0-9a-f]{12}", recipe_folder.name))
    )


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _sweep(storage_folder: Path, storage: Storage) -> None:
    """Clears dead builds from every recipe folder, because a killed build's source may never be built again."""
    for recipe_folder in recipe_folders_in(storage_folder):
        if (recipe_folder / STAGING).exists() and is_original(recipe_folder):
            with suppress(BuildError, OSError), locked_if_free(recipe_folder) as lock:
                if lock is not None:
                    clear_remains(recipe_folder, storage, lock)
