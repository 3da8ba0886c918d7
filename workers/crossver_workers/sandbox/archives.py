"""Packs the tar that copies files into a container or a virtual machine, and unpacks the one with its reports."""

import io
import tarfile
import time
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import IO

from crossver.domain.reproducers.model import User
from crossver_workers.id_mapping import ID_OF
from crossver_workers.sandbox.interface import MIB, REPORTS, WORK, File

SCRATCH = {WORK: "755", "/tmp": "1777", "/var/tmp": "1777", "/dev/shm": "1777"}
"""Each of these folders is a tmpfs with the given mode."""

MAX_REPORTS_SIZE = 64 * MIB


def packed(files: Sequence[File], fifos: Iterable[str] = ()) -> bytes:
    folders = {WORK: User.TESTER, REPORTS: User.ROOT}
    for file in files:
        # Other missing folders are created as root's. A tar entry would also change one that the image has.
        for folder in map(str, reversed(PurePosixPath(file.path).parents)):
            if folder.startswith(tuple(f"{place}/" for place in SCRATCH)):
                folders.setdefault(folder, file.owner)
    return _archive(files, folders, fifos)


def work_folder() -> bytes:
    """Returns an archive that only makes `tester` the owner of the work folder."""
    return _archive([], {WORK: User.TESTER}, [])


def unpacked_reports(stream: IO[bytes], most: int) -> tuple[dict[str, bytes], bool]:
    """Returns the start of each regular file, and whether the whole archive was read.

    Reading stops early because a sparse file can be far too long to skip.
    """
    reports: dict[str, bytes] = {}
    room = MAX_REPORTS_SIZE
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            _, _, name = entry.name.partition("/")
            if "/" not in name and entry.islnk():
                reports[name] = reports.get(entry.linkname.partition("/")[2], b"")
            elif "/" not in name and entry.isfile() and (content := archive.extractfile(entry)):
                reports[name] = content.read(min(most, MAX_REPORTS_SIZE))
            room -= max(entry.size, len(reports.get(name, b"")), tarfile.BLOCKSIZE)
            if room < 0:
                return reports, False
    return reports, True


def _archive(files: Iterable[File], folders: dict[str, User], fifos: Iterable[str]) -> bytes:
    packing = io.BytesIO()
    with tarfile.open(fileobj=packing, mode="w") as archive:
        for path, owner in folders.items():
            archive.addfile(_entry(path, tarfile.DIRTYPE, 0o755, owner))
        for path in fifos:
            archive.addfile(_entry(path, tarfile.FIFOTYPE, 0o666, User.ROOT))
        for file in files:
            entry = _entry(file.path, tarfile.REGTYPE, file.mode, file.owner)
            entry.size = len(file.content)
            archive.addfile(entry, io.BytesIO(file.content))
    return packing.getvalue()


def _entry(path: str, kind: bytes, mode: int, owner: User) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(path.lstrip("/"))
    entry.type, entry.mode, entry.mtime = kind, mode, int(time.time())
    entry.uid = entry.gid = ID_OF[owner]
    return entry
