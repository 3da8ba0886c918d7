"""Starts a spec's command under bubblewrap, with no limits, signal settings or variables from the caller."""

import os
import resource
import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from crossver_workers.id_mapping import COUNT, ID_OF
from crossver_workers.sandbox.capabilities import capabilities_of
from crossver_workers.sandbox.interface import WORK, SandboxSpec
from crossver_workers.sandbox.launcher import kernel
from crossver_workers.sandbox.launcher.mounts import ROOT
from crossver_workers.sandbox.rlimits import LIMITS, NONE, lower, raise_hard_limits

_COUNTED_BY_USER = (resource.RLIMIT_NPROC, resource.RLIMIT_MEMLOCK, resource.RLIMIT_MSGQUEUE)
"""These are set on the cell, and not on its keeper.

The keeper could not raise them again, and the kernel frees a cell's IPC objects a moment after the cell has ended.
Until then they would count against the keeper's limit, and so against the next cell.
"""
_USER_NAMESPACES = "/proc/sys/user/max_user_namespaces"
_KEEPER = COUNT - 1
"""With this real id, the keeper's threads do not count among the processes of a cell's user."""
_SIGNALS = tuple(map(int, signal.valid_signals()))
_STATUS_FD, _INFO_FD, _OPTIONS_FD = 3, 4, 8


@dataclass(frozen=True, slots=True)
class Pipes:
    stdout: int
    stderr: int
    status: int
    """bubblewrap writes the exit code here only if the command really started, and closes it as it ends."""


def start(bwrap: str, spec: SandboxSpec, console: dict[int, int]) -> Pipes:
    user = ID_OF[spec.user]
    (stdin, hold), stdout, stderr, status = os.pipe(), os.pipe(), os.pipe(), os.pipe()
    for pipe in (stdin, stdout[0], stderr[0]):
        # Opening /dev/stderr reopens the pipe, perhaps as a different user.
        os.fchmod(pipe, 0o666)
    _restrict(spec)
    _set(_USER_NAMESPACES, str(2**31 - 1))
    # The keeper keeps its effective ids, and so its capabilities. `resetids` gives bubblewrap only the real ids.
    kernel.set_real_ids(user)
    given = {0: stdin, 1: stdout[1], 2: stderr[1], _STATUS_FD: status[1], **console}
    if spec.unlisted_env:
        given[_OPTIONS_FD], options = os.pipe()
    os.posix_spawn(
        bwrap,
        _arguments(spec),
        {},
        file_actions=[
            *((os.POSIX_SPAWN_DUP2, ours, theirs) for theirs, ours in given.items()),
            (os.POSIX_SPAWN_OPEN, _INFO_FD, os.devnull, os.O_WRONLY, 0),
        ],
        resetids=True,
        setsigdef=_SIGNALS,
        setsigmask=(),
    )
    kernel.set_real_ids(_KEEPER)
    for descriptor in given.values():
        os.close(descriptor)
    if spec.unlisted_env:
        # If bubblewrap has ended, its own message says why.
        with suppress(BrokenPipeError), open(options, "wb") as opened:
            opened.write(os.fsencode("".join(f"{word}\0" for word in _settings(spec.unlisted_env))))
    # Left to itself, bubblewrap maps one id. It waits on standard input while the keeper maps them all.
    if child := reported(_read_line(status[0]), b"child-pid"):
        map_all_ids(child)
        _restrict_cell(child, spec)
    os.close(hold)
    return Pipes(stdout[0], stderr[0], status[0])


def reported(status: bytes, key: bytes) -> int | None:
    """Returns the number for this key in bubblewrap's status lines."""
    _, found, rest = status.partition(b'"%s":' % key)
    return int(rest.split()[0].rstrip(b",}")) if found else None


def map_all_ids(pid: int) -> None:
    for name in ("uid_map", "gid_map"):
        _set(f"/proc/{pid}/{name}", f"0 0 {COUNT}")


def raise_limits() -> None:
    """Raises the launcher's limits while it may still be the host's root, since they bound all cells together."""
    raise_hard_limits()
    for kind in (*LIMITS, resource.RLIMIT_NPROC):
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (hard, hard))


def prepare_keeper() -> None:
    """Sets what every cell inherits alike, from the keeper's main thread."""
    _set("/proc/self/oom_score_adj", "1000")
    kernel.set_real_ids(_KEEPER)
    for kind, limits in LIMITS.items():
        if kind not in _COUNTED_BY_USER:
            resource.setrlimit(kind, _within_own(kind, *limits))


def _restrict(spec: SandboxSpec) -> None:
    os.umask(0o022)
    # A user namespace takes its maker's soft limit as the cap for all its users together. One is left for the keeper.
    soft, hard = _within_own(resource.RLIMIT_NPROC, spec.caps.processes, NONE)
    resource.setrlimit(resource.RLIMIT_NPROC, (soft - 1, hard))


def _restrict_cell(pid: int, spec: SandboxSpec) -> None:
    # bubblewrap has made its user namespace. With another, a script could mount a tmpfs of any size.
    _set(_USER_NAMESPACES, "0")
    limits = {**LIMITS, resource.RLIMIT_NPROC: (spec.caps.processes,) * 2}
    for kind in _COUNTED_BY_USER:
        resource.prlimit(pid, kind, _within_own(kind, *limits[kind]))


def _within_own(kind: int, soft: int, hard: int) -> tuple[int, int]:
    most = resource.getrlimit(kind)[1]
    return lower(soft, most), lower(hard, most)


def _arguments(spec: SandboxSpec) -> list[str]:
    """Uses only options that bubblewrap 0.8 has."""
    return [
        *("bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-uts", "--unshare-cgroup-try"),
        *("--userns-block-fd", "0", "--json-status-fd", str(_STATUS_FD), "--info-fd", str(_INFO_FD)),
        *("--dev-bind", ROOT, "/", "--proc", "/proc", "--chdir", WORK),
        *(word for folder in spec.host_folders for word in ("--ro-bind-try", folder, folder)),
        *("--new-session", "--hostname", spec.hostname, "--cap-drop", "ALL"),
        *(word for name in capabilities_of(spec) for word in ("--cap-add", f"CAP_{name}")),
        *_settings(spec.env),
        *(("--args", str(_OPTIONS_FD)) if spec.unlisted_env else ()),
        *("--", *spec.argv),
    ]


def _settings(env: Mapping[str, str]) -> list[str]:
    return [word for name, value in env.items() for word in ("--setenv", name, value)]


def _read_line(pipe: int) -> bytes:
    line = b""
    while not line.endswith(b"\n") and (more := os.read(pipe, 4096)):
        line += more
    return line


def _set(path: str, value: str) -> None:
    setting = os.open(path, os.O_WRONLY)
    try:
        os.write(setting, value.encode())
    finally:
        os.close(setting)
