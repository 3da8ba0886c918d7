"""A runtime pairs a sandbox with the storage for the images that it can start."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from crossver.domain.errors import InputError, SandboxError, did_you_mean
from crossver.domain.text.quoting import quoted
from crossver_workers.images.backends.folder.storage import FolderStorage
from crossver_workers.images.backends.storage import Storage
from crossver_workers.images.cache.image_cache import default_path
from crossver_workers.sandbox.bubblewrap import Bubblewrap
from crossver_workers.sandbox.interface import Sandbox

if TYPE_CHECKING:
    from crossver_workers.sandbox.vm.sandbox import VirtualMachines

RUNTIMES = ("bwrap", "podman", "docker", "vm")
"""The fastest comes first."""


@dataclass(frozen=True, slots=True)
class Runtime:
    name: str
    sandbox: Sandbox
    storage: Storage
    base: "Runtime | None" = None
    """If this is set, it builds the images, and tries their roots in place of the sandbox."""
    vm: "VirtualMachines | None" = None
    """This is the sandbox again, if that is the virtual machine."""

    def close(self) -> None:
        self.sandbox.close()
        if self.base:
            self.base.close()


def bubblewrap() -> Runtime:
    return Runtime("bwrap", Bubblewrap(), FolderStorage())


def virtual_machines(cache: Path, storage: Storage) -> "VirtualMachines":
    from crossver_workers.root_disks import disk_of
    from crossver_workers.sandbox.vm.sandbox import VirtualMachines

    return VirtualMachines(cache, partial(disk_of, storage))


def _only_virtual_machines(cache: Path, others: Sequence[str]) -> Runtime:
    """Shares the images of the first other runtime that works, and otherwise keeps disks, which take no privilege."""
    from crossver_workers.image_steps import run_step
    from crossver_workers.images.backends.disk.storage import DiskStorage
    from crossver_workers.sandbox.vm import packages

    try:
        other = _first_that_works(others, cache)
    except SandboxError:
        machines = virtual_machines(cache, FolderStorage())
        storage = DiskStorage(partial(run_step, machines), packages.unpack if packages.has_apt() else None)
        return Runtime("vm", machines, storage, vm=machines)
    machines = virtual_machines(cache, other.storage)
    # A root changes during its build, so it would have to be made into a disk for every probe.
    return Runtime("vm", machines, other.storage, other, machines)


def named(name: str, cache: Path | None = None) -> Runtime:
    """Raises SandboxError if the runtime's engine is missing. The sandbox's `check` finds any other problem."""
    if name not in RUNTIMES:
        hint = did_you_mean(name, RUNTIMES)
        raise InputError(f"CROSSVER_RUNTIME is {quoted(name)}, which is none of {', '.join(RUNTIMES)}{hint}")
    if name == "bwrap":
        return bubblewrap()
    if name == "vm":
        return _only_virtual_machines(cache or default_path(), RUNTIMES[:-1])
    from crossver_workers.container_engines import find_engine
    from crossver_workers.images.backends.engine.storage import EngineStorage
    from crossver_workers.sandbox.containers.sandbox import EngineSandbox

    engine = find_engine(name)
    return Runtime(name, EngineSandbox(engine), EngineStorage(engine))


def choose(name: str = "", cache: Path | None = None) -> Runtime:
    """Returns the named runtime, or else the first whose check passes. Its sandbox remembers that it passed."""
    return named(name, cache) if name else _first_that_works(RUNTIMES, cache or default_path())


def _first_that_works(names: Sequence[str], cache: Path) -> Runtime:
    causes = []
    for candidate in names:
        try:
            with ExitStack() as unless_it_works:
                # By the turn of the virtual machine, the others are known not to work.
                runtime = _only_virtual_machines(cache, ()) if candidate == "vm" else named(candidate, cache)
                unless_it_works.callback(runtime.close)
                if candidate == "vm":
                    _require_qemu(cache)
                runtime.sandbox.check()
                unless_it_works.pop_all()
            return runtime
        except SandboxError as error:
            causes.append(f"\n  {candidate}: {error}")
    raise SandboxError(f"no sandbox works here; fix any one of these:{''.join(causes)}")


def _require_qemu(cache: Path) -> None:
    """QEMU is fetched only if it was asked for. Otherwise the user is better served by the remedies of the others."""
    from crossver_workers.sandbox.vm import qemu

    if "QEMU" in virtual_machines(cache, FolderStorage()).unfetched:
        raise SandboxError(f"{qemu.missing()}, or set CROSSVER_RUNTIME=vm to have one fetched")
