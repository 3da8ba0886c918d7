"""Keeps a build's steps from running as the host's root, and keeps the mapped host ids out of the image."""

import os
import tarfile
from collections.abc import Iterator
from pathlib import Path

from crossver_workers.container_engines import Engine
from crossver_workers.id_mapping import COUNT, IdRange, id_range


def range_for(engine: Engine) -> IdRange | None:
    """Returns None if the engine is rootless or in a virtual machine, and for docker, whose daemon decides."""
    if engine.name != "podman" or os.geteuid() != 0:
        return None
    spared = engine.ask("info", "--format", "{{.Host.ServiceIsRemote}} {{.Host.Security.Rootless}}")
    return None if "true" in spared else id_range()


def options(ids: IdRange) -> tuple[str, ...]:
    return f"--uidmap=0:{ids.uid}:{COUNT}", f"--gidmap=0:{ids.gid}:{COUNT}"


def kept_host_ids(engine: Engine, image: str, ids: IdRange) -> bool:
    """Detects host ids in an image. podman commits files with those ids when the kernel uses id-mapped mounts."""
    return any(_shifted(path.lstat().st_uid, ids.uid) for path in _top_layer(engine, "image", image))


def restore(engine: Engine, container: str, ids: IdRange) -> None:
    """Restores the owners that the container saw. It has ended, so nothing can swap a folder for a link."""
    for path in _top_layer(engine, "container", container):
        facts = path.lstat()
        uid = facts.st_uid - ids.uid if _shifted(facts.st_uid, ids.uid) else -1
        gid = facts.st_gid - ids.gid if _shifted(facts.st_gid, ids.gid) else -1
        os.chown(path, uid, gid, follow_symlinks=False)


def restore_in_archive(archive: Path) -> None:
    """Restores the owners in an exported container, which has the host's ids too. The lowest id is its root's."""
    with tarfile.open(archive) as exported:
        ids = IdRange(min(each.uid for each in exported), min(each.gid for each in exported))
        if ids.uid < COUNT:
            return
        archive.unlink()
        with tarfile.open(archive, "x") as fixed:
            for member in exported:
                member.uid, member.gid, member.pax_headers = member.uid - ids.uid, member.gid - ids.gid, {}
                fixed.addfile(member, exported.extractfile(member) if member.isreg() else None)


def _shifted(owner: int, first: int) -> bool:
    return first <= owner < first + COUNT


def _top_layer(engine: Engine, kind: str, name: str) -> Iterator[Path]:
    """Yields nothing if the storage driver keeps no layers in folders. Such a driver uses no id-mapped mounts."""
    top = engine.ask(kind, "inspect", "--format", '{{index .GraphDriver.Data "UpperDir"}}', name)
    for folder, folders, files in os.walk(top) if os.path.isabs(top) else ():
        yield from (Path(folder, each) for each in (*folders, *files))
