"""What only an engine can do wrong."""

import io
import os
import secrets
import subprocess
import tarfile
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.errors import SandboxError, StoppedError
from crossver.domain.reproducers.model import User
from crossver_workers import runtimes
from crossver_workers.container_engines import find_engine
from crossver_workers.image_roots import EngineRoot
from crossver_workers.sandbox.interface import REPORTS, File, SandboxSpec
from crossver_workers.sandbox.streams import FramedStream
from tests.workers.sandbox.processes import marked, new_mark, sleeping, until
from tests.workers.sandbox.runtimes import on, podman_service

real = pytest.mark.real


def container_of(pid: int) -> str:
    return next(
        word.removeprefix("libpod-").removesuffix(".scope")
        for word in Path(f"/proc/{pid}/cgroup").read_text().replace("\n", "/").split("/")
        if word.startswith("libpod-")
    )


def of_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    return entry


def exists(container: str) -> bool:
    return find_engine("podman").attempt("container", "exists", container).returncode == 0


@real
@on("podman", "docker")
def test_the_check_passes_and_the_sandbox_has_a_version(bench):
    bench.sandbox.check()
    assert bench.sandbox.name.startswith(f"{bench.runtime} ")
    assert "podman " + find_engine("podman").ask("--version").split()[-1] in bench.sandbox.name


@real
def test_an_engine_that_would_make_a_script_the_hosts_root_is_refused(monkeypatch, engine_root):
    with tempfile.TemporaryDirectory() as folder, podman_service(Path(folder), user_namespaces=False) as address:
        monkeypatch.setenv("DOCKER_HOST", address)
        sandbox = runtimes.named("docker").sandbox
        if os.geteuid():
            sandbox.check()
            return
        with pytest.raises(SandboxError, match=r"this host's root.*userns-remap"):
            sandbox.check()
        with pytest.raises(SandboxError, match="this host's root"):
            sandbox.run(SandboxSpec(engine_root, ("/bin/true",), User.TESTER, 60), threading.Event())


@real
@on("podman")
def test_a_folder_that_the_engine_mounts_everywhere_is_refused(run, monkeypatch):
    with tempfile.NamedTemporaryFile("w") as settings, tempfile.TemporaryDirectory() as shared:
        os.chmod(shared, 0o755)
        print(f'[containers]\nvolumes = ["{shared}:/shared"]', file=settings, flush=True)
        monkeypatch.setenv("CONTAINERS_CONF", settings.name)
        with pytest.raises(SandboxError, match=r"mounts ./shared. in every container"):
            run("")


@real
@on("podman", "docker")
def test_a_container_killed_from_outside_is_an_error_and_is_removed(bench, plan):
    mark = new_mark()
    with ThreadPoolExecutor(1) as pool:
        cell = pool.submit(bench.sandbox.run, plan(f"sleep {mark}"), threading.Event())
        container = container_of(until(lambda: sleeping(mark))[0])
        find_engine("podman").ask("kill", container)
        assert isinstance(cell.exception(), SandboxError)
    assert not exists(container)


@real
@on("podman")
def test_killing_the_caller_leaves_no_container(bench):
    mark = new_mark()
    with subprocess.Popen([*bench.caller, "tester", f"sleep {mark}"]) as caller:
        container = container_of(until(lambda: sleeping(mark))[0])
        assert exists(container)
        caller.kill()
    until(lambda: not exists(container))


@real
@on("podman")
def test_closing_the_sandbox_ends_its_cells(plan):
    mark, own = new_mark(), runtimes.named("podman").sandbox
    with ThreadPoolExecutor(1) as pool:
        cell = pool.submit(own.run, plan(f"sleep {mark}"), threading.Event())
        until(lambda: sleeping(mark))
        own.close()
        assert marked(mark) == []
        assert isinstance(cell.exception(), StoppedError)


@real
@pytest.mark.parametrize("shell", ["dash", "bash", "busybox"])
def test_an_image_needs_only_a_shell_and_brings_no_settings(root, shell):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
        archive.add(root / "bin" / shell, "bin/sh", filter=of_root)
        for name in ("ld-linux*.so.?", "libc.so.6", "libtinfo.so.6", "libresolv.so.2"):
            library = next(root.glob(f"usr/lib/*-linux-gnu/{name}"))
            for folder in ("lib", "lib64"):
                archive.add(library, f"{folder}/{library.name}", filter=of_root)
    podman, tag = find_engine("podman"), f"localhost/crossver-bare:{secrets.token_hex(6)}"
    settings = ["ENV OWN=image", "USER 7", "WORKDIR /lib", 'ENTRYPOINT ["/x"]', "VOLUME /data"]
    podman.ask("import", *(f"--change={line}" for line in settings), "-", tag, given=packed.getvalue())
    try:
        code = f'echo "$PWD ${{OWN-}}"; /case/in/run; echo kept >{REPORTS}/note; exit 3'
        files = (File("/case/in/run", b"#!/bin/sh\necho ran", 0o755, User.TESTER),)
        plan = SandboxSpec(EngineRoot(tag), ("/bin/sh", "-c", code), User.ROOT, 60, files=files)
        capture = runtimes.named("podman").sandbox.run(plan, threading.Event())
    finally:
        podman.ask("rmi", tag)
    assert (capture.exit_code, capture.stdout, capture.stderr) == (3, b"/case \nran\n", b"")
    assert (capture.reports, capture.limits_hit) == ({"note": b"kept\n"}, ())


@given(st.lists(st.sampled_from([b"\1", b"\1to", b"\1token", b"\n", b"\0", b"text"])), st.integers(1, 20))
def test_frames_are_taken_out_of_the_output_wherever_a_read_ends(pieces, size):
    output = b"".join(pieces)
    whole = b"warning\n\1token begin\n" + b"\1token looked\n".join(pieces) + b"\1token end 3\nerror\n"
    stream = FramedStream("token", cap=1000)
    frames = [words for at in range(0, len(whole), size) for words in stream.feed(whole[at : at + size])]
    assert (stream.kept, stream.engine_output) == (output, b"warning\nerror\n")
    assert frames == [["begin"], *[["looked"]] * (len(pieces) - 1), ["end", "3"]]
