"""Lets an image build run its steps in a virtual machine, without either package importing the other."""

import io
import os
import struct
import tarfile
import threading
from pathlib import Path

from crossver.domain.errors import BuildError
from crossver.domain.outcomes.observations import Limit
from crossver.domain.reproducers.model import User
from crossver_workers import erofs
from crossver_workers.images.backends.builder import MOUNT_POINT, OnLine, Step, StepError
from crossver_workers.sandbox.interface import MIB, Caps, File, SandboxSpec
from crossver_workers.sandbox.vm.handover import BUSYBOX
from crossver_workers.sandbox.vm.sandbox import VirtualMachines

_SECONDS = 24 * 3600
_FOR_NAMES = Caps(output=Caps().disk)
_FOR_INSTALLING = Caps(memory=2048 * MIB, processes=2048, disk=3072 * MIB, output=3072 * MIB)
_LONGEST_LINE = 65536


def run_step(machines: VirtualMachines, disk: Path, step: Step, on_line: OnLine, stop: threading.Event) -> None:
    """The step gets a copy of its mounted folder. What it writes there is lost, which is only a compiler's cache."""
    rest = b""

    def listen(more: bytes) -> None:
        nonlocal rest
        *whole, rest = (rest[-_LONGEST_LINE:] + more).split(b"\n")
        for line in whole:
            on_line(line.decode(errors="replace").rstrip())

    files = [File("/tmp/step.sh", Path(__file__).with_name("image_step.sh").read_bytes())]
    if step.mount:
        files.append(File("/tmp/lent.tar", _packed(step.mount)))
    if step.network:
        files.append(File("/tmp/hosts", Path("/etc/hosts").read_bytes() if os.path.exists("/etc/hosts") else b""))
    argv = (f"{BUSYBOX}/sh", "/tmp/step.sh", MOUNT_POINT, *step.argv)
    big = sum(len(file.content) for file in files) > _FOR_NAMES.disk // 8
    caps = _FOR_NAMES if step.only_names and not big else _FOR_INSTALLING
    spec = SandboxSpec(disk, argv, User.ROOT, _SECONDS, {"PATH": BUSYBOX}, tuple(files), caps=caps)
    capture = machines.run(spec, stop, network=step.network, on_errors=listen)
    listen(b"\n" if rest else b"")
    if hit := [limit for limit in capture.limits_hit if capture.exit_code != 0 or limit is Limit.OUTPUT]:
        raise BuildError(f"a step reached the virtual machine's cap on {hit[0]}; build it elsewhere, and export it")
    if capture.exit_code:
        raise StepError(capture.exit_code)
    try:
        _apply(capture.stdout, disk)
    except (tarfile.TarError, struct.error, ValueError, KeyError, RecursionError) as error:
        raise BuildError(f"what a step changed cannot be read: {error}") from None


def _packed(folder: Path) -> bytes:
    packing = io.BytesIO()
    with tarfile.open(fileobj=packing, mode="w", format=tarfile.GNU_FORMAT) as archive:
        archive.add(folder, ".")
    return packing.getvalue()


def _apply(output: bytes, disk: Path) -> None:
    """Takes what image_step.sh prints."""
    end = output.index(b"\0\0")
    present = {erofs.absolute(os.fsdecode(name)) for name in output[:end].split(b"\0")}
    changes = io.BytesIO(output)
    changes.seek(end + 2)
    with disk.open("r+b") as file:
        writer = erofs.Writer(file, erofs.read(file))
        changed = writer.add_tar(changes)
        for path in [path for path in writer.inodes if os.path.dirname(path) in changed and path not in present]:
            del writer.inodes[path]
        writer.finish()
