"""Runs each cell in a bubblewrap sandbox, through the launcher."""

import os
import pickle
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from crossver.domain.errors import CrossverError, SandboxError, StoppedError
from crossver.domain.reproducers.model import User
from crossver_workers.id_mapping import IdRange, id_range
from crossver_workers.sandbox import remedies, rlimits
from crossver_workers.sandbox.connection import Connection
from crossver_workers.sandbox.interface import Capture, Console, SandboxSpec
from crossver_workers.sandbox.launcher import replies

_STOP_POLL_SECONDS = 0.05
_PROGRAM_FOLDERS = ("/usr", "/bin", "/lib", "/lib64", "/etc", "/nix")
_PROBE_ENV = {"PATH": "/usr/bin:/bin"}


class _RelayError(Exception):
    """Wraps an error in this process's own streams, so that it is not blamed on the sandbox."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Bubblewrap:
    """Starts nothing until it is used. Threads may share an instance, and a forked process gets its own launcher."""

    def __init__(self, ids: IdRange | None = None) -> None:
        self._ids = ids
        self._passed = False
        # These are keyed by process id, because a fork inherits its parent's launcher, and perhaps a held lock.
        self._connections: dict[int, Connection] = {}
        self._locks: dict[int, threading.Lock] = {}

    @cached_property
    def name(self) -> str:
        return subprocess.run([_bwrap(), "--version"], capture_output=True, text=True, check=False).stdout.strip()

    @cached_property
    def lowered_limits(self) -> Mapping[str, int]:
        return rlimits.raise_hard_limits()

    def check(self) -> None:
        """Builds a whole sandbox on an empty root, so it needs no image, and tries root's capabilities in it."""
        if self._passed:
            return
        if sys.platform != "linux":
            raise SandboxError("bubblewrap runs only on Linux; use podman or docker")
        with tempfile.TemporaryDirectory(prefix="crossver-") as empty:
            os.chmod(empty, 0o755)
            self._probe(Path(empty))
        self._passed = True

    def _probe(self, empty: Path) -> None:
        command = ("/bin/sh", "-c", Path(__file__).with_name("probe.sh").read_text())
        spec = SandboxSpec(empty, command, User.ROOT, 30, _PROBE_ENV, hosts_cluster=True, host_folders=_PROGRAM_FOLDERS)
        answer = self._ask(spec, threading.Event())
        if isinstance(answer, Capture) and answer.stdout:
            if answer.exit_code:
                raise remedies.no_capabilities(answer.stderr.decode(errors="replace").strip())
            return
        # Most cells need neither the host's shell nor /sys, so a plain sandbox decides. Only its exec should fail.
        answer = self._ask(SandboxSpec(empty, ("/probe",), User.TESTER, seconds=30), threading.Event())
        if isinstance(answer, replies.StartError) and "execvp /probe" not in answer.cause:
            raise remedies.explained(answer)

    def run(self, spec: SandboxSpec, stop: threading.Event) -> Capture:
        answer = self._ask(spec, stop)
        if isinstance(answer, replies.StartError):
            raise remedies.explained(answer)
        return answer

    def close(self) -> None:
        """Ends any cell that still runs."""
        with self._lock():
            if connection := self._connections.pop(os.getpid(), None):
                connection.close()

    def _ask(self, spec: SandboxSpec, stop: threading.Event) -> Capture | replies.StartError:
        if stop.is_set():
            raise StoppedError("stopped before the sandbox started")
        roots = [root for root in (spec.root, *spec.other_roots) if isinstance(root, Path)]
        if len(roots) <= len(spec.other_roots):
            raise SandboxError("bubblewrap cannot start an image that a container engine keeps")
        try:
            with self._open_cell(roots) as cell:
                answer = replies.read(_exchange(cell, spec, stop))
        except _RelayError as failure:
            raise failure.error from None
        except OSError as error:
            raise SandboxError(f"the sandbox cannot start: {error}") from error
        if answer is None:
            raise SandboxError("the sandbox was killed from outside; if nobody did that, the host ran out of memory")
        if isinstance(answer, replies.StartError) and answer.cause == replies.TERMINATED:
            raise StoppedError("the sandbox got SIGTERM from outside")
        return answer

    def _open_cell(self, roots: list[Path]) -> socket.socket:
        with self._lock():
            connection = self._connections.get(os.getpid())
            if not connection or not connection.alive:
                if connection:
                    connection.close()
                connection = self._connections[os.getpid()] = Connection(_bwrap(), self._ids or id_range())
            return connection.open_cell(roots)

    def _lock(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())


def _bwrap() -> str:
    found = shutil.which("bwrap")
    if not found:
        raise remedies.missing("bwrap", debian="bubblewrap", fedora="bubblewrap")
    return os.path.realpath(found)


def _relay_console(cell: socket.socket, console: Console, stop: threading.Event) -> bytes:
    """Relays the console until it closes. If the keeper sent no console, returns the start of its reply."""
    from crossver_workers.sandbox.relay import relay

    first, ends, _, _ = socket.recv_fds(cell, len(replies.CONSOLE), 3)
    if not ends:
        return first
    try:
        relay(console, ends, stop)
    except BrokenPipeError as error:
        raise _RelayError(error) from None
    except OSError as error:
        raise _RelayError(CrossverError(f"the shell's output cannot be written: {error.strerror}")) from None
    return b""


def _exchange(cell: socket.socket, spec: SandboxSpec, stop: threading.Event) -> bytes:
    # A keeper that could not start has replied already, without reading.
    with suppress(ConnectionError):
        cell.sendall(pickle.dumps(replace(spec, env=dict(spec.env), stages=dict(spec.stages))))
    reply = bytearray(_relay_console(cell, spec.console, stop) if spec.console else b"")
    cell.settimeout(_STOP_POLL_SECONDS)
    stopped = False
    while True:
        if stop.is_set() and not stopped:
            # The keeper responds by killing the cell, so nothing is still running once it closes the socket.
            cell.shutdown(socket.SHUT_WR)
            stopped = True
        try:
            more = cell.recv(65536)
        except TimeoutError:
            continue
        except ConnectionError:
            break
        if not more:
            break
        reply += more
    if stopped:
        raise StoppedError("stopped while the sandbox ran")
    return bytes(reply)
