"""On one machine, threads in the command claim the cells."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crossver.app.runs.request import is_open
from crossver.app.worker.heartbeat import FaultLogger
from crossver.app.worker.work import Worker
from crossver.store.database import Database

_POLL_SECONDS = 0.25


def default_concurrency() -> int:
    """The default is more than there are cores, because a Slurm cell mostly waits for its daemons."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(3 * cores, 24)


def measure_run(
    store: Database, worker: Worker, run: str, concurrency: int, stop: threading.Event, tick: Callable[[], None]
) -> None:
    """Returns once the run has ended or `stop` is set, with no attempt under way. Calls `tick` a few times a second."""
    finished = threading.Event()
    failures: list[Exception] = []

    def claim_until_finished() -> None:
        try:
            while not finished.is_set():
                if worker.work(run):
                    continue
                if not is_open(store, run):
                    finished.set()
                # What is left is being measured, or waits for its retry.
                finished.wait(_POLL_SECONDS)
        except Exception as failure:
            failures.append(failure)
            finished.set()

    threads = [threading.Thread(target=claim_until_finished, name=f"cell-{number}") for number in range(concurrency)]
    for thread in threads:
        thread.start()
    try:
        while not finished.wait(0.1) and not stop.is_set():
            tick()
    finally:
        finished.set()
        worker.stop()
        for thread in threads:
            thread.join()
    if failures:
        raise failures[0]


@contextmanager
def worker_threads(worker: Worker, concurrency: int) -> Iterator[Callable[[int], None]]:
    """Starts threads that work like a Celery worker's children. Yields the function that wakes some of them."""
    wake_ups, finished, faults = threading.Semaphore(0), threading.Event(), FaultLogger("claiming")

    def claim_when_woken() -> None:
        while wake_ups.acquire() and not finished.is_set():
            with faults.catching():
                while worker.work():
                    pass

    threads = [threading.Thread(target=claim_when_woken, name=f"cell-{number}") for number in range(concurrency)]
    for thread in threads:
        thread.start()
    try:
        yield wake_ups.release
    finally:
        finished.set()
        worker.stop()
        wake_ups.release(concurrency)
        for thread in threads:
            thread.join()
