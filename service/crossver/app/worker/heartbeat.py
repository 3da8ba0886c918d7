"""Records that this process is alive, and repeats other periodic tasks."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from crossver.domain.errors import CrossverError, StoreError
from crossver.store.database import Database
from crossver.store.work import heartbeats
from crossver.store.work.heartbeats import Heartbeat, Role

logger = logging.getLogger(__name__)

_JOIN_SECONDS = 10

# A worker forks its children at any time. One forked during a heartbeat would inherit locks that nobody releases.
_HEARTBEAT_LOCK = threading.Lock()
os.register_at_fork(
    before=_HEARTBEAT_LOCK.acquire, after_in_parent=_HEARTBEAT_LOCK.release, after_in_child=_HEARTBEAT_LOCK.release
)


class FaultLogger:
    """Logs a fault when it begins, changes or ends, rather than each time that it occurs."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._last: str | None = None

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if str(error) != self._last:
                logger.warning("%s: %s", self._name, error, exc_info=not isinstance(error, CrossverError))
            self._last = str(error)
        else:
            if self._last is not None:
                logger.warning("%s: working again", self._name)
            self._last = None


@contextmanager
def repeating(name: str, seconds: float, task: Callable[[], object], *, at_once: bool = True) -> Iterator[None]:
    """Repeats a task in its own thread, so that a slow task delays no other. A failure is logged, and it goes on."""
    stopped, faults = threading.Event(), FaultLogger(name)

    def repeat() -> None:
        pause = 0 if at_once else seconds
        while not stopped.wait(pause):
            with faults.catching():
                task()
            pause = seconds

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(_JOIN_SECONDS)


@contextmanager
def alive_as(store: Database, role: Role, name: str, slots: int = 0) -> Iterator[None]:
    heartbeat, recorded = Heartbeat(name, role, os.uname().nodename, slots), threading.Event()

    def record() -> None:
        with _HEARTBEAT_LOCK, store.write() as tx:
            heartbeats.beat(tx, heartbeat)
        recorded.set()

    try:
        # Most commands are over before their first heartbeat, and so write nothing.
        with repeating("heartbeat", heartbeats.EVERY_SECONDS, record, at_once=role is not Role.COMMAND):
            yield
    finally:
        if recorded.is_set():
            with suppress(StoreError), store.write() as tx:
                heartbeats.leave(tx, heartbeat)


def is_alive_here(store: Database, role: Role) -> bool:
    with store.read() as tx:
        return any(heartbeat.host == os.uname().nodename for heartbeat in heartbeats.alive(tx, role))
