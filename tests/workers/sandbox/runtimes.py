"""The sandboxes that the contract holds for, each with the same image."""

import hashlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from crossver_workers.container_engines import Engine, find_engine
from crossver_workers.image_roots import EngineRoot, Root
from crossver_workers.images.cache.staging import locked
from crossver_workers.sandbox.interface import Sandbox
from tests.support.docker_engine import DockerEngine
from tests.workers.sandbox.processes import until

CALLER = Path(__file__).with_name("caller.py")


def on(*runtimes):
    """A test without this runs on bubblewrap, podman and Docker's own engine.

    That engine is "dockerd" here, and "docker" is its client on podman's socket.
    """
    return pytest.mark.parametrize("bench", runtimes, indirect=True)


VM = pytest.param("vm", marks=pytest.mark.long)


def also_on_vm(test):
    """Emulation is too slow for every test in every run. With CONTRACT_ON_VM=1, the unmarked ones run there too."""
    test.on_vm = True
    return test


def not_on_vm(test):
    """For what a kernel of its own is meant to allow, and what takes a view of the cell's processes from the host."""
    test.on_vm = False
    return test


everywhere = on("bwrap", "podman", "docker", "dockerd")
and_on_vm = on("bwrap", "podman", "docker", "dockerd", VM)
bubblewrap_only = on("bwrap")
"""For what docs/sandbox.md promises of bubblewrap alone, and for variants that would cost a container each."""


@dataclass(frozen=True, slots=True)
class Bench:
    runtime: str
    sandbox: Sandbox
    root: Root

    @property
    def caller(self) -> list[str]:
        """Takes a user and code."""
        return [sys.executable, str(CALLER), self.runtime, getattr(self.root, "id", str(self.root))]

    def shell(self, subject: str, console: str) -> list[str]:
        return [sys.executable, str(CALLER.with_name("shell.py")), *self.caller[2:], subject, console]


def tar_of(folder: Path, without: Sequence[str] = ()) -> subprocess.Popen[bytes]:
    options = ["--owner=0", "--group=0", "--numeric-owner", "--ignore-failed-read"]
    command = ["tar", "-C", folder, *options, *(f"--exclude={pattern}" for pattern in without), "-c", "."]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def imported(folder: Path, lock_in: Path, name: str = "contract", without: Sequence[str] = ()) -> EngineRoot:
    """podman keeps it for the next run, as the cache keeps the folder."""
    podman, repository = find_engine("podman"), f"localhost/crossver-{name}"
    tag = f"{repository}:{hashlib.sha256(f'{folder} {folder.stat().st_mtime_ns}'.encode()).hexdigest()[:12]}"
    with locked(lock_in, lambda _: None, threading.Event()):
        kept = podman.ask("images", "--format", "{{.Repository}}:{{.Tag}}", repository).split()
        if tag not in kept:
            with tar_of(folder, without) as tar:
                subprocess.run([*podman.command, "import", "--quiet", "-", tag], stdin=tar.stdout, check=True)
            for old in kept:
                podman.attempt("rmi", old)
    return EngineRoot(podman.ask("image", "inspect", "--format", "{{.Id}}", tag))


def imported_into(dockerd: DockerEngine, folder: Path, tag: str, without: Sequence[str] = ()) -> EngineRoot:
    with tar_of(folder, without) as tar:
        return EngineRoot(dockerd("import", "-", f"localhost/crossver-contract:{tag}", stdin=tar.stdout))


@contextmanager
def podman_service(folder: Path, *, user_namespaces: bool = True) -> Iterator[str]:
    """Yields a value for DOCKER_HOST."""
    podman: Engine = find_engine("podman")
    socket = folder / "socket"
    command = [*podman.command, "system", "service", "--time=0", f"unix://{socket}"]
    environ = {**os.environ, "http_proxy": "of the host"}
    if user_namespaces and os.geteuid() == 0:
        # Root's podman takes ids from a grant, which only this service is to see.
        (folder / "grant").write_text("containers:1800000000:6553600\n")
        grant = 'mount --bind "$0" /etc/subuid && mount --bind "$0" /etc/subgid && exec "$@"'
        command = ["unshare", "--mount", "sh", "-c", grant, str(folder / "grant"), *command]
        environ["PODMAN_USERNS"] = "auto:size=65536"
    with subprocess.Popen(command, cwd=folder, env=environ) as service:
        try:
            until(socket.exists)
            yield f"unix://{socket}"
        finally:
            service.terminate()
