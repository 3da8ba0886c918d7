"""A readers-writer lock, with which a worker's cells run side by side until one must be measured alone."""

import fcntl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from crossver.domain.errors import StoppedError

_POLL_SECONDS = 0.05
_ENTRY, _MEASURING = 0, 1
"""These bytes of the file are locked. A cell that waits to be alone holds the first, so that no other cell starts."""


class MeasuringLock:
    """Threads may share one. Processes share the lock if each has one on the same file.

    The kernel releases a file's locks when their process dies, but does not tell the threads of a process apart.
    """

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._file = file
        self._mutex = threading.Lock()
        self._measuring = 0
        self._reserved = False

    @contextmanager
    def shared(self, stop: threading.Event) -> Iterator[None]:
        self._wait_for(self._enter, stop)
        try:
            yield
        finally:
            with self._mutex:
                self._measuring -= 1
                if not self._measuring:
                    self._try(fcntl.LOCK_UN, _MEASURING)

    @contextmanager
    def alone(self, stop: threading.Event) -> Iterator[None]:
        self._wait_for(self._reserve, stop)
        try:
            self._wait_for(lambda: not self._measuring and self._try(fcntl.LOCK_EX, _MEASURING), stop)
            yield
        finally:
            with self._mutex:
                if not self._measuring:
                    self._try(fcntl.LOCK_UN, _MEASURING)
                self._try(fcntl.LOCK_UN, _ENTRY)
                self._reserved = False

    def _enter(self) -> bool:
        if self._reserved or not self._try(fcntl.LOCK_SH, _ENTRY):
            return False
        entered = self._try(fcntl.LOCK_SH, _MEASURING)
        self._try(fcntl.LOCK_UN, _ENTRY)
        self._measuring += entered
        return entered

    def _reserve(self) -> bool:
        if self._reserved:
            return False
        self._reserved = self._try(fcntl.LOCK_EX, _ENTRY)
        return self._reserved

    def _wait_for(self, succeeds: Callable[[], bool], stop: threading.Event) -> None:
        while True:
            with self._mutex:
                if succeeds():
                    return
            if stop.wait(_POLL_SECONDS):
                raise StoppedError("stopped while it waited for other cells")

    def _try(self, operation: int, byte: int) -> bool:
        try:
            if self._file:
                fcntl.lockf(self._file, operation if operation == fcntl.LOCK_UN else operation | fcntl.LOCK_NB, 1, byte)
        except (BlockingIOError, PermissionError):
            return False
        return True
