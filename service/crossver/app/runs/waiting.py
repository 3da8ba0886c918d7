"""Following a run that other processes measure."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from crossver.app.runs.abandoned import advice_for, is_abandoned
from crossver.app.runs.request import is_open
from crossver.app.worker.heartbeat import FaultLogger
from crossver.app.worker.reconcile import obstacles, reconcile
from crossver.domain.errors import StoreError
from crossver.store.database import Database
from crossver.store.events.log import last_position
from crossver.store.reads import records

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_RECONCILE_SECONDS = 1.0
# This is longer than the time for which a dead worker still counts as alive.
_ANSWER_SECONDS = 25.0
_NO_ANSWER = "idle workers do not answer; check that they can reach the broker, and have the same CROSSVER_BROKER_URL"


def wait_for(
    store: Database, run: str, wake: Callable[[int], None], stop: threading.Event, tick: Callable[[], None]
) -> None:
    """Waits for the run to end or to be abandoned, even while the broker or the database is down.

    It also reconciles the queue, so that a run can end when no beat is running.
    """
    faults, waker = FaultLogger("waiting"), _Waker(store, wake)
    logged: set[str] = set()
    due = 0.0
    while not stop.is_set():
        with faults.catching():
            if not is_open(store, run):
                return
            tick()
            if time.monotonic() >= due:
                # This comes first, because reconciling may write, and the disk may be full.
                if _is_abandoned(store, run) and _stays_abandoned(store, run):
                    logger.warning("%s", advice_for(run))
                    return
                waker.reconcile()
                found = obstacles(store, run) or ([_NO_ANSWER] if waker.unanswered else [])
                for obstacle in found:
                    if obstacle not in logged:
                        logger.warning("waiting: %s", obstacle)
                logged = set(found)
                due = time.monotonic() + _RECONCILE_SECONDS
        stop.wait(_POLL_SECONDS)


def _stays_abandoned(store: Database, run: str) -> bool:
    """On SQLite, a long write holds up the heartbeats of a command that is alive. This waits for that write."""
    with suppress(StoreError), store.write():
        pass
    time.sleep(_RECONCILE_SECONDS)
    return _is_abandoned(store, run)


def _is_abandoned(store: Database, run: str) -> bool:
    with store.read() as tx:
        return is_abandoned(tx, records.run(tx, run))


class _Waker:
    """Wakes idle workers, and notices when they do not respond."""

    def __init__(self, store: Database, wake: Callable[[int], None]) -> None:
        self._store, self._wake = store, wake
        self._faults = FaultLogger("waking the workers")
        self._woke = False
        self._position = 0
        self._since = time.monotonic()

    @property
    def unanswered(self) -> bool:
        return time.monotonic() - self._since > _ANSWER_SECONDS

    def reconcile(self) -> None:
        self._woke = False
        reconcile(self._store, self._wake_workers)
        with self._store.read() as tx:
            position = last_position(tx)
        if not self._woke or position != self._position:
            self._position, self._since = position, time.monotonic()

    def _wake_workers(self, count: int) -> None:
        with self._faults.catching():
            self._wake(count)
            self._woke = True
