import os
import subprocess
import tempfile
import termios
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from crossver.domain.reproducers.model import User
from crossver.domain.targets.model import Target
from crossver_workers import runtimes
from crossver_workers.sandbox.interface import SandboxSpec
from tests.cli.commands.test_shell import Terminal
from tests.support.docker_engine import DockerEngine
from tests.support.images import CACHE
from tests.workers.sandbox.runtimes import VM, Bench, imported, imported_into, podman_service


def pytest_generate_tests(metafunc):
    chosen = any("bench" in mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if "bench" in metafunc.fixturenames and not chosen:
        on_vm = [VM] if getattr(metafunc.function, "on_vm", os.environ.get("CONTRACT_ON_VM")) else []
        metafunc.parametrize("bench", ["bwrap", "podman", "dockerd", *on_vm], indirect=True)


@pytest.fixture(autouse=True)
def _no_other_docker(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")


@pytest.fixture(scope="session")
def slurm(roots) -> Target:
    return next(target for target in roots if (target.implementation, target.source) == ("slurm", "bookworm"))


@pytest.fixture(scope="session")
def root(roots, slurm) -> Path:
    """It has GNU coreutils too."""
    return roots[slurm]


@pytest.fixture(scope="session")
def engine_root(root):
    return imported(root, CACHE / "contract")


@pytest.fixture(scope="session")
def docker_host():
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, podman_service(Path(folder)) as address:
        yield address


@pytest.fixture(scope="session")
def dockerd():
    with DockerEngine() as engine:
        yield engine


@pytest.fixture(scope="session")
def dockerd_root(dockerd, root):
    return imported_into(dockerd, root, "new")


@pytest.fixture(scope="session")
def sandboxes(sandbox):
    return {"bwrap": sandbox}


@pytest.fixture
def bench(request, sandboxes, monkeypatch, _no_other_docker) -> Bench:
    name = request.param
    runtime = "docker" if name == "dockerd" else name
    if name == "docker":
        monkeypatch.setenv("DOCKER_HOST", request.getfixturevalue("docker_host"))
    if name == "dockerd":
        monkeypatch.setenv("DOCKER_HOST", request.getfixturevalue("dockerd").address)
    if name not in sandboxes:
        sandboxes[name] = runtimes.named(runtime, CACHE).sandbox
    root = {"bwrap": "root", "vm": "root", "dockerd": "dockerd_root"}.get(name, "engine_root")
    return Bench(runtime, sandboxes[name], request.getfixturevalue(root))


@pytest.fixture
def plan(bench):
    def of(code: str, user: User = User.TESTER, seconds: float = 60, **more) -> SandboxSpec:
        return SandboxSpec(bench.root, ("/bin/bash", "-c", code), user, seconds, {"PATH": "/usr/sbin:/usr/bin"}, **more)

    return of


@pytest.fixture
def run(bench, plan):
    return lambda *args, **more: bench.sandbox.run(plan(*args, **more), threading.Event())


@pytest.fixture
def terminal_shell(bench):
    """Opens a shell of a subject on a terminal. After the block, it must follow a new size and restore the modes."""

    @contextmanager
    def opened(subject):
        with subprocess.Popen(bench.shell(subject, "TERMINAL"), stdin=slave, stdout=slave, stderr=slave) as shell:
            try:
                yield terminal
                termios.tcsetwinsize(slave, (40, 90))
                terminal.type("until [[ $(stty size) == '40 90' ]]; do sleep .1; done; exit 9\r")
                assert (shell.wait(60), terminal.restored) == (9, True)
            finally:
                shell.kill()

    master, slave = os.openpty()
    termios.tcsetwinsize(slave, (31, 101))
    terminal = Terminal(master, slave)
    yield opened
    os.close(master)
    os.close(slave)
