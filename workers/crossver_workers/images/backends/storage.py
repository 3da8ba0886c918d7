"""Where the roots of images are made and kept: in the cache's own folders, or in a container engine."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from crossver.domain.targets.sources import Source
from crossver_workers.images.cache.generations import Built
from crossver_workers.images.inspection.versions import Probe
from crossver_workers.roots import Root


@dataclass(frozen=True, slots=True)
class BuildContext:
    """One build."""

    source: Source
    base: Built | None
    """The generation of the source's base, which nothing removes meanwhile."""
    folder: Path
    """Empty, and private to the build. It becomes the generation, by a rename."""
    lock: int
    """A descriptor for the build's processes to inherit, so that the shelf stays locked until the last has ended."""
    log: Path
    probe: Probe
    report: Callable[[str], None]
    stop: threading.Event


class Storage(Protocol):
    @property
    def name(self) -> str:
        """Of its folder in the cache. Raises SandboxError where this user can have no images."""

    def holds(self, root: Root) -> bool: ...

    def build(self, job: BuildContext) -> Built:
        """Raises BuildError or StoppedError. What it returns has passed its smoke test, and is on the disk."""

    def clear(self, folder: Path, lock: int) -> None:
        """Removes a job's folder, under whatever name, with all that its build made, however far that got."""
