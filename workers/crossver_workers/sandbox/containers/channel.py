"""The channel to a container's first process sends it commands, and receives its output and frames."""

import os
import secrets
import selectors
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from crossver_workers.container_engines import error_message
from crossver_workers.sandbox.containers.container import Container
from crossver_workers.sandbox.streams import FramedStream

_GRACE_SECONDS = 3


class Channel:
    def __init__(self, container: Container, cap: int, undo: ExitStack) -> None:
        self.token = secrets.token_hex(8)
        self.stdout, self.stderr = FramedStream(self.token, cap), FramedStream(self.token, cap)
        self._container = container
        self._open = undo.enter_context(selectors.DefaultSelector())
        with ExitStack() as theirs:
            (stdin, words), (out, stdout), (errors, stderr) = os.pipe(), os.pipe(), os.pipe()
            self._stdin = undo.enter_context(open(words, "wb", buffering=0))
            for end in (stdin, stdout, stderr):
                theirs.callback(os.close, end)
            for end, stream in ((out, self.stdout), (errors, self.stderr)):
                undo.callback(os.close, end)
                self._open.register(end, selectors.EVENT_READ, stream)
                # If the container gets these same pipes, any of its users must be able to reopen them as /dev/stderr.
                with suppress(OSError):
                    os.fchmod(end, 0o666)
            attached = ("start", "--attach", "--interactive", container.name)
            self._client = container.spawn(*attached, stdin=stdin, stdout=stdout, stderr=stderr)

    @property
    def is_open(self) -> bool:
        return bool(self._open.get_map())

    @property
    def error_message(self) -> str:
        return error_message(self.stderr.engine_output) if self.stderr.engine_output else "it was killed from outside"

    def send(self, word: str) -> None:
        with suppress(BrokenPipeError):
            self._stdin.write(f"{word}\n".encode())

    def receive(self, seconds: float) -> list[list[str]]:
        """Waits at most that long for more output, and returns the frames in it."""
        frames: list[list[str]] = []
        for key, _ in self._open.select(seconds):
            more = os.read(key.fd, 65536)
            whole = key.data.feed(more)
            frames += whole if key.data is self.stdout else []
            if not more:
                self._open.unregister(key.fd)
        return frames

    def close(self) -> None:
        """Tells the container to exit, and returns once nothing runs in it."""
        if self._stdin.closed:
            return
        # The word gets a line of its own, because the watcher may have died in the middle of one. Closing the pipe is
        # not enough, because a fork may hold it open.
        self.send("\nleave\nleave")
        self._stdin.close()
        if not self._ends_within(_GRACE_SECONDS):
            self._container.kill()
            if not self._ends_within(_GRACE_SECONDS):
                self._client.kill()
        self._client.wait()

    def _ends_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self.is_open and (left := deadline - time.monotonic()) > 0:
            self.receive(left)
        with suppress(subprocess.TimeoutExpired):
            self._client.wait(max(0, deadline - time.monotonic()))
        return not self.is_open and self._client.returncode is not None


@contextmanager
def started(container: Container, cap: int) -> Iterator[Channel]:
    with ExitStack() as undo:
        channel = Channel(container, cap, undo)
        undo.callback(channel.close)
        yield channel
