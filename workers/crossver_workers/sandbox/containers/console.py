"""Gives a container a console, by relaying the streams of an `exec` call to and from those of this process."""

import os
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress

from crossver.domain.errors import CrossverError, SandboxError
from crossver.domain.reproducers.model import User
from crossver_workers.sandbox.containers import archives
from crossver_workers.sandbox.containers.container import Container
from crossver_workers.sandbox.containers.options import user_option
from crossver_workers.sandbox.interface import Console
from crossver_workers.sandbox.relay import relay

_GRACE_SECONDS = 3
_STOP_POLL_SECONDS = 0.05
_NO_DETACHING = "--detach-keys=ctrl-^,ctrl-_,ctrl-^,ctrl-_"
"""The default sequence starts with Ctrl-P, which a shell uses for its history."""


class ConsoleRelay:
    """Does nothing until the command asks for its console."""

    def __init__(self, container: Container, kind: Console, stop: threading.Event) -> None:
        self._container, self._kind, self._stop = container, kind, stop
        self._client: subprocess.Popen[bytes] | None = None
        self._relayed: Future[None] | None = None
        self._undo = ExitStack()
        self._terminal: int | None = None
        self._size = (0, 0)
        self._failed_at: float | None = None

    def serve(self, user: str) -> None:
        """Opens the console or checks on it. This is called at every poll once the command has asked for a console."""
        if not self._client:
            self._open(User.ROOT if user == User.ROOT.value else User.TESTER)
            return
        if self._relayed and self._relayed.done():
            self._relayed.result()
        if self._client.poll():
            # A script that kills every process also ends the command a moment later, so wait before failing.
            self._failed_at = self._failed_at or time.monotonic()
            if time.monotonic() > self._failed_at + _GRACE_SECONDS:
                raise SandboxError(f"`{self._container.engine.name} exec` lost the shell's console")
        elif self._terminal is not None and (size := termios.tcgetwinsize(self._terminal)) != self._size:
            # This is not the client's controlling terminal, so the kernel does not signal it on a resize.
            self._size = size
            self._client.send_signal(signal.SIGWINCH)

    def let_finish(self, stopped: Callable[[], bool]) -> None:
        """Waits for the shell's last output, which a slow reader would otherwise lose with the container."""
        while self._client and self._client.returncode is None and not stopped():
            with suppress(subprocess.TimeoutExpired):
                self._client.wait(_STOP_POLL_SECONDS)

    def close(self) -> None:
        """Call this only after the container has ended."""
        if self._client:
            with suppress(subprocess.TimeoutExpired):
                self._client.wait(_GRACE_SECONDS)
            self._client.kill()
            self._client.wait()
        self._undo.close()
        if self._relayed:
            self._relayed.result()

    def _open(self, user: User) -> None:
        if self._kind is Console.TERMINAL:
            master, slave = os.openpty()
            with suppress(termios.error):
                termios.tcsetwinsize(master, termios.tcgetwinsize(0))
            self._terminal, self._size = master, termios.tcgetwinsize(master)
            self._undo.callback(os.close, master)
            ours, theirs, options = [os.dup(master), os.dup(master)], [slave] * 3, ["--tty"]
        else:
            stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
            ours, theirs, options = [stdin[1], stdout[0], stderr[0]], [stdin[0], stdout[1], stderr[1]], []
        call = ("exec", "--interactive", *options, _NO_DETACHING, user_option(user), self._container.name)
        shell = ("/bin/sh", f"{archives.HERE}/attach.sh", user.value)
        self._client = self._container.spawn(*call, *shell, stdin=theirs[0], stdout=theirs[1], stderr=theirs[2])
        for end in set(theirs):
            os.close(end)
        self._relayed = self._undo.enter_context(ThreadPoolExecutor(1)).submit(self._relay, ours)

    def _relay(self, ends: list[int]) -> None:
        try:
            relay(self._kind, ends, self._stop)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CrossverError(f"the shell's output cannot be written: {error.strerror}") from None
