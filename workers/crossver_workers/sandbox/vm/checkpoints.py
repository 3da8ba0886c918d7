"""Saves an emulated machine in which a cluster has booted, so that cells with the same cluster can go on from there.

The guest's clock goes on from there too, since Slurm would react to a jump. So a checkpoint expires on the hour.
"""

import os
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from crossver.domain.errors import SandboxError
from crossver.domain.targets.sources import CleanupResult, Leftover
from crossver_workers.sandbox import archives
from crossver_workers.sandbox.interface import CHECKPOINT, File, SandboxSpec
from crossver_workers.sandbox.vm import snapshots
from crossver_workers.sandbox.vm.guest import IN_CACHE, SHELL, guest_in
from crossver_workers.sandbox.vm.qemu import Running

_FOLDER = "checkpoints"
_SECONDS = 3600
_MOST = 8
_SEND_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Checkpoint:
    path: Path
    token: str
    """All cells that share a checkpoint must share the token of their frames too."""
    early: SandboxSpec
    """This lacks the late files, so that a checkpoint holds neither the script nor the parameters of its cell."""
    late: bytes

    def opened(self) -> BinaryIO | None:
        with suppress(OSError):
            return self.path.open("rb")
        return None

    def save(self, running: Running) -> None:
        """A checkpoint only saves time, so the cell goes on even if there is no room for one."""
        folder = self.path.parent
        with suppress(OSError, SandboxError):
            folder.mkdir(exist_ok=True)
            for each in _unwanted(folder, keep=_MOST - 1):
                each.unlink(missing_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder) as draft:
                snapshots.save(running, draft.fileno())
                os.link(draft.name, self.path)

    def hand_over(self, running: Running) -> None:
        """Sends what checkpoint.sh waits for. A guest that has ended is noticed by its silence."""
        port = running.sockets["keys"]
        port.settimeout(_SEND_SECONDS)
        with suppress(OSError):
            port.sendall(f"{len(self.late)} {secrets.token_hex(32)}\n".encode() + self.late)


def checkpoint_of(snapshot: Path, disks: list[Path], spec: SandboxSpec) -> Checkpoint:
    """Names the checkpoint after everything that the machine has seen by then."""
    program = File(CHECKPOINT, (SHELL / "checkpoint.sh").read_bytes(), 0o700)
    files = (*(file for file in spec.files if file.path not in spec.late_files), program)
    early = replace(spec, files=files, late_files=frozenset())
    made_from = snapshot.name, [(disk, disk.stat().st_mtime_ns) for disk in disks], early
    key = sha256(repr((made_from, snapshots.boot_of_host(), os.geteuid(), time.time() // _SECONDS)).encode())
    late = archives.packed([file for file in spec.files if file.path in spec.late_files])
    return Checkpoint(snapshot.parent.with_name(_FOLDER) / key.hexdigest()[:32], key.hexdigest()[-16:], early, late)


def collect(cache: Path, *, dry_run: bool) -> Iterator[Leftover]:
    """Removes the checkpoints that have expired."""
    for each in _unwanted(guest_in(cache / IN_CACHE).folder / _FOLDER, keep=_MOST):
        if not dry_run:
            each.unlink(missing_ok=True)
        yield Leftover(str(each), CleanupResult.REMOVED)


def _unwanted(folder: Path, keep: int) -> list[Path]:
    ages = {}
    for each in folder.glob("*"):
        with suppress(FileNotFoundError):
            ages[each] = time.time() - each.stat().st_mtime
    newest_first = sorted(ages, key=ages.__getitem__)
    return [each for place, each in enumerate(newest_first) if place >= keep or ages[each] > _SECONDS]
