"""Describes a cell to the guest: a line of settings for init.sh, and a tar with the cell's files and its command."""

import shlex
import termios
import time
from contextlib import suppress

from crossver.domain.reproducers.model import User
from crossver_workers.id_mapping import TESTER
from crossver_workers.sandbox import archives
from crossver_workers.sandbox.interface import MIB, PROCESS_MARGIN, WORK, File, SandboxSpec
from crossver_workers.sandbox.rlimits import LIMITS, NONE

BUSYBOX = "/run/crossver/vm"
"""In the guest, this folder has BusyBox under each of its names."""
_OWN_MEMORY = 8 * MIB
"""The guest's own processes and its initramfs take about this much."""
_ULIMITS = {3: ("s", 1024), 4: ("c", 512), 7: ("n", 1), 8: ("l", 1024), 11: ("i", 1)}
"""These are ulimit's option and unit for each limit that a new kernel sets otherwise than a cell has it."""


def settings(spec: SandboxSpec, token: str) -> bytes:
    caps = spec.caps
    watcher = {
        "max_tasks": caps.processes - PROCESS_MARGIN,
        "memory_kib": (caps.memory + _OWN_MEMORY) // 1024,
        "disk_kib": caps.disk // 1024,
    }
    values = {
        "token": token,
        "NOW": round(time.time()),
        "NAME": spec.hostname,
        "DISK": caps.disk,
        "INODES": caps.files,
        "OUTPUT": caps.output,
        "PROCESSES": caps.processes,
        "WATCHER": " ".join(f"-v {name}={value}" for name, value in watcher.items()),
        "CONSOLE": spec.console.name.lower() if spec.console else "",
        "SIZE": "rows {} cols {}".format(*terminal_size()),
    }
    return " ".join(f"{name}={shlex.quote(str(value))}" for name, value in values.items()).encode() + b"\n"


def files(spec: SandboxSpec, slowdown: int) -> bytes:
    own = (
        File("/run/crossver/spec.sh", _command(spec).encode(errors="surrogateescape")),
        File("/run/crossver/slowdown", b"%d\n" % slowdown),
    )
    return archives.packed((*own, *spec.files))


def terminal_size() -> tuple[int, int]:
    with suppress(termios.error):
        return termios.tcgetwinsize(0)
    return 0, 0


def _command(spec: SandboxSpec) -> str:
    lines = [f"ulimit -u {spec.caps.processes}"]
    for kind, (option, unit) in _ULIMITS.items():
        soft, hard = ("unlimited" if limit == NONE else limit // unit for limit in LIMITS[kind])
        lines.append(f"ulimit -{option} {hard}; ulimit -S -{option} {soft}")
    variables = [f"{name}={value}" for name, value in {**spec.env, **spec.unlisted_env, "PWD": WORK}.items()]
    as_tester = (f"{BUSYBOX}/setpriv", "--nnp", f"{BUSYBOX}/nsenter", "-F", f"-S{TESTER}", f"-G{TESTER}")
    start = (f"{BUSYBOX}/setsid", *(as_tester if spec.user is User.TESTER else ()), f"{BUSYBOX}/env", "-i", "--")
    lines.append(f'exec {shlex.join([*start, *variables])} "$program" {shlex.join(spec.argv[1:])}')
    finding = shlex.join(["find_program", spec.argv[0], spec.env.get("PATH", "/usr/bin:/bin")])
    return "\n".join(["start() {", *lines, "}", finding, ""])
