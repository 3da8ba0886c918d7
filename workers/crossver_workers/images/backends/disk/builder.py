"""Builds trees as disk files inside the build's folder."""

import logging
import os
import shutil
import stat
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from crossver.domain.errors import BuildError, SandboxError
from crossver.domain.targets.sources import Source
from crossver_workers import erofs
from crossver_workers.image_roots import Root
from crossver_workers.images import origins
from crossver_workers.images.additions import mounts
from crossver_workers.images.backends.builder import MOUNT_POINT, OnLine, Step
from crossver_workers.images.backends.disk.storage import DiskStorage, UnpackPackages
from crossver_workers.images.backends.folder.bootstrap import Bootstrap
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.building import suites
from crossver_workers.images.building.steps import script, text_of

logger = logging.getLogger(__name__)

_FIRST = "root"
_INSTALLED = "/tmp/root"
"""bootstrap.sh leaves the suite here."""
PULLER = "skopeo"
"""Of the programs that pull an image, only this one needs neither a subuid range nor a user namespace."""
COST = "each default suite takes about 2 GiB of disk and, without KVM, 10 minutes or more"
BY_EXPORT = (
    'run "crossver targets export SEL FILE" where it is built, '
    'and "crossver targets add NAME --image oci-archive:FILE" here'
)


@dataclass(frozen=True, slots=True)
class DiskBuilder:
    context: BuildContext
    storage: DiskStorage

    def bootstrap(self, source: Source, on_line: OnLine) -> "DiskTree | None":
        """Runs mmdebstrap in the virtual machine, so the image is the one that a host with privileges would build."""
        if not self.storage.unpack_packages:
            if shutil.which(PULLER):
                return None
            raise BuildError(f"without bubblewrap or an engine, a suite takes apt or {PULLER}; get one, or {BY_EXPORT}")
        logger.warning("%s is built in a virtual machine, where %s; --on names fewer targets", source.name, COST)
        on_line("== fetching mmdebstrap")
        tools = self._tools(source, self.storage.unpack_packages, on_line)
        on_line("== starting mmdebstrap")
        with mounts.mounted_folder(self.context.folder) as mount:

            def run(text: str, argv: Sequence[str], listen: OnLine) -> None:
                mounts.write_network_settings(mount)
                text = script(f"CROSSVER_MOUNT={MOUNT_POINT}", text_of("backends/disk/settings.sh"), text)
                tools.run(Step(argv[0], text, tuple(argv[1:]), mount, network=True), listen)

            Bootstrap(mount, run, on_line).install(source)
        with tools.root.open("rb") as disk, tempfile.TemporaryFile(dir=self.context.folder) as tar:
            erofs.write_tar(disk, tar, _INSTALLED)
            tools.root.unlink()
            tar.seek(0)
            return self._from_tar(_FIRST, tar)

    def _tools(self, source: Source, unpack_packages: UnpackPackages, on_line: OnLine) -> "DiskTree":
        """Returns a tree with the mmdebstrap of this machine's distribution. Unpacking is enough to make that run."""
        with tempfile.TemporaryDirectory(dir=self.context.folder) as scratch:
            folder, archive = Path(scratch, "tools"), Path(scratch, "tools.tar")
            # A package may put its files on either side of these links.
            for name in ("bin", "sbin", "lib", "lib64"):
                (folder / "usr" / name).mkdir(parents=True)
                (folder / name).symlink_to(f"usr/{name}")
            # A host with i386 enabled would otherwise get two of each, which conflict.
            names = ("?and(?essential,?architecture(amd64))", "mount", *suites.tools(source))
            try:
                unpack_packages(folder, names, "mmdebstrap", f"or {BY_EXPORT}")
            except SandboxError as error:
                raise BuildError(str(error)) from None
            origins.flatten(Source("tools", rootfs=str(folder)), archive, on_line, self.context.stop)
            with archive.open("rb") as tar:
                return self._from_tar("tools", tar)

    def unpack(self, archive: Path, on_line: OnLine) -> "DiskTree":
        with archive.open("rb") as tar:
            return self._from_tar(_FIRST, tar)

    def _from_tar(self, name: str, tar: IO[bytes]) -> "DiskTree":
        with (tree := DiskTree(self, name)).root.open("wb") as disk:
            writer = erofs.Writer(disk)
            writer.add_tar(tar)
            for path, text in origins.NETWORK_FILES.items():
                writer.add(f"/{path}", erofs.Inode(stat.S_IFREG | 0o644), text)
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
        self.builder.storage.run_step(self.root, step, on_line, self.builder.context.stop)

    def branch(self, name: str, on_line: OnLine) -> "DiskTree":
        shutil.copyfile(self.root, (tree := DiskTree(self.builder, name)).root)
        return tree
