"""Shows progress on stderr: live on a terminal, and as an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING

import click

from crossver.app.targets.images import BuildReport
from crossver.domain.text.quoting import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_LOG_EVERY_SECONDS = 15
_QUIET_SECONDS = 0.4
"""Work that ends sooner than this shows no bar, and does not import rich."""


class _Lines:
    """Shows one line for each piece of work, by its name."""

    def __init__(self, stack: ExitStack, *, bar: bool) -> None:
        self._stack = stack
        self._bar = bar
        self._lock = Lock()
        self._tasks: dict[str, TaskID] = {}
        self._logged: dict[str, float] = {}

    def show(self, name: str, doing: str, done: int = 0, total: int | None = None) -> None:
        with self._lock:
            if sys.stderr.isatty():
                if name not in self._tasks:
                    self._tasks[name] = self._live.add_task(name, doing=doing, total=total)
                self._live.update(self._tasks[name], doing=doing, completed=done, total=total)
            elif time.monotonic() - self._logged.get(name, -_LOG_EVERY_SECONDS) >= _LOG_EVERY_SECONDS:
                self._logged[name] = time.monotonic()
                click.echo(f"{name}: {doing}", err=True)

    def drop(self, name: str) -> None:
        with self._lock:
            if name in self._tasks:
                self._live.remove_task(self._tasks.pop(name))

    @cached_property
    def _live(self) -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        name, doing = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[doing]}", markup=False)
        columns = (SpinnerColumn(), name, *([BarColumn()] if self._bar else []), TimeElapsedColumn(), doing)
        return self._stack.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))


@contextmanager
def building(verb: str = "building") -> Iterator[BuildReport]:
    with ExitStack() as stack:
        lines = _Lines(stack, bar=False)

        def report(source: str, doing: str | None) -> None:
            name = f"{verb} {source}"
            lines.drop(name) if doing is None else lines.show(name, printable(doing))

        yield report


@contextmanager
def measuring(count: Callable[[], tuple[int, int]]) -> Iterator[Callable[[], None]]:
    """Yields a function that updates the display. The caller should call it regularly."""
    every = _QUIET_SECONDS if sys.stderr.isatty() else _LOG_EVERY_SECONDS + _QUIET_SECONDS
    due = time.monotonic() + every
    with ExitStack() as stack:
        lines = _Lines(stack, bar=True)

        def tick() -> None:
            nonlocal due
            if time.monotonic() >= due:
                done, total = count()
                due = time.monotonic() + every
                lines.show("measuring", f"{done:,} of {total:,} cells", done, total)

        yield tick
