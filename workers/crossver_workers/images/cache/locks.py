"""Protects a generation from collection, either by a process's lock on it or by a run's pin."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from crossver.domain.targets.sources import Pin
from crossver_workers.images.cache.generations import MANIFEST, Built

PINS = "pins"


def hold(generation: Path) -> BinaryIO | None:
    """Locks the generation until the returned file is closed or the process dies. Returns None if it is gone."""
    manifest = generation / MANIFEST
    with suppress(FileNotFoundError):
        file = manifest.open("rb")
        # A collector has the lock only for as long as it takes to rename the folder.
        fcntl.flock(file, fcntl.LOCK_SH)
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(file.fileno()), manifest.stat()):
                return file
        file.close()
    return None


def first_held(get: Callable[[], Built]) -> tuple[Built, BinaryIO]:
    """Gets a generation and holds it, and tries again if it is collected between those two steps."""
    while True:
        if file := hold((built := get()).path):
            return built, file


@contextmanager
def unless_held(generation: Path) -> Iterator[bool]:
    """Yields whether nobody holds the generation. If so, nobody can take a hold or add a pin meanwhile."""
    with (generation / MANIFEST).open("r+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            free = False
        else:
            free = True
        yield free


def add_pin(generation: Path, pin: Pin) -> None:
    """Pins a generation that the caller holds. A run's first pin in a recipe folder is never replaced."""
    (generation.parent / PINS).mkdir(exist_ok=True)
    # A symbolic link gets its name and its text in one step, and needs no free block on a full disk.
    with suppress(FileExistsError):
        os.symlink(f"{generation.name} {pin.until.timestamp():.0f}", generation.parent / PINS / pin.run)


def pinned(recipe_folder: Path, run: str) -> tuple[Path, Pin] | None:
    try:
        number, until = map(int, os.readlink(recipe_folder / PINS / run).split())
    except (OSError, ValueError):
        return None
    return recipe_folder / str(number), Pin(run, datetime.fromtimestamp(until, UTC))


def pins_in(recipe_folder: Path) -> list[tuple[Path, Pin]]:
    return [found for path in sorted((recipe_folder / PINS).glob("*")) if (found := pinned(recipe_folder, path.name))]


def drop_pin(recipe_folder: Path, run: str) -> None:
    (recipe_folder / PINS / run).unlink(missing_ok=True)
