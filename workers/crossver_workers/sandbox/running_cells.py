"""Keeps track of a sandbox's cells, so that closing it can end them."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

from crossver.domain.errors import SandboxError, StoppedError


class RunningCells:
    def __init__(self) -> None:
        # These are keyed by process id, because a fork inherits its parent's cells. Each cell has two events: one tells
        # it to end, and the other says that it has.
        self._cells: dict[int, dict[Event, Event]] = {}

    @contextmanager
    def one_more(self, stop: Event) -> Iterator[Callable[[], bool]]:
        """Yields a function that tells whether the cell must end."""
        if stop.is_set():
            raise StoppedError("stopped before the sandbox started")
        closed, cells = Event(), self._cells.setdefault(os.getpid(), {})
        cells[closed] = Event()
        try:
            yield lambda: stop.is_set() or closed.is_set()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise SandboxError(f"the sandbox cannot start: {error}") from error
        finally:
            cells.pop(closed).set()

    def end_all(self) -> None:
        cells = self._cells.get(os.getpid(), {}).copy()
        for closed in cells:
            closed.set()
        for ended in cells.values():
            ended.wait()
