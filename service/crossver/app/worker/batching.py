"""How many tickets to claim at once. Quick cells share their two commits, which are a large part of their cost."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from crossver.domain.digests import Digest

T = TypeVar("T")

MAX_BATCH_SIZE = 32
BATCH_SECONDS = 1.0
"""A batch should take this long. It bounds how long an outcome waits for its commit, or a new run for a worker."""

_QUICK_CELLS_PER_TICKET = 8
"""A batch grows by one ticket for this many quick cells, so that a small run is spread over the threads."""


@dataclass(frozen=True, slots=True)
class BatchSizer:
    """Sizes batches from the speed of the reproducer that was measured last."""

    definition: Digest = ""
    streak: int = 0
    """This many cells in a row were quick."""
    seconds: float = BATCH_SECONDS
    """This is a moving average of the time that one cell takes."""

    def batch_of(self, definition: Digest) -> int:
        if definition != self.definition:
            return 1
        return max(1, min(MAX_BATCH_SIZE, self.streak // _QUICK_CELLS_PER_TICKET, int(BATCH_SECONDS / self.seconds)))

    def after(self, definition: Digest, seconds: float) -> "BatchSizer":
        if seconds > BATCH_SECONDS / 2:
            return BatchSizer()
        if definition != self.definition:
            return BatchSizer(definition, 1, max(seconds, 0.001))
        return BatchSizer(definition, self.streak + 1, (3 * self.seconds + max(seconds, 0.001)) / 4)


@contextmanager
def flushing_if_slow(flush: Callable[[], None]) -> Iterator[None]:
    """Calls `flush` in another thread if the block takes twice as long as a batch should."""
    finished = threading.Event()

    def watch() -> None:
        if not finished.wait(2 * BATCH_SECONDS):
            flush()

    with ThreadPoolExecutor(1, "batch") as thread:
        watching = thread.submit(watch)
        try:
            yield
        finally:
            finished.set()
    watching.result()


def take_each(shared: deque[T]) -> Iterator[T]:
    """Pops items until none is left. Several threads may do so at once, and each item goes to only one."""
    while True:
        try:
            item = shared.popleft()
        except IndexError:
            return
        yield item
