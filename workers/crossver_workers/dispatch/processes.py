"""`crossver worker`: Celery's prefork pool, whose children claim the cells."""

import ctypes
import logging
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.sharedctypes import RawValue

from celery import signals
from celery.exceptions import CPendingDeprecationWarning
from kombu.transport.virtual import QoS

from crossver.app.worker.heartbeat import FaultLogger
from crossver.app.worker.work import Worker
from crossver.domain.errors import BrokerError, CrossverError
from crossver.domain.text.plurals import counted
from crossver_workers.dispatch.broker import TASK, Broker

logger = logging.getLogger(__name__)


def work_for(broker: Broker, name: str, concurrency: int, make_worker: Callable[[Callable[[], bool]], Worker]) -> None:
    """Works until SIGTERM or Ctrl-C. Each child calls `make_worker` itself, since no connection survives a fork."""
    # The flag has no lock, because a child could die while holding one.
    stopping = RawValue(ctypes.c_bool, False)
    terminated = ctypes.c_bool(False)
    faults = FaultLogger("claiming")

    def should_stop() -> bool:
        return stopping.value or terminated.value

    @cache
    def worker() -> Worker:
        made = make_worker(should_stop)
        threading.Thread(target=_stop_when, args=(should_stop, made), name="stopping", daemon=True).start()
        return made

    @broker.app.task(name=TASK, shared=False)
    def work() -> None:
        with _sigterm_only_sets(terminated), faults.catching():
            while not should_stop() and worker().work():
                pass
        if terminated.value and not stopping.value:
            signal.raise_signal(signal.SIGTERM)

    def look_for_a_backlog(**_: object) -> None:
        with suppress(BrokerError):
            broker.wake(concurrency)
        logger.info("worker %s is ready for %s at once", name, counted(concurrency, "cell"))

    def stop(**_: object) -> None:
        stopping.value = True

    # A wake-up is not worth putting back, and if that failed, kombu would dump it into a file.
    QoS.restore_at_shutdown = False
    _quieten_celery()
    signals.worker_ready.connect(look_for_a_backlog, weak=False)
    signals.worker_shutting_down.connect(stop, weak=False)
    pool = broker.app.Worker(
        hostname=f"crossver@{name}",
        pool_cls="prefork",
        concurrency=concurrency,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    pool.start()
    if pool.exitcode and not stopping.value:
        raise CrossverError("the worker failed; the lines above say why")
    logger.info("worker %s has stopped", name)


def _quieten_celery() -> None:
    def without_traceback(record: logging.LogRecord) -> bool:
        record.exc_info = None
        return True

    # Root is a supported way to run sandboxes, and no message is ever unpickled.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    # It warns of a default that the configuration already sets, and resets this filter while it starts.
    signals.worker_ready.connect(lambda **_: warnings.simplefilter("ignore", CPendingDeprecationWarning), weak=False)
    # A receiver of this signal stops Celery from configuring logging.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # One line is enough for a dead child. The task reports its own faults.
    logging.getLogger("celery.worker.request").addFilter(without_traceback)


@contextmanager
def _sigterm_only_sets(flag: ctypes.c_bool) -> Iterator[None]:
    """systemd signals the children too, and Celery's handler would raise in the middle of anything."""
    before = signal.signal(signal.SIGTERM, lambda *_: setattr(flag, "value", True))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _stop_when(should_stop: Callable[[], bool], worker: Worker) -> None:
    while not should_stop():
        time.sleep(0.2)
    worker.stop()
