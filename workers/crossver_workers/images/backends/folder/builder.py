"""The workshop whose trees are folders of the job's, which the range of ids owns."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from crossver.domain.targets.sources import Source
from crossver_workers.ids import id_range
from crossver_workers.images import recipe
from crossver_workers.images.backends.builder import LENT, Hear, Step, StepError
from crossver_workers.images.backends.folder.namespace import Namespace
from crossver_workers.images.backends.storage import Job
from crossver_workers.images.building import host, suites
from crossver_workers.roots import Root

_FIRST = "root"
_ABOVE_THE_SHELLS = 10


class FolderWorkshop:
    def __init__(self, job: Job) -> None:
        host.require_tools()
        # Both this user and the range's root write here. The cache's own mode keeps everyone else out.
        job.folder.chmod(0o777)
        self.folder = job.folder
        self._stop = job.stop
        self._namespace = Namespace(id_range(), job.folder, job.lock)

    def bootstrap(self, source: Source, hear: Hear) -> "FolderTree | None":
        if suites.lack_for(source):
            return None
        # In a file, because any user can read a command line.
        (self.folder / "apt.conf").write_text(host.apt_settings(), encoding="utf-8")
        (self.folder / "apt.conf").chmod(0o644)
        self._script(recipe.text_of("bootstrap.sh"), ("bootstrap.sh", *suites.arguments(source)), hear)
        return FolderTree(self, _FIRST)

    def unpack(self, archive: Path, hear: Hear) -> "FolderTree":
        archive.chmod(0o644)
        self.call(("unpack", f"./{archive.relative_to(self.folder)}"), hear)
        return FolderTree(self, _FIRST)

    def adopt(self, whole: Root, hear: Hear) -> "FolderTree":
        assert isinstance(whole, Path)
        with _opened(whole) as base, _opened(self.folder) as own:
            self.call(("adopt", str(base), str(own)), hear, (base, own))
        return FolderTree(self, _FIRST)

    def finish(self, hear: Hear) -> None:
        self.call(("finish", "."), hear)

    def call(self, arguments: Sequence[str], hear: Hear, descriptors: Sequence[int] = ()) -> None:
        """A function of trees.sh."""
        text = Path(__file__).with_name("trees.sh").read_text(encoding="utf-8")
        self._script(text, ("trees.sh", *arguments), hear, descriptors)

    def _script(self, text: str, argv: Sequence[str], hear: Hear, descriptors: Sequence[int] = ()) -> None:
        # As text, since the range's root may not be able to read where crossver is installed.
        if code := self._namespace.run(("sh", "-c", text, *argv), hear, self._stop, descriptors):
            raise StepError(code)


@dataclass(frozen=True, slots=True)
class FolderTree:
    workshop: FolderWorkshop
    name: str

    @property
    def root(self) -> Root:
        return self.workshop.folder / self.name

    def run(self, step: Step, hear: Hear) -> None:
        lent = f"./{step.lent.relative_to(self.workshop.folder)}" if step.lent else ""
        manner = ("network" if step.network else "none", "names" if step.only_names else "writes")
        self.workshop.call(("step", self.name, *manner, lent, LENT, *step.argv), hear)

    def branch(self, name: str, hear: Hear) -> "FolderTree":
        self.workshop.call(("branch", self.name, name), hear)
        return FolderTree(self.workshop, name)


def bootstrap_to(archive: Path, job: Job, hear: Hear) -> bool:
    """Writes the job's suite as a flat tar, in the job's folder. False where this machine has no means to."""
    if suites.lack_for(job.source):
        return False
    workshop = FolderWorkshop(job)
    workshop.bootstrap(job.source, hear)
    workshop.call(("pack", f"./{archive.relative_to(job.folder)}"), hear)
    return True


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    low = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        high = fcntl.fcntl(low, fcntl.F_DUPFD_CLOEXEC, _ABOVE_THE_SHELLS)
    finally:
        os.close(low)
    try:
        yield high
    finally:
        os.close(high)
