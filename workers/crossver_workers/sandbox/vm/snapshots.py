"""Boots each kind of machine once, and keeps its state at the moment when it waits for a cell."""

import json
import os
import select
import socket
import tempfile
import time
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from threading import Event
from typing import Any

from crossver.domain.errors import SandboxError, StoppedError
from crossver_workers.made_once import made_once
from crossver_workers.sandbox.vm import guest, qemu
from crossver_workers.sandbox.vm.qemu import Machine, Running

_BOOT_SECONDS = {"kvm": 10, "tcg": 300}
_POLL_SECONDS = 0.05
_UNUSED_SECONDS = 30 * 24 * 3600


def snapshot_of(machine: Machine, stop: Event) -> Path:
    # Under KVM the state is that of this host's processor, and a cache may be shared.
    host = os.uname().nodename if machine.accelerator == "kvm" else ""
    built = os.stat(machine.qemu.program).st_mtime_ns
    key = sha256(repr((machine.qemu.version, built, machine.options, host, guest.scripts())).encode()).hexdigest()
    path = made_once(machine.guest.folder / "snapshots" / key[:16], partial(_take, machine, stop), stop)
    os.utime(path)
    return path


def boot_of_host() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text(encoding="ascii").strip()


def last_words(log: bytes) -> str:
    lines = [line.strip() for line in log.decode(errors="replace").splitlines() if line.strip()]
    panic = next((at for at, line in enumerate(lines) if "Kernel panic" in line), len(lines))
    return "".join(filter(str.isprintable, "; ".join(lines[max(0, panic - 3) : panic + 1])))[-600:] or "it said nothing"


def _take(machine: Machine, stop: Event, path: Path) -> None:
    for old in path.parent.iterdir():
        with suppress(FileNotFoundError):
            if not old.suffix and time.time() - old.stat().st_mtime > _UNUSED_SECONDS:
                old.unlink()
    with tempfile.TemporaryFile() as initramfs, path.open("wb") as file:
        initramfs.write(machine.guest.initramfs())
        initramfs.flush()
        # The guest does not look at these disks yet, so any file will do.
        with qemu.started(machine, [initramfs.fileno()] * machine.disks, "-initrd", initramfs.fileno()) as running:
            _await_boot(running, _BOOT_SECONDS[machine.accelerator], stop)
            save(running, file.fileno())
        os.fsync(file.fileno())


def _await_boot(running: Running, seconds: int, stop: Event) -> None:
    control, log, said = running.sockets["control"], running.sockets["log"], b""
    poller, deadline = select.poll(), time.monotonic() + seconds
    for each in (control, log):
        poller.register(each, select.POLLIN)
    while time.monotonic() < deadline:
        if stop.is_set():
            raise StoppedError("stopped before the sandbox started")
        ready = dict(poller.poll(_POLL_SECONDS * 1000))
        if log.fileno() in ready:
            said += (more := log.recv(65536))
            if not more:
                raise SandboxError(f"the virtual machine did not boot: {last_words(said)}")
        elif ready and control.recv(100):
            return
    raise SandboxError(f"the virtual machine did not boot in {seconds} s: {last_words(said)}")


def save(running: Running, file: int) -> None:
    """Writes the machine's state to the file, and lets it run on."""
    monitor = running.sockets["monitor"]
    with monitor.makefile("rb") as answers:

        def ask(command: str, *descriptors: int, **arguments: object) -> Any:
            socket.send_fds(monitor, [json.dumps({"execute": command, "arguments": arguments}).encode()], descriptors)
            for answer in map(json.loads, answers):
                if "return" in answer:
                    return answer["return"]
                if "error" in answer:
                    raise SandboxError(f"QEMU cannot save the virtual machine: {answer['error']['desc']}")
            raise SandboxError("QEMU ended while it saved the virtual machine")

        ask("qmp_capabilities")
        ask("migrate-set-parameters", **{"max-bandwidth": 1 << 40})
        ask("getfd", file, fdname="snapshot")
        ask("migrate", uri="fd:snapshot")
        while (state := ask("query-migrate")).get("status") != "completed":
            if state.get("status") == "failed":
                raise SandboxError(f"QEMU cannot save the virtual machine: {state.get('error-desc')}")
            time.sleep(_POLL_SECONDS)
        # QEMU reports the end a moment before it lets the machine run again.
        while ask("query-status")["status"] == "finish-migrate":
            time.sleep(_POLL_SECONDS)
        ask("cont")
