"""Stores each root as an EROFS file inside its generation. The owners are numbers in that file, not the host's ids."""

import os
import shutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from crossver_workers.image_roots import Root
from crossver_workers.images.backends.builder import OnLine, Step
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.cache.generations import Built

RunStep: TypeAlias = Callable[[Path, Step, OnLine, threading.Event], None]
"""It runs the step on a disk, and writes the changes into that disk. It raises what `Tree.run` does."""
UnpackPackages: TypeAlias = Callable[[Path, Sequence[str], str, str], None]
"""It unpacks packages of this machine's distribution into a folder. Its SandboxError has their purpose and a remedy."""


@dataclass(frozen=True, slots=True)
class DiskStorage:
    """The build code is imported late, because most commands only look images up and must start quickly."""

    run_step: RunStep
    unpack_packages: UnpackPackages | None
    """This is None on a machine without apt."""

    @property
    def name(self) -> str:
        return f"disks-{os.geteuid()}"

    def holds(self, root: Root) -> bool:
        return isinstance(root, Path) and root.is_file()

    def build(self, context: BuildContext) -> Built:
        from crossver_workers.images.backends.disk.builder import DiskBuilder
        from crossver_workers.images.building import build

        return build.build(context, DiskBuilder(context, self))

    def pack(self, generation: Path, root: Root, pipe: int, on_line: OnLine, stop: threading.Event) -> None:
        from crossver_workers import erofs

        assert isinstance(root, Path)
        with root.open("rb") as disk, open(pipe, "wb", closefd=False) as stream:
            erofs.write_tar(disk, stream)

    def clear(self, folder: Path, lock: int) -> None:
        from crossver_workers.images import origins

        origins.clear_remains(folder)
        shutil.rmtree(folder)
