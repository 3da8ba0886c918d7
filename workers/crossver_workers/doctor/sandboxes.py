"""Checks whether each sandbox starts, and checks each thing that bubblewrap needs."""

import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from crossver.domain.doctor import RUNTIME, Check, CheckState
from crossver.domain.errors import CrossverError, SandboxError
from crossver.domain.targets.sources import DEFAULT_SOURCES
from crossver_workers import runtimes
from crossver_workers.doctor.disk import scratch
from crossver_workers.id_mapping import COUNT, id_range
from crossver_workers.images.building import host, suites
from crossver_workers.sandbox import remedies
from crossver_workers.sandbox.launcher.replies import StartError


def starts(name: str) -> Iterator[Check]:
    with closing(runtimes.named(name).sandbox) as sandbox:
        sandbox.check()
        yield Check(name, CheckState.OK, f"a sandbox starts, with {sandbox.name}")


def virtual_machine(cache: Path) -> Iterator[Check]:
    """Leaves the set-up to the first cell that needs it, since that takes a download."""
    machines = runtimes.virtual_machines(cache, runtimes.bubblewrap().storage)
    machines.check()
    if unfetched := machines.unfetched:
        yield Check("vm", CheckState.UNMEASURED, f"the first cell that needs one will fetch {' and '.join(unfetched)}")
    else:
        machines.set_up(threading.Event())
        yield Check("vm", CheckState.OK, f"a virtual machine boots Linux {machines.kernel}, with {machines.name}")


def chosen(named: str, cache: Path) -> Iterator[Check]:
    try:
        name = _working(named, cache).name
    except SandboxError:
        if named:
            remedy = f"fix {named}, or unset CROSSVER_RUNTIME to use the first that works"
            yield Check(RUNTIME, CheckState.FAILED, f"CROSSVER_RUNTIME names {named}, which fails", remedy, (named,))
        else:
            yield Check(RUNTIME, CheckState.FAILED, "no sandbox works", "fix any one of them")
    else:
        why = "as CROSSVER_RUNTIME says" if named else "the first that works"
        yield Check(RUNTIME, CheckState.OK, f"{name} would be used, {why}", runtimes=(name,))


def builder(named: str, cache: Path) -> Iterator[Check]:
    """Checks that this machine has a way to build the default images."""
    try:
        runtime = _working(named, cache)
    except CrossverError:
        runtime = runtimes.bubblewrap()
    name = (runtime.base or runtime).name
    if name == "vm":
        yield _builder_without_privileges()
        return
    if name == "bwrap":
        host.require_tools()
    pullers = filter(shutil.which, ("skopeo", "podman", "docker")) if name == "bwrap" else iter([name])
    if not (missing := suites.missing_packages(DEFAULT_SOURCES[0])):
        otherwise = "" if name == "bwrap" else f" (or {name}, if there is no user namespace or subuid range)"
        yield Check(
            "image builder", CheckState.OK, f"mmdebstrap, with Debian's keyring{otherwise}; no mirror was contacted"
        )
    elif puller := next(pullers, None):
        detail = f"{puller} will pull the official debian images, as {missing} is missing; no registry was contacted"
        yield Check("image builder", CheckState.OK, detail)
    else:
        remedy = f"on Debian or Ubuntu: sudo apt-get install {missing}; elsewhere, install skopeo or podman"
        yield Check(
            "image builder", CheckState.FAILED, f"this machine lacks {missing}, and has no tool to pull images", remedy
        )


def _builder_without_privileges() -> Check:
    from crossver_workers.images.backends.disk.builder import BY_EXPORT, COST, PULLER
    from crossver_workers.sandbox.vm import packages

    if packages.has_apt():
        detail = f"mmdebstrap will run in a virtual machine, where {COST}; no mirror was contacted"
        return Check("image builder", CheckState.WARNING, detail, f"name few targets with --on, or {BY_EXPORT}")
    if shutil.which(PULLER):
        detail = f"{PULLER} will pull the official debian images, for a virtual machine; no registry was contacted"
        return Check("image builder", CheckState.OK, detail)
    detail = f"exported images work, but without apt or {PULLER} the default ones cannot be built"
    return Check("image builder", CheckState.WARNING, detail, f"install {PULLER}, or for each target {BY_EXPORT}")


def _working(named: str, cache: Path) -> runtimes.Runtime:
    with closing(runtimes.choose(named, cache)) as runtime:
        runtime.sandbox.check()
    return runtime


def user_namespaces() -> Iterator[Check]:
    _enter_namespaces()
    yield Check("user namespaces", CheckState.OK, "this user can make one, and mount in it")


def subuid_range() -> Iterator[Check]:
    _require_linux()
    from crossver_workers.sandbox.connection import Connection

    ids = id_range()
    try:
        # A launcher maps the range as it starts, and needs bubblewrap only for a cell.
        Connection("bwrap", ids).close()
    except SandboxError as error:
        if "user namespace" not in str(error):
            raise
        yield Check("subuid range", CheckState.UNMEASURED, f"uids from {ids.uid}; mapping them needs a user namespace")
    else:
        yield Check("subuid range", CheckState.OK, f"{COUNT} ids can be mapped, from uid {ids.uid} and gid {ids.gid}")


def overlay(cache: Path) -> Iterator[Check]:
    """Mounts an overlay as a cell does, with a tmpfs over a folder in the cache."""
    _require_linux()
    from crossver_workers.sandbox.launcher import kernel

    with scratch(cache) as folder:
        (folder / "image").mkdir()
        (folder / "image/file").write_text("image")
        (top := folder / "top").mkdir()
        try:
            _enter_namespaces()
        except SandboxError:
            yield Check("overlay", CheckState.UNMEASURED, "mounting an overlay needs a user namespace")
            return
        # Relative paths are used because a mount option cannot hold every character.
        os.chdir(folder)
        kernel.mount("tmpfs", "top")
        try:
            for name in ("root", "upper", "work"):
                (top / name).mkdir()
            kernel.mount("overlay", "top/root", 0, "lowerdir=image,upperdir=top/upper,workdir=top/work,userxattr")
            with (top / "root/file").open("a") as file:
                file.write(" and cell")
            found = (top / "root/file").read_text(), (folder / "image/file").read_text()
        except OSError as error:
            raise remedies.explained(StartError("mount overlay", error.strerror or "")) from None
        finally:
            kernel.detach("top")
    if found != ("image and cell", "image"):
        raise SandboxError("a write through an overlay was lost, or reached the image")
    yield Check("overlay", CheckState.OK, "an overlay mounts on the cache, and writes do not reach the image")


def _enter_namespaces() -> None:
    _require_linux()
    from crossver_workers.sandbox.launcher import kernel

    maps = {"setgroups": "deny", "uid_map": f"0 {os.geteuid()} 1", "gid_map": f"0 {os.getegid()} 1"}
    try:
        kernel.unshare_users()
        for name, text in maps.items():
            Path("/proc/self", name).write_text(text)
        kernel.unshare_mounts()
        kernel.mount("none", "/", kernel.RECURSIVE | kernel.PRIVATE)
    except OSError as error:
        step = "mount none" if error.filename == "mount none" else "user namespace"
        raise remedies.explained(StartError(step, error.strerror or "")) from None


def _require_linux() -> None:
    if sys.platform != "linux":
        raise SandboxError("only Linux has this; use podman or docker")
