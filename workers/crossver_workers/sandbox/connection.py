"""Starts a launcher process, maps its ids, and sends it cells to run."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import crossver
import crossver_workers
from crossver.domain.errors import SandboxError
from crossver_workers.id_mapping import COUNT, IdRange
from crossver_workers.sandbox import remedies
from crossver_workers.sandbox.launcher import replies

_BOOT = "import sys; sys.path += sys.argv[1:]; from crossver_workers.sandbox.launcher.server import serve; serve()"

_started_early: list[tuple[subprocess.Popen[bytes], socket.socket]] = []


def start_early() -> None:
    """Starts the next connection's launcher, which then loads on another core. If none is made, it ends with us."""
    # The connection will try again, and report the failure.
    with suppress(OSError):
        _started_early.append(_start_launcher())


def _start_launcher() -> tuple[subprocess.Popen[bytes], socket.socket]:
    packages = [str(Path(package.__path__[0]).parent) for package in (crossver, crossver_workers)]
    requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-X", "utf8", "-c", _BOOT, *packages],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            cwd="/",
            # A Python from an environment module does not start without this variable.
            env={name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"},
            # Ctrl-C must reach only crossver, which then stops its cells cleanly.
            start_new_session=True,
        )
    return process, requests


class Connection:
    def __init__(self, bwrap: str, ids: IdRange) -> None:
        self._process, self._requests = _started_early.pop() if _started_early else _start_launcher()
        try:
            self._await_ready()
            _map_ids(self._process.pid, "uid", ids.uid)
            _map_ids(self._process.pid, "gid", ids.gid)
            self._requests.send(os.fsencode(bwrap))
            self._await_ready()
        except BaseException:
            self.close()
            raise

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def open_cell(self, roots: list[Path]) -> socket.socket:
        """Returns a socket to a keeper, which reads a pickled SandboxSpec and replies once."""
        folders = []
        try:
            for root in roots:
                folders.append(os.open(root, os.O_PATH | os.O_DIRECTORY))
            ours, theirs = socket.socketpair()
            with theirs:
                socket.send_fds(self._requests, [b"."], [theirs.fileno(), *folders])
            return ours
        finally:
            for folder in folders:
                os.close(folder)

    def close(self) -> None:
        with suppress(OSError):
            self._requests.shutdown(socket.SHUT_RDWR)
        self._requests.close()
        self._process.wait()

    def _await_ready(self) -> None:
        reply = self._requests.recv(4096)
        if reply != replies.READY:
            failure = replies.read(reply)
            if not isinstance(failure, replies.StartError):
                failure = replies.StartError("launcher", f"{sys.executable} ended before it was ready")
            raise remedies.explained(failure)


def _map_ids(pid: int, kind: str, first: int) -> None:
    if os.geteuid() == 0:
        try:
            Path(f"/proc/{pid}/{kind}_map").write_text(f"0 {first} {COUNT}")
        except OSError as error:
            raise SandboxError(
                f"the sandbox cannot use {kind}s {first} to {first + COUNT - 1}: {error.strerror}; "
                f"in a container, grant root {COUNT} ids that the container has, in /etc/sub{kind}"
            ) from None
        return
    mapper = shutil.which(f"new{kind}map")
    if not mapper:
        raise remedies.missing(f"new{kind}map", debian="uidmap", fedora="shadow-utils")
    done = subprocess.run([mapper, str(pid), "0", str(first), str(COUNT)], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SandboxError(
            f"the sandbox cannot use {kind}s {first} to {first + COUNT - 1}: {done.stderr.strip()}; "
            f"check that /etc/sub{kind} grants them, and that {mapper} may gain privileges (setuid, no NoNewPrivileges)"
        )
