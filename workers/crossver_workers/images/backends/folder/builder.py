"""Builds trees as folders inside the build's folder, owned by the id range."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from crossver.domain.targets.sources import Source
from crossver_workers.id_mapping import id_range
from crossver_workers.image_roots import Root
from crossver_workers.images.backends.builder import MOUNT_POINT, OnLine, Step, StepError
from crossver_workers.images.backends.folder.bootstrap import Bootstrap
from crossver_workers.images.backends.folder.namespace import Namespace
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.building import host, suites

_FIRST = "root"
FIRST_SPARE_DESCRIPTOR = 10


class FolderBuilder:
    def __init__(self, context: BuildContext) -> None:
        host.require_tools()
        self.folder = context.folder
        self._stop = context.stop
        self._namespace = Namespace(id_range(), context.folder, context.lock)
        self._namespace.prepare_folder(context.stop)

    def bootstrap(self, source: Source, on_line: OnLine) -> "FolderTree | None":
        if suites.missing_packages(source):
            return None
        Bootstrap(self.folder, self._script, on_line).install(source)
        return FolderTree(self, _FIRST)

    def unpack(self, archive: Path, on_line: OnLine) -> "FolderTree":
        archive.chmod(0o644)
        self.call(("unpack", f"./{archive.relative_to(self.folder)}"), on_line)
        return FolderTree(self, _FIRST)

    def adopt(self, whole: Root, on_line: OnLine) -> "FolderTree":
        assert isinstance(whole, Path)
        with _opened(whole) as base, _opened(self.folder) as own:
            self.call(("adopt", str(base), str(own)), on_line, (base, own))
        return FolderTree(self, _FIRST)

    def finish(self, on_line: OnLine) -> None:
        self.call(("finish", "."), on_line)

    def call(self, arguments: Sequence[str], on_line: OnLine, descriptors: Sequence[int] = ()) -> None:
        """Calls a function in trees.sh."""
        text = Path(__file__).with_name("trees.sh").read_text(encoding="utf-8")
        self._script(text, ("trees.sh", *arguments), on_line, descriptors)

    def _script(self, text: str, argv: Sequence[str], on_line: OnLine, descriptors: Sequence[int] = ()) -> None:
        # The script is passed as text, because the range's root may be unable to read crossver's own files.
        if code := self._namespace.run(("sh", "-c", text, *argv), on_line, self._stop, descriptors):
            raise StepError(code)


@dataclass(frozen=True, slots=True)
class FolderTree:
    builder: FolderBuilder
    name: str

    @property
    def root(self) -> Root:
        return self.builder.folder / self.name

    def run(self, step: Step, on_line: OnLine) -> None:
        mount = f"./{step.mount.relative_to(self.builder.folder)}" if step.mount else ""
        manner = ("network" if step.network else "none", "names" if step.only_names else "writes")
        self.builder.call(("step", self.name, *manner, mount, MOUNT_POINT, *step.argv), on_line)

    def branch(self, name: str, on_line: OnLine) -> "FolderTree":
        self.builder.call(("branch", self.name, name), on_line)
        return FolderTree(self.builder, name)


def bootstrap_to(archive: Path, context: BuildContext, on_line: OnLine) -> bool:
    """Writes the suite as a flat tar in the build's folder. Returns False if this machine lacks the tools."""
    if suites.missing_packages(context.source):
        return False
    builder = FolderBuilder(context)
    builder.bootstrap(context.source, on_line)
    builder.call(("pack", f"./{archive.relative_to(context.folder)}"), on_line)
    return True


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    low = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        high = fcntl.fcntl(low, fcntl.F_DUPFD_CLOEXEC, FIRST_SPARE_DESCRIPTOR)
    finally:
        os.close(low)
    try:
        yield high
    finally:
        os.close(high)
