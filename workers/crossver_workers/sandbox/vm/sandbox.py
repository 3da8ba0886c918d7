"""Implements `Sandbox` with QEMU."""

import os
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from crossver.domain.errors import InputError, SandboxError
from crossver.domain.text.quoting import quoted
from crossver_workers.image_roots import Root
from crossver_workers.made_once import made_once
from crossver_workers.sandbox.interface import MIB, Caps, Capture, SandboxSpec
from crossver_workers.sandbox.running_cells import RunningCells
from crossver_workers.sandbox.vm import guest, handover, memory, packages, qemu
from crossver_workers.sandbox.vm.checkpoints import checkpoint_of
from crossver_workers.sandbox.vm.console import relayed
from crossver_workers.sandbox.vm.monitor import Monitor
from crossver_workers.sandbox.vm.snapshots import boot_of_host, snapshot_of

ACCELERATOR = "CROSSVER_VM_ACCELERATOR"

_SLOWDOWN = {"kvm": 1, "tcg": 20}
"""Emulation makes a script at most about this many times slower."""
_KERNEL_MEMORY = 256 * MIB
_MEMORY_STEP = 512 * MIB
"""Memory comes in steps, so that cells of similar sizes share a snapshot."""
_QEMU_MEMORY = 256 * MIB


class VirtualMachines:
    """Starts nothing until it is used. Threads and forked processes may share one."""

    def __init__(self, cache: Path, disk_of: Callable[[Root, threading.Event], Path]) -> None:
        self._folder, self._disk_of = cache.absolute() / guest.IN_CACHE, disk_of
        self._cells = RunningCells()
        self._machine: qemu.Machine | None = None
        self.lowered_limits: Mapping[str, int] = {}

    @property
    def name(self) -> str:
        """This sets nothing up, because it is also asked for when the set-up has failed."""
        return f"QEMU {self._machine.qemu.version} ({self._machine.accelerator})" if self._machine else "QEMU"

    @property
    def kernel(self) -> str:
        return self._machine.guest.release if self._machine else "not started"

    def check(self) -> None:
        """Fetches and boots nothing, since merely choosing a runtime calls it."""
        qemu.installed(self._folder)
        if not guest.guest_in(self._folder).folder.exists():
            packages.require_kernel_source()

    @property
    def unfetched(self) -> list[str]:
        """Names what the first cell will have to download."""
        present = {"QEMU": qemu.installed(self._folder), "a kernel": guest.guest_in(self._folder).folder.exists()}
        return [name for name, there in present.items() if not there]

    def set_up(self, stop: threading.Event) -> qemu.Machine:
        """Returns the machine of a usual cell. On first use, it fetches the kernel and boots it."""
        if not self._machine:
            try:
                program = qemu.set_up(self._folder, stop)
                machine = qemu.Machine(program, guest.set_up(self._folder, stop), "tcg", _memory_for(Caps()), 2)
                machine = replace(machine, accelerator=self._accelerator(machine, stop))
                snapshot_of(machine, stop)
            except OSError as error:
                raise SandboxError(f"the virtual machine cannot be set up: {error}; check {self._folder}") from error
            except SandboxError as error:
                if os.environ.get(ACCELERATOR) == "kvm":
                    raise SandboxError(f"{error}; if KVM does not work here, unset {ACCELERATOR}") from None
                raise
            self._machine = machine
        return self._machine

    def run(
        self,
        spec: SandboxSpec,
        stop: threading.Event,
        *,
        network: bool = False,
        on_errors: Callable[[bytes], None] | None = None,
    ) -> Capture:
        """The keywords serve an image's build. `on_errors` gets stderr as it comes, in place of the capture."""
        with self._cells.one_more(stop) as stopped:
            disks = [self._disk_of(root, stop) for root in (spec.root, *spec.other_roots)]
            machine = replace(self.set_up(stop), memory=_memory_for(spec.caps), disks=1 + len(disks), network=network)
            with memory.reserved(self._folder, machine.memory + _QEMU_MEMORY, stop):
                return _run(machine, disks, spec, stop, stopped, on_errors)

    def close(self) -> None:
        self._cells.end_all()

    def _accelerator(self, machine: qemu.Machine, stop: threading.Event) -> str:
        if named := os.environ.get(ACCELERATOR):
            if named not in _SLOWDOWN:
                raise InputError(f"{ACCELERATOR} is {quoted(named)}; set it to kvm or tcg, or unset it")
            return named
        if not os.access("/dev/kvm", os.R_OK | os.W_OK):
            return "tcg"

        def try_kvm(verdict: Path) -> None:
            try:
                snapshot_of(replace(machine, accelerator="kvm"), stop)
                verdict.write_text("kvm", encoding="utf-8")
            except SandboxError as error:
                verdict.write_text(f"tcg\n{error}", encoding="utf-8")

        # Inside another virtual machine, /dev/kvm may open and yet run no guest. That is tried once for each boot.
        verdict = made_once(machine.guest.folder / "kvm" / boot_of_host(), try_kvm, stop)
        return verdict.read_text(encoding="utf-8").partition("\n")[0]


def _memory_for(caps: Caps) -> int:
    """The cell's files are in the guest's memory too. Its kernel takes a share to keep track of the pages."""
    needed = (caps.memory + caps.disk) * 33 // 32 + _KERNEL_MEMORY
    return max(-(-needed // _MEMORY_STEP), 4) * _MEMORY_STEP


def _run(
    machine: qemu.Machine,
    disks: list[Path],
    spec: SandboxSpec,
    stop: threading.Event,
    stopped: Callable[[], bool],
    on_errors: Callable[[bytes], None] | None,
) -> Capture:
    snapshot, slowdown = snapshot_of(machine, stop), _SLOWDOWN[machine.accelerator]
    checkpoint = checkpoint_of(snapshot, disks, spec) if spec.late_files and slowdown > 1 else None
    token = checkpoint.token if checkpoint else secrets.token_hex(8)
    with ExitStack() as undo:
        saved = checkpoint.opened() if checkpoint else None
        state = undo.enter_context(saved or snapshot.open("rb"))
        files = undo.enter_context(open(os.memfd_create("files"), "wb"))
        files.write(handover.files(checkpoint.early if checkpoint else spec, slowdown))
        files.flush()
        opened = [files.fileno(), *(undo.enter_context(disk.open("rb")).fileno() for disk in disks)]
        running = undo.enter_context(qemu.started(machine, opened, "-incoming", state.fileno()))
        failed = undo.enter_context(relayed(running, spec.console, stop)) if spec.console else lambda: False
        monitor = Monitor(running, spec, token, slowdown, on_errors)
        if checkpoint and saved:
            monitor.resume(checkpoint)
        else:
            monitor.start(checkpoint)
        try:
            return monitor.until_the_end(lambda: stopped() or failed())
        except SandboxError as error:
            # The file is damaged, or QEMU's firmware has changed. The cell's next attempt does without it.
            if "load of migration failed" in str(error):
                Path(state.name).unlink(missing_ok=True)
            raise
