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

MOST_AT_ONCE = 32
BATCH_SECONDS = 1.0
"""What a batch is meant to take, and so how long an outcome waits for its commit, or a question for a worker."""

_EVIDENCE_FOR_EACH = 8
"""A batch grows by one for so many quick cells: a small run is never held up in one thread."""


@dataclass(frozen=True, slots=True)
class BatchSizer:
    """Of the reproducer that was measured last."""

    definition: Digest = ""
    streak: int = 0
    """How many quick cells in a row."""
    seconds: float = BATCH_SECONDS
    """What one takes, lately."""

    def batch_of(self, definition: Digest) -> int:
        if definition != self.definition:
            return 1
        return max(1, min(MOST_AT_ONCE, self.streak // _EVIDENCE_FOR_EACH, int(BATCH_SECONDS / self.seconds)))

    def after(self, definition: Digest, seconds: float) -> "BatchSizer":
        if seconds > BATCH_SECONDS / 2:
            return BatchSizer()
        if definition != self.definition:
            return BatchSizer(definition, 1, max(seconds, 0.001))
        return BatchSizer(definition, self.streak + 1, (3 * self.seconds + max(seconds, 0.001)) / 4)


@contextmanager
def cut_off(settle: Callable[[], None]) -> Iterator[None]:
    """Calls `settle` in another thread, if the block takes twice as long as a batch should."""
    over = threading.Event()

    def watch() -> None:
        if not over.wait(2 * BATCH_SECONDS):
            settle()

    with ThreadPoolExecutor(1, "batch") as thread:
        watching = thread.submit(watch)
        try:
            yield
        finally:
            over.set()
    watching.result()


def take_each(shared: deque[T]) -> Iterator[T]:
    """Each item goes to one of the threads that drain it."""
    while True:
        try:
            item = shared.popleft()
        except IndexError:
            return
        yield item
