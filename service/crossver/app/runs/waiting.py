"""Following a run that workers measure."""

import logging
import threading
import time
from collections.abc import Callable

from crossver.app.runs.request import is_open
from crossver.app.worker.heartbeat import FaultLogger
from crossver.app.worker.reconcile import obstacles, reconcile
from crossver.store.database import Database
from crossver.store.events.log import last_position

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 0.1
_RECONCILE_SECONDS = 1.0
# Longer than a worker that has died still counts as alive.
_ANSWER_SECONDS = 25.0
_DEAF = "idle workers do not answer; check that they can reach the broker, and have the same CROSSVER_BROKER_URL"


def wait_for(
    store: Database, run: str, wake: Callable[[int], None], stop: threading.Event, tick: Callable[[], None]
) -> None:
    """Outlasts the broker and the database going away. It reconciles too, so that a run needs no beat to end."""
    looking, calls = FaultLogger("waiting"), _Calls(store, wake)
    said: set[str] = set()
    due = 0.0
    while not stop.is_set():
        with looking.noted():
            if not is_open(store, run):
                return
            tick()
            if time.monotonic() >= due:
                calls.reconcile()
                found = obstacles(store, run) or ([_DEAF] if calls.unanswered else [])
                for obstacle in found:
                    if obstacle not in said:
                        logger.warning("waiting: %s", obstacle)
                said = set(found)
                due = time.monotonic() + _RECONCILE_SECONDS
        stop.wait(_LOOK_SECONDS)


class _Calls:
    """Calls idle workers, and notices when nothing comes of it."""

    def __init__(self, store: Database, wake: Callable[[int], None]) -> None:
        self._store, self._wake = store, wake
        self._trouble = FaultLogger("waking the workers")
        self._called = False
        self._position = 0
        self._since = time.monotonic()

    @property
    def unanswered(self) -> bool:
        return time.monotonic() - self._since > _ANSWER_SECONDS

    def reconcile(self) -> None:
        self._called = False
        reconcile(self._store, self._call)
        with self._store.read() as tx:
            position = last_position(tx)
        if not self._called or position != self._position:
            self._position, self._since = position, time.monotonic()

    def _call(self, count: int) -> None:
        with self._trouble.noted():
            self._wake(count)
            self._called = True
