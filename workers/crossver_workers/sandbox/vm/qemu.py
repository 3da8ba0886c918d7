"""Finds QEMU, and starts it with a machine's disks and ports."""

import os
import re
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from crossver.domain.errors import SandboxError
from crossver_workers.id_mapping import FOR_ROOT
from crossver_workers.made_once import made_once
from crossver_workers.sandbox import remedies
from crossver_workers.sandbox.interface import MIB
from crossver_workers.sandbox.vm import packages
from crossver_workers.sandbox.vm.guest import SHELL, Guest

CPUS = 2
PORTS = ("terminal", "control", "stdout", "stderr", "reports", "keys", "shown", "errors")
"""init.sh knows each by its place here."""

_PROGRAM = "qemu-system-x86_64"
_IN_RED_HAT = "/usr/libexec/qemu-kvm"
_FETCHED = "qemu"
_CPU_MODELS = {"kvm": "host", "tcg": "Nehalem"}
"""Nehalem has what every distribution needs, and no AVX, which is slow to emulate."""
_KERNEL_OPTIONS = (
    *("console=ttyS0", "loglevel=4", "panic=-1", "no_timer_check", "tsc=reliable", "cryptomgr.notests"),
    # The guest has one user, from whom it hides nothing.
    *("mitigations=off", "init_on_alloc=0", "lsm=capability", "audit=0", "nokaslr", "hardened_usercopy=off"),
    *("randomize_kstack_offset=off", "psi=0", "nowatchdog", "preempt=none"),
    # The random pool must not be ready before the snapshot, or every cell would draw the same numbers.
    *("random.trust_cpu=off", "random.trust_bootloader=off"),
)
_FOR_EMULATION = (
    # QEMU translates a library again for each address that it is loaded at.
    "norandmaps",
    # Clearing a page is slow, and slowest with the string instructions.
    *("transparent_hugepage=never", "clearcpuid=rep_good"),
)
_GUARD = ("/bin/sh", "-c", "read -r _; kill -9 0")
"""QEMU joins this shell's process group. The shell's input closes when crossver ends, however that happens."""


@dataclass(frozen=True, slots=True)
class Qemu:
    program: str
    version: str
    confinement: tuple[str, ...]
    """These options take from QEMU itself what it does not need."""


@dataclass(frozen=True, slots=True)
class Machine:
    """A snapshot fits only the machine that it was taken of."""

    qemu: Qemu
    guest: Guest
    accelerator: str
    memory: int
    disks: int
    """This counts the disks after that of the kernel's modules."""
    network: bool = False
    """Only the step of an image's build has one."""

    @property
    def options(self) -> list[str]:
        ports = (
            f"{'virtserialport' if number else 'virtconsole'},chardev={name},nr={number}"
            for number, name in enumerate(PORTS)
        )
        disks = [f"virtio-blk-pci,drive=disk{number},num-queues=1" for number in range(1 + self.disks)]
        devices = (f"virtio-serial-pci,max_ports={len(PORTS)}", *ports, *disks, "virtio-rng-pci")
        kernel_options = _KERNEL_OPTIONS + (_FOR_EMULATION if self.accelerator == "tcg" else ())
        return [
            *("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-serial", "chardev:log"),
            *("-machine", "q35,sata=off,smbus=off,smm=off,vmport=off", "-accel", self.accelerator),
            *("-cpu", _CPU_MODELS[self.accelerator], "-smp", str(CPUS), "-m", str(self.memory // MIB)),
            *("-kernel", str(self.guest.kernel), "-append", " ".join(kernel_options)),
            *(word for device in devices for word in ("-device", device)),
            *(("-netdev", "user,id=net,ipv6=off", "-device", "virtio-net-pci,netdev=net,romfile=") * self.network),
        ]


@dataclass(frozen=True, slots=True)
class Running:
    process: subprocess.Popen[bytes]
    sockets: Mapping[str, socket.socket]
    """Besides the ports, "log" has the messages of QEMU and the kernel, and "monitor" speaks QMP."""


def installed(folder: Path) -> str | None:
    """Returns the program on PATH, or else one that was fetched earlier. Raises SandboxError if none can be had."""
    if sys.platform != "linux" or os.uname().machine != "x86_64":
        raise SandboxError("crossver's virtual machines run only on x86-64 Linux; use a worker that is one")
    program = next(filter(None, map(shutil.which, (_PROGRAM, _IN_RED_HAT, str(folder / _FETCHED / _PROGRAM)))), None)
    if not program and not packages.has_apt():
        raise missing()
    return program


def missing() -> SandboxError:
    remedy = remedies.missing(_PROGRAM, debian="qemu-system-x86", fedora="qemu-kvm")
    return SandboxError(f"{remedy}; without root, put any build of QEMU 7.2 or later on PATH")


def set_up(folder: Path, stop: Event) -> Qemu:
    program = installed(folder) or str(made_once(folder / _FETCHED, _fetch, stop) / _PROGRAM)
    # A QEMU that was built without seccomp refuses the option.
    for confinement in (["-sandbox", "on,obsolete=deny,spawn=deny"], []):
        done = subprocess.run([program, *confinement, "-version"], capture_output=True, text=True, errors="replace")
        if found := re.search(r"version ((\d+)\.(\d+)[.\d]*)", done.stdout):
            if (int(found[2]), int(found[3])) < (7, 2):
                raise SandboxError(f"{program} is QEMU {found[1]}; put 7.2 or later before it on PATH")
            user = f"{FOR_ROOT}:{FOR_ROOT}"
            if os.geteuid() == 0:
                newer = (int(found[2]), int(found[3])) >= (9, 1)
                confinement += ["-run-with", f"user={user}"] if newer else ["-runas", user]
            return Qemu(program, found[1], tuple(confinement))
    raise SandboxError(f"{program} does not tell its version: {done.stderr.strip()[-300:]}; install QEMU again")


def _fetch(folder: Path) -> None:
    folder.mkdir()
    packages.unpack_qemu(folder)
    shutil.copyfile(SHELL / "qemu.sh", folder / _PROGRAM).chmod(0o755)


@contextmanager
def started(machine: Machine, disks: Sequence[int], option: str, file: int) -> Iterator[Running]:
    """The option is given the file: "-initrd" boots the machine, and "-incoming" restores it."""
    with ExitStack() as undo:
        with ExitStack() as theirs:
            given: list[int] = []

            def give(descriptor: int) -> int:
                given.append(os.dup(descriptor))
                theirs.callback(os.close, given[-1])
                return given[-1]

            argv = [machine.qemu.program, *machine.qemu.confinement, *machine.options, "-mon", "monitor,mode=control"]
            sockets = {}
            for name in (*PORTS, "monitor", "log"):
                sockets[name], other = socket.socketpair()
                undo.enter_context(sockets[name])
                argv += ["-chardev", f"socket,id={name},fd={give(theirs.enter_context(other).fileno())}"]
            modules = theirs.enter_context(machine.guest.modules.open("rb"))
            for number, disk in enumerate((modules.fileno(), *disks)):
                place = f"file=/proc/self/fd/{give(disk)},file.locking=off"
                argv += ["-drive", f"if=none,id=disk{number},format=raw,readonly=on,{place}"]
            argv += [option, f"{'fd:' if option == '-incoming' else '/proc/self/fd/'}{give(file)}"]
            guard = undo.enter_context(subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0))
            process = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=other.fileno(),
                pass_fds=given,
                process_group=guard.pid,
            )
        undo.enter_context(process)
        undo.callback(process.kill)
        yield Running(process, sockets)
