"""Keeps a process's leases alive while their cells run."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crossver.domain.errors import StoreError
from crossver.store.database import Database
from crossver.store.work import queue
from crossver.store.work.queue import Ticket

logger = logging.getLogger(__name__)

_RENEW_EVERY = queue.LEASE_SECONDS / 5


class Leases:
    def __init__(self, store: Database, told_to_stop: Callable[[], bool]) -> None:
        self._store = store
        self._told_to_stop = told_to_stop
        self.last_open = 0.0
        """This is the last time, on the monotonic clock, at which the process was seen not to be stopping."""
        self._held: dict[threading.Event, Ticket] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, name="leases", daemon=True)
        self._renewer.start()

    def closes_within(self, seconds: float) -> bool:
        """It asks `told_to_stop` too, because `close` may be called only some time after a signal."""
        self._closed.wait(seconds)
        now = time.monotonic()
        if self._closed.is_set() or self._told_to_stop():
            self.close()
            return True
        self.last_open = now
        return False

    @contextmanager
    def holding(self, ticket: Ticket) -> Iterator[threading.Event]:
        """The event is set once the attempt is pointless: the ticket is no longer ours, or the process is closing."""
        lost = threading.Event()
        with self._lock:
            self._held[lost] = ticket
            if self._closed.is_set():
                lost.set()
        try:
            yield lost
        finally:
            with self._lock:
                del self._held[lost]

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for lost in self._held:
                lost.set()

    def _keep_renewing(self) -> None:
        while not self._closed.wait(_RENEW_EVERY):
            with self._lock:
                held = dict(self._held)
            if not held:
                continue
            try:
                with self._store.write() as tx:
                    gone = queue.renew(tx, list(held.values()))
            except StoreError as error:
                logger.warning("leases were not renewed: %s", error)
                continue
            for lost, ticket in held.items():
                if ticket in gone:
                    lost.set()
