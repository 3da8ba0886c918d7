"""A runtime pairs a sandbox with the storage for the images that it can start."""

from contextlib import ExitStack, closing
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
    prober: Sandbox | None = None
    """If this is set, it tries the roots of a build in place of the sandbox."""

    def close(self) -> None:
        for sandbox in filter(None, (self.sandbox, self.prober)):
            sandbox.close()


def bubblewrap() -> Runtime:
    return Runtime("bwrap", Bubblewrap(), FolderStorage())


def virtual_machines(cache: Path, storage: Storage) -> "VirtualMachines":
    from crossver_workers.root_disks import disk_of
    from crossver_workers.sandbox.vm.sandbox import VirtualMachines

    return VirtualMachines(cache, partial(disk_of, storage))


def _only_virtual_machines(cache: Path) -> Runtime:
    """Shares bubblewrap's images where that works, and otherwise keeps disks, which take no privilege."""
    from crossver_workers.image_steps import run_step
    from crossver_workers.images.backends.disk.storage import DiskStorage

    folders = bubblewrap()
    machines = virtual_machines(cache, folders.storage)
    try:
        with closing(folders.sandbox):
            folders.sandbox.check()
    except SandboxError:
        return Runtime("vm", machines, DiskStorage(partial(run_step, machines)))
    # A folder changes during its build, so it would have to be made into a disk for every probe.
    return Runtime("vm", machines, folders.storage, folders.sandbox)


def named(name: str, cache: Path | None = None) -> Runtime:
    """Raises SandboxError if the runtime's engine is missing. The sandbox's `check` finds any other problem."""
    if name not in RUNTIMES:
        hint = did_you_mean(name, RUNTIMES)
        raise InputError(f"CROSSVER_RUNTIME is {quoted(name)}, which is none of {', '.join(RUNTIMES)}{hint}")
    if name == "bwrap":
        return bubblewrap()
    if name == "vm":
        return _only_virtual_machines(cache or default_path())
    from crossver_workers.container_engines import find_engine
    from crossver_workers.images.backends.engine.storage import EngineStorage
    from crossver_workers.sandbox.containers.sandbox import EngineSandbox

    engine = find_engine(name)
    return Runtime(name, EngineSandbox(engine), EngineStorage(engine))


def choose(name: str = "", cache: Path | None = None) -> Runtime:
    """Returns the named runtime, or else the first whose check passes. Its sandbox remembers that it passed."""
    if name:
        return named(name, cache)
    causes = []
    for candidate in RUNTIMES:
        try:
            with ExitStack() as unless_it_works:
                runtime = named(candidate, cache)
                unless_it_works.callback(runtime.close)
                if candidate == "vm":
                    _require_qemu(cache or default_path())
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
