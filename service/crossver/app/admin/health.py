"""What an operator watches: whether the servers answer, and how the work goes."""

import logging
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from itertools import accumulate

from crossver.domain.errors import CrossverError
from crossver.domain.outcomes.observations import Status
from crossver.store.database import Database, now
from crossver.store.events import log
from crossver.store.reads import counts
from crossver.store.work import heartbeats
from crossver.store.work.heartbeats import Role

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Health:
    waiting: int
    under_way: int
    workers: int
    slots: int
    beats: int
    outcomes: Mapping[Status, int]
    within: Mapping[float, int]
    """For each bound, this many outcomes took at most that many seconds."""
    seconds: float
    """This is the total time that the outcomes took."""
    last_complete_run_ages: Mapping[str, timedelta]
    """For each schedule, this is the time since its last complete run."""
    undelivered: int


class Monitor:
    """Everything comes from the store, so all monitors of one store agree."""

    def __init__(self, store: Database, check_broker: Callable[[], None] | None) -> None:
        self._store = store
        self._checks = {"store": self._check_store} | ({"broker": check_broker} if check_broker else {})
        self._counts = counts.OutcomeCounts()
        self._counting = threading.Lock()

    def readiness(self) -> dict[str, bool]:
        """Tells whether each server answers. A failure's cause is only logged, since it names hosts and accounts."""
        return {name: _passes(name, check) for name, check in self._checks.items()}

    def health(self) -> Health:
        # The snapshot is taken under the lock, so it is never older than the counts.
        with self._counting, self._store.read() as tx:
            counted = self._counts = counts.count_outcomes(tx, self._counts)
            waiting, under_way = counts.tickets(tx)
            workers = heartbeats.alive(tx, Role.WORKER)
            within = accumulate(counted.timed.get(bound, 0) for bound in counts.BOUNDS)
            present = now(tx)
            return Health(
                waiting=waiting,
                under_way=under_way,
                workers=len(workers),
                slots=sum(worker.slots for worker in workers),
                beats=len(heartbeats.alive(tx, Role.BEAT)),
                outcomes={status: counted.statuses.get(status, 0) for status in Status},
                within=dict(zip(counts.BOUNDS, within, strict=True)),
                seconds=counted.microseconds / 1e6,
                last_complete_run_ages={name: present - ended for name, ended in counts.last_complete_runs(tx).items()},
                undelivered=counts.undelivered(tx),
            )

    def _check_store(self) -> None:
        with self._store.read() as tx:
            log.last_position(tx)


def _passes(name: str, check: Callable[[], None]) -> bool:
    try:
        check()
    except CrossverError as error:
        _logger.warning("the %s is not ready: %s", name, error)
        return False
    return True
