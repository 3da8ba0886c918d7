"""Builds trees as disk files inside the build's folder."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import Source
from crossver_workers import erofs
from crossver_workers.image_roots import Root
from crossver_workers.images.backends.builder import OnLine, Step
from crossver_workers.images.backends.disk.storage import RunStep
from crossver_workers.images.backends.storage import BuildContext

_FIRST = "root"
PULLER = "skopeo"
"""Of the programs that fetch a suite, only this one needs neither a subuid range nor a user namespace."""
BY_EXPORT = (
    'run "crossver targets export SEL FILE" where it is built, '
    'and "crossver targets add NAME --image oci-archive:FILE" here'
)


@dataclass(frozen=True, slots=True)
class DiskBuilder:
    context: BuildContext
    run_step: RunStep

    def bootstrap(self, source: Source, on_line: OnLine) -> None:
        if not shutil.which(PULLER):
            raise BuildError(
                f"without bubblewrap or an engine, only {PULLER} can fetch a suite; install it, or {BY_EXPORT}"
            )

    def unpack(self, archive: Path, on_line: OnLine) -> "DiskTree":
        tree = DiskTree(self, _FIRST)
        with archive.open("rb") as tar, tree.root.open("wb") as disk:
            writer = erofs.Writer(disk)
            writer.add_tar(tar)
            writer.finish()
        return tree

    def adopt(self, whole: Root, on_line: OnLine) -> "DiskTree":
        assert isinstance(whole, Path)
        shutil.copyfile(whole, (tree := DiskTree(self, _FIRST)).root)
        return tree

    def finish(self, on_line: OnLine) -> None:
        for disk in self.context.folder.glob("*.erofs"):
            with disk.open("rb") as file:
                os.fsync(file.fileno())


@dataclass(frozen=True, slots=True)
class DiskTree:
    builder: DiskBuilder
    name: str

    @property
    def root(self) -> Path:
        return self.builder.context.folder / f"{self.name}.erofs"

    def run(self, step: Step, on_line: OnLine) -> None:
        self.builder.run_step(self.root, step, on_line, self.builder.context.stop)

    def branch(self, name: str, on_line: OnLine) -> "DiskTree":
        shutil.copyfile(self.root, (tree := DiskTree(self.builder, name)).root)
        return tree
