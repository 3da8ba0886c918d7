"""Turns an image, a root file system or a Containerfile into one flat tar that is safe to unpack."""

import io
import tarfile
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import Source
from crossver.domain.text.quoting import printable
from crossver_workers.images.export.label import Label
from crossver_workers.images.origins import fetching, oci, rootfs
from crossver_workers.images.origins.streams import BadOriginError
from crossver_workers.images.origins.tree import FileTree

__all__ = ["NETWORK_FILES", "Origin", "clear_remains", "flatten"]

_SCRATCH = "flattening-"
# An origin's own copies come from the machine that made it, or link to a resolver that is not running.
NETWORK_FILES = {
    "etc/hostname": b"sandbox\n",
    "etc/hosts": b"127.0.0.1 localhost\n::1 localhost\n",
    "etc/resolv.conf": b"",
}


@dataclass(frozen=True, slots=True)
class Origin:
    digest: Digest
    """The digest covers the files and the environment, but not their times or how they were packed."""
    env: Mapping[str, str]
    exported: Label | None = None


def flatten(source: Source, archive: Path, on_line: Callable[[str], None], stop: threading.Event) -> Origin:
    """Writes the tar to `archive`. Raises BuildError or StoppedError, and then leaves nothing."""
    try:
        with (
            tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=archive.parent) as scratch,
            tempfile.TemporaryFile(dir=scratch) as spool,
        ):
            tree = FileTree(spool, on_line, stop)
            env, exported = _fill(tree, source, fetching.FetchContext(Path(scratch), on_line, stop))
            if tree.is_empty:
                raise BadOriginError("holds no files")
            for name, text in NETWORK_FILES.items():
                tree.add(tarfile.TarInfo(name), io.BytesIO(text))
            with archive.open("wb") as file:
                return Origin(digest_of(canonical([tree.write(file), env])), env, exported)
    except BaseException as error:
        archive.unlink(missing_ok=True)
        if isinstance(error, BadOriginError):
            name = source.archive or source.image or source.rootfs or source.containerfile
            raise BuildError(printable(f"{name} {error}")) from None
        raise


def clear_remains(folder: Path) -> None:
    """Removes what a `flatten` into this folder left in an engine, if it was killed."""
    for scratch in folder.glob(f"{_SCRATCH}*"):
        fetching.forget(scratch)


def _fill(tree: FileTree, source: Source, context: fetching.FetchContext) -> tuple[dict[str, str], Label | None]:
    if source.rootfs:
        rootfs.read(Path(source.rootfs), tree, context.scratch, context.stop)
        return {}, None
    image = Path(source.archive) if source.archive else fetching.fetch(source, context)
    return oci.read(image, tree, context.scratch, context.stop)
