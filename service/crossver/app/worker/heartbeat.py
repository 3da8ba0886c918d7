"""Saying that this process is alive, and doing other things again and again."""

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

_LAST_TURN_SECONDS = 10

# A worker forks its children at any time. One forked during a heartbeat would inherit locks that nobody releases.
_BEATING = threading.Lock()
os.register_at_fork(before=_BEATING.acquire, after_in_parent=_BEATING.release, after_in_child=_BEATING.release)


class FaultLogger:
    """Reports a fault when it begins or changes, and when it is over; not each time that it is met."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._last: str | None = None

    @contextmanager
    def noted(self) -> Iterator[None]:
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
def repeating(name: str, seconds: float, duty: Callable[[], object], *, at_once: bool = True) -> Iterator[None]:
    """In a thread of its own, so that a slow duty holds up no other. A failure does not end it."""
    over, trouble = threading.Event(), FaultLogger(name)

    def repeat() -> None:
        pause = 0 if at_once else seconds
        while not over.wait(pause):
            with trouble.noted():
                duty()
            pause = seconds

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join(_LAST_TURN_SECONDS)


@contextmanager
def alive_as(store: Database, role: Role, name: str, slots: int = 0) -> Iterator[None]:
    heart, beaten = Heartbeat(name, role, os.uname().nodename, slots), threading.Event()

    def beat() -> None:
        with _BEATING, store.write() as tx:
            heartbeats.beat(tx, heart)
        beaten.set()

    try:
        # Most commands are over before their first beat, and so write nothing.
        with repeating("heartbeat", heartbeats.EVERY_SECONDS, beat, at_once=role is not Role.COMMAND):
            yield
    finally:
        if beaten.is_set():
            with suppress(StoreError), store.write() as tx:
                heartbeats.leave(tx, heart)


def is_alive_here(store: Database, role: Role) -> bool:
    with store.read() as tx:
        return any(heart.host == os.uname().nodename for heart in heartbeats.alive(tx, role))
