"""Packs the tar that copies a spec's files into a container, and unpacks the one that brings its reports out."""

import io
import re
import shlex
import tarfile
import time
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO

from crossver.domain.errors import SandboxError
from crossver.domain.reproducers.model import User
from crossver.domain.text.quoting import quoted
from crossver_workers.id_mapping import ID_OF
from crossver_workers.sandbox.containers.options import SCRATCH
from crossver_workers.sandbox.interface import MIB, PROCESS_MARGIN, REPORTS, WORK, File, SandboxSpec

HERE = "/run/crossver/engine"
SHELL = Path(__file__).with_name("shell")

_MAX_REPORTS_SIZE = 64 * MIB


def packed(spec: SandboxSpec, without: Iterable[str] = ()) -> bytes:
    files = [file for file in (*_own_files(spec), *spec.files) if file.path not in set(without)]
    folders = {WORK: User.TESTER, REPORTS: User.ROOT}
    for file in files:
        # The engine creates other missing folders as root's. A tar entry would also change one that the image has.
        for folder in map(str, reversed(PurePosixPath(file.path).parents)):
            if folder.startswith(tuple(f"{place}/" for place in SCRATCH)):
                folders.setdefault(folder, file.owner)
    return _archive(files, folders, fifos=[f"{HERE}/{name}" for name in ("stdout", "stderr", "left")])


def work_folder() -> bytes:
    """Returns an archive that only makes `tester` the owner of the work folder."""
    return _archive([], {WORK: User.TESTER}, [])


def unpacked_reports(stream: IO[bytes], most: int) -> tuple[dict[str, bytes], bool]:
    """Returns the start of each regular file, and whether the whole archive was read.

    Reading stops early because a sparse file can be far too long to skip.
    """
    reports: dict[str, bytes] = {}
    room = _MAX_REPORTS_SIZE
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            _, _, name = entry.name.partition("/")
            if "/" not in name and entry.islnk():
                reports[name] = reports.get(entry.linkname.partition("/")[2], b"")
            elif "/" not in name and entry.isfile() and (content := archive.extractfile(entry)):
                reports[name] = content.read(most)
            room -= max(entry.size, tarfile.BLOCKSIZE)
            if room < 0:
                return reports, False
    return reports, True


def _own_files(spec: SandboxSpec) -> Iterator[File]:
    yield File(f"{HERE}/spec.sh", _in_shell(spec).encode(errors="surrogateescape"))
    for name in (
        "reset_environment.sh",
        "init.sh",
        "watcher.sh",
        *(("run_on_console.sh", "attach.sh") if spec.console else ()),
    ):
        yield File(f"{HERE}/{name}", _shipped(name))
    if spec.console:
        yield from (File(f"{HERE}/{user.value}.{kind}", b"", 0o644, user) for user in User for kind in ("asks", "env"))


def _in_shell(spec: SandboxSpec) -> str:
    for name in spec.env:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise SandboxError(f"a container's shell cannot set a variable that is called {quoted(name)}")
    values = {
        "AS": spec.user.value,
        "MEMORY_KIB": spec.caps.memory // 1024,
        "MAX_TASKS": spec.caps.processes - PROCESS_MARGIN,
        "REPORTS": REPORTS,
        "SCRATCH": " ".join(SCRATCH),
    }
    # The spec's variables are set last, in the command's own process, so that they cannot affect init.sh.
    return "\n".join(
        [
            *(f"{name}={shlex.quote(str(value))}" for name, value in values.items()),
            f"set -- {shlex.join(f'{REPORTS}/{name}' for name in spec.stages)}",
            "start() {",
            f"PATH={shlex.quote(spec.env.get('PATH', '/usr/bin:/bin'))}",
            f"command -v -- {shlex.quote(spec.argv[0])} >/dev/null || {{ say absent; exit; }}",
            *(f"export {name}={shlex.quote(value)}" for name, value in {**spec.env, "PWD": WORK}.items()),
            f"exec {shlex.join(spec.argv)} 2>&4 3>&- 4>&- 5<&- 6>&- 7>&-",
            "}\n",
        ]
    )


@cache
def _shipped(name: str) -> bytes:
    return (SHELL / name).read_bytes()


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
