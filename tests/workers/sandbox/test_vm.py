"""What only a virtual machine does, and the parts of the contract that the host cannot watch in one."""

import io
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from crossver.domain.errors import SandboxError, StoppedError
from crossver.domain.outcomes.observations import Limit
from crossver.domain.reproducers.model import User
from crossver_workers import erofs, image_steps
from crossver_workers.images.backends.builder import MOUNT_POINT, Step, StepError
from crossver_workers.sandbox.interface import MIB, Caps
from tests.support.commands import Crossver
from tests.support.images import CACHE
from tests.workers.images.archives import file, folder, hardlink, symlink, tar_of
from tests.workers.sandbox.processes import alive, children, status_of, until
from tests.workers.sandbox.runtimes import on

pytestmark = [pytest.mark.real, pytest.mark.long, on("vm")]


def only_busybox(root: Path) -> list:
    """Returns the entries of a very small image."""
    libraries = [f"lib/x86_64-linux-gnu/{name}" for name in ("libc.so.6", "libresolv.so.2", "ld-linux-x86-64.so.2")]
    files = [file(path, (root / path).read_bytes(), 0o755) for path in ("bin/busybox", *libraries)]
    return [*files, hardlink("lib64/ld-linux-x86-64.so.2", libraries[-1]), symlink("bin/sh", "busybox")]


def qemu_of(parent: int) -> int:
    def found():
        return [
            pid for pid in children(parent) if alive(pid) and b"-incoming" in Path(f"/proc/{pid}/cmdline").read_bytes()
        ]

    return until(found)[0]


def test_root_has_a_kernel_of_its_own_and_nothing_of_the_host(run, bench):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"""
            uname -r; echo $EPOCHSECONDS; echo /sys/class/net/*; ls -A /sys/fs/cgroup
            while read -r _ hierarchy _; do echo $hierarchy; done </proc/cgroups | sort -u
            truncate -s 1M image && /run/crossver/vm/mke2fs -F image >/dev/null && mount -o loop image /mnt && ls /mnt
            mount -t binfmt_misc none /mnt && unshare --user echo a module and a namespace
            cat {__file__}; echo >/dev/tcp/127.0.0.1/{server.getsockname()[1]}
        """
        before = time.time()
        capture = run(code, User.ROOT)
    kernel, now, *rest = capture.stdout.decode().splitlines()
    assert kernel == bench.sandbox.kernel
    assert before - 2 < int(now) < time.time() + 2
    assert rest == ["/sys/class/net/lo", "0", "hierarchy", "lost+found", "a module and a namespace"], capture
    assert b"No such file" in capture.stderr
    assert b"Connection refused" in capture.stderr


def test_cells_from_one_snapshot_draw_different_random_numbers(run):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: run("echo $SRANDOM $SRANDOM; dmesg", User.ROOT).stdout, range(2))
    assert first.split()[:2] != second.split()[:2]
    # The cell's first disk appears only after the snapshot, and the pool must become ready later still.
    assert first.index(b"[vdb]") < first.index(b"crng init done")


def test_emulated_work_outlasts_a_limit_and_sleep_does_not(run):
    work = "read -r slowdown </run/crossver/slowdown; while ((SECONDS < 3 && slowdown > 1)); do :; done"
    capture = run(f"{work}; echo worked; sleep 20; echo slept", seconds=2)
    assert (capture.stdout, capture.limits_hit) == (b"worked\n", (Limit.TIME,))


def test_memory_is_capped(run):
    capture = run("echo before; head -c 3G /dev/zero | tail; echo after", caps=Caps(memory=32 * MIB))
    assert (capture.exit_code, capture.stdout, capture.limits_hit) == (None, b"before\n", (Limit.MEMORY,))


def test_a_kernel_that_crashes_is_the_sandboxs_failure(run):
    with pytest.raises(SandboxError, match="Kernel panic"):
        run("echo c >/proc/sysrq-trigger", User.ROOT)


@pytest.mark.parametrize("error", [StoppedError, SandboxError], ids=["stopped", "killed from outside"])
def test_a_cell_that_is_ended_leaves_no_qemu(bench, plan, error):
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        cell = pool.submit(bench.sandbox.run, plan("sleep 600", seconds=600), stop)
        try:
            qemu = qemu_of(os.getpid())
            until(lambda: "0" not in status_of(qemu)["Uid"])
            if error is SandboxError:
                os.kill(qemu, signal.SIGKILL)
                cell.exception(timeout=30)
        finally:
            stop.set()
    assert isinstance(cell.exception(), error)
    assert not alive(qemu)


def test_killing_the_caller_leaves_no_qemu(bench):
    with subprocess.Popen([*bench.caller, "root", "sleep 600"]) as caller:
        processes = [qemu_of(caller.pid), *children(caller.pid)]
        caller.kill()
    until(lambda: not any(map(alive, processes)))


def test_a_shell_has_a_terminal_with_job_control(terminal_shell):
    with terminal_shell("coreutils") as terminal:
        terminal.shows(r":~\$ ")
        terminal.type("sh -c 'stty size; exec sleep 600'\r")
        terminal.shows(r"31 101\r\n")
        terminal.type("\x03")
        terminal.shows(r":~\$ ")


def test_a_builds_step_changes_its_disk_and_keeps_nothing_that_was_lent(bench, tmp_path):
    before = [*only_busybox(bench.root), folder("again"), file("again/old"), file("gone/a")]
    with (disk := tmp_path / "disk").open("wb") as opened:
        writer = erofs.Writer(opened)
        writer.add_tar(io.BytesIO(tar_of(before)))
        writer.finish()
    (lent := tmp_path / "lent").mkdir()
    (lent / "secret").write_text("said\n")
    text = f"""
        PATH=/bin; busybox rm -r gone again; busybox mkdir again; echo "$1" >again/new; busybox chown 7:8 again/new
        busybox cat {MOUNT_POINT}/secret
    """
    lines = []
    image_steps.run_step(
        bench.sandbox, disk, Step("s", text, ("new",), lent, only_names=True), lines.append, threading.Event()
    )
    with pytest.raises(StepError, match="code 3"):
        image_steps.run_step(
            bench.sandbox, disk, Step("s", ": >failed; exit 3", only_names=True), print, threading.Event()
        )

    with disk.open("rb") as opened:
        inodes = erofs.read(opened)
    assert lines == ["said"]
    assert {path for path in inodes if not path.startswith(("/lib", "/bin"))} == {
        "/",
        "/dev",
        "/proc",
        "/again",
        "/again/new",
    }
    assert (inodes["/again/new"].uid, inodes["/again/new"].gid, inodes["/again/new"].size) == (7, 8, 4)


def test_a_host_with_only_qemu_builds_an_image_and_gets_an_answer(bench, tmp_path):
    machine = bench.sandbox.set_up(threading.Event())
    (tmp_path / "qemu-system-x86_64").symlink_to(shutil.which("qemu-system-x86_64"))
    (tmp_path / "vm").symlink_to(CACHE / "vm")
    (tmp_path / "small.tar").write_bytes(tar_of([*only_busybox(bench.root), symlink("bin/ls", "busybox")]))
    crossver = Crossver(tmp_path, PATH=str(tmp_path), CROSSVER_CACHE=str(tmp_path))

    crossver("targets", "add", "small", "--rootfs", "small.tar", "--no-backfill")
    script = crossver.write("garbage.sh", "ls --garbage", 'subject = "coreutils"')
    [cell] = crossver.json("run", script, "--on", "busybox@1.35+small")["cells"]

    assert "unrecognized option '--garbage'" in cell["stderr"]
    evidence = crossver("show", script, "--raw").stdout
    assert machine.guest.release in evidence
    assert f"QEMU {machine.qemu.version} ({machine.accelerator})" in evidence
