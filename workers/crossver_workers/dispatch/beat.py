"""The periodic tasks of `crossver beat`. Any number may run, since the store keeps them from doing a thing twice."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

from crossver.app.schedules.config_watch import ConfigWatch
from crossver.app.schedules.notifications import deliver_due
from crossver.app.schedules.scheduler import next_due, request_due, request_of
from crossver.app.targets.backfill import backfill_after_schedule
from crossver.app.worker.heartbeat import alive_as, repeating
from crossver.app.worker.reconcile import reconcile
from crossver.app.worker.work import process_name
from crossver.domain.config.model import Config, ConfigInForce
from crossver.domain.schedules import Schedule
from crossver.domain.text.times import format_time
from crossver.store.database import Database
from crossver.store.work.heartbeats import Role
from crossver.store.work.schedules import last_ended_run

logger = logging.getLogger(__name__)


@contextmanager
def running_beat(
    store: Database, read_config: Callable[[], ConfigInForce], wake: Callable[[int], None]
) -> Iterator[None]:
    """Runs beat's tasks. A faulty configuration stops it from starting only if it has never had a sound one."""
    watch, stopping = ConfigWatch(store, read_config), threading.Event()
    config = watch.current.config
    seen: set[str] = set()

    def reload() -> None:
        nonlocal config
        watch.reload()
        before, config = config, watch.current.config
        _log_schedules((schedule for schedule in config.schedules if schedule not in before.schedules), config)

    def request() -> None:
        for run in request_due(store, config.schedules, config.sources):
            logger.info("run=%s: requested by its schedule", run)

    def backfill() -> None:
        with store.read() as tx:
            ended_runs = {ended for schedule in config.schedules if (ended := last_ended_run(tx, schedule.name))}
        for ended in ended_runs - seen:
            if run := backfill_after_schedule(store, ended, config.sources):
                logger.info("run=%s: requested to back-fill what was new in run %s", run, ended)
            seen.add(ended)

    with (
        alive_as(store, Role.BEAT, process_name()),
        repeating("configuration", 2, reload, at_once=False),
        repeating("schedules", 1, request),
        repeating("back-fill", 2, backfill),
        repeating("reconciler", 2, partial(reconcile, store, wake)),
        repeating("notifications", 2, lambda: deliver_due(store, config.notify, stopping)),
    ):
        try:
            _log_schedules(config.schedules, config)
            logger.info("beat is running")
            yield
        finally:
            stopping.set()


def _log_schedules(schedules: Iterable[Schedule], config: Config) -> None:
    """Logs each schedule's next run and its gaps, so that a mistake shows now and not the morning after."""
    for schedule in schedules:
        logger.info("schedule %s is next due at %s", schedule.name, format_time(next_due(schedule, datetime.now(UTC))))
        for gap in request_of(schedule, config.sources)[1]:
            logger.warning("schedule %s: %s: %s", schedule.name, gap.selector, gap.reason)
