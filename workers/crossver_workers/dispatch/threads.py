"""On one machine, threads in the command claim the cells."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crossver.app.runs.request import is_open
from crossver.app.worker.heartbeat import FaultLogger
from crossver.app.worker.work import Worker
from crossver.store.database import Database

_LOOK_AGAIN_SECONDS = 0.25


def default_jobs() -> int:
    """More than there are cores, because a Slurm cell mostly waits for its daemons."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(3 * cores, 24)


def work_through(
    store: Database, worker: Worker, run: str, jobs: int, stop: threading.Event, tick: Callable[[], None]
) -> None:
    """Returns once the run has ended or `stop` is set, with no attempt under way. Calls `tick` a few times a second."""
    over = threading.Event()
    failures: list[Exception] = []

    def claim_until_over() -> None:
        try:
            while not over.is_set():
                if worker.work(run):
                    continue
                if not is_open(store, run):
                    over.set()
                # What is left is being measured, or waits for its retry.
                over.wait(_LOOK_AGAIN_SECONDS)
        except Exception as failure:
            failures.append(failure)
            over.set()

    threads = [threading.Thread(target=claim_until_over, name=f"cell-{number}") for number in range(jobs)]
    for thread in threads:
        thread.start()
    try:
        while not over.wait(0.1) and not stop.is_set():
            tick()
    finally:
        over.set()
        worker.stop()
        for thread in threads:
            thread.join()
    if failures:
        raise failures[0]


@contextmanager
def standing_by(worker: Worker, jobs: int) -> Iterator[Callable[[int], None]]:
    """Threads that do what a Celery worker's children do, with no broker. Yields the function that wakes some."""
    calls, over, trouble = threading.Semaphore(0), threading.Event(), FaultLogger("claiming")

    def claim_when_called() -> None:
        while calls.acquire() and not over.is_set():
            with trouble.noted():
                while worker.work():
                    pass

    threads = [threading.Thread(target=claim_when_called, name=f"cell-{number}") for number in range(jobs)]
    for thread in threads:
        thread.start()
    try:
        yield calls.release
    finally:
        over.set()
        worker.stop()
        calls.release(jobs)
        for thread in threads:
            thread.join()
