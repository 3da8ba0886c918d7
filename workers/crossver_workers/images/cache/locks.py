"""What keeps a generation from being collected: a process's hold on it, or a run's pin."""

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
    """Until what it returns is closed, or the process dies. None if the generation has been collected."""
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
    """Asks again if a collection comes between the answer and the hold."""
    while True:
        if file := hold((built := get()).path):
            return built, file


@contextmanager
def unless_held(generation: Path) -> Iterator[bool]:
    """Whether nobody holds it. If so, nobody can take a hold or add a pin meanwhile."""
    with (generation / MANIFEST).open("r+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            free = False
        else:
            free = True
        yield free


def add_pin(generation: Path, pin: Pin) -> None:
    """Of a generation that the caller holds. The first pin of a run on a shelf stands."""
    (generation.parent / PINS).mkdir(exist_ok=True)
    # A link's text is written with its name in one step, and needs no block of a full disk.
    with suppress(FileExistsError):
        os.symlink(f"{generation.name} {pin.until.timestamp():.0f}", generation.parent / PINS / pin.run)


def pinned(shelf: Path, run: str) -> tuple[Path, Pin] | None:
    try:
        number, until = map(int, os.readlink(shelf / PINS / run).split())
    except (OSError, ValueError):
        return None
    return shelf / str(number), Pin(run, datetime.fromtimestamp(until, UTC))


def pins_on(shelf: Path) -> list[tuple[Path, Pin]]:
    return [found for path in sorted((shelf / PINS).glob("*")) if (found := pinned(shelf, path.name))]


def drop_pin(shelf: Path, run: str) -> None:
    (shelf / PINS / run).unlink(missing_ok=True)
