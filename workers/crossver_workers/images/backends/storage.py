"""Defines where the roots of images are built and kept, which is the cache's own folders or a container engine."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from crossver.domain.targets.sources import Source
from crossver_workers.image_roots import Root
from crossver_workers.images.backends.builder import OnLine
from crossver_workers.images.cache.generations import Built
from crossver_workers.images.inspection.versions import Probe


@dataclass(frozen=True, slots=True)
class BuildContext:
    """Holds everything that one build needs."""

    source: Source
    base: Built | None
    """This is the generation of the source's base. Nothing removes it during the build."""
    folder: Path
    """This folder starts empty and is private to the build. Renaming it publishes the generation."""
    lock: int
    """The build's processes inherit this descriptor, so that the recipe folder stays locked until the last has ended.
    """
    log: Path
    probe: Probe
    report: Callable[[str], None]
    stop: threading.Event
    cache: Path
    """This is the top folder of the image cache."""


class Storage(Protocol):
    @property
    def name(self) -> str:
        """Returns the name of its folder in the cache. Raises SandboxError if this user can have no images."""

    def holds(self, root: Root) -> bool: ...

    def build(self, context: BuildContext) -> Built:
        """Raises BuildError or StoppedError. The image that it returns has passed its smoke test and is on disk."""

    def pack(self, generation: Path, root: Root, pipe: int, on_line: OnLine, stop: threading.Event) -> None:
        """Writes one of a generation's roots to the pipe as a flat tar, with the owners that a sandbox sees.

        Raises StepError once it has passed the cause to `on_line`.
        """

    def clear(self, folder: Path, lock: int) -> None:
        """Removes a build's folder, whatever it is now called, with everything that the build made before it ended."""
