"""The worker, which claims tickets, measures their cells, and records the normalised outcomes."""

import logging
import os
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import count

from crossver.app.runner import Runner
from crossver.app.runs.finish import end_if_done
from crossver.app.targets.images import record_images
from crossver.app.worker import stopping
from crossver.app.worker.batching import BatchSizer, flushing_if_slow, take_each
from crossver.app.worker.leases import Leases
from crossver.app.worker.measuring_lock import MeasuringLock
from crossver.app.worker.roles import role_versions, roles_of
from crossver.domain.errors import (
    BuildError,
    CrossverError,
    InputError,
    SandboxError,
    StarvedError,
    StoppedError,
    StoreUnavailableError,
)
from crossver.domain.events import OutcomeRecorded, RunState
from crossver.domain.outcomes.normalise import normalise, rules_digest
from crossver.domain.outcomes.observations import Status
from crossver.domain.plans import Plan
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import Selector, select
from crossver.domain.targets.sources import Image, Pin
from crossver.store import blobs
from crossver.store.blobs import Blob
from crossver.store.database import Database
from crossver.store.events.log import appending
from crossver.store.reads import records
from crossver.store.work import queue, ticket_groups
from crossver.store.work.queue import Ticket

logger = logging.getLogger(__name__)

ATTEMPTS = 3
_RETRY_SECONDS = 0.5
_LOCKED_SECONDS = 0.1
_RECORD_RETRY_SECONDS = 600


@dataclass(frozen=True, slots=True)
class _Entry:
    """An outcome, with what has to be stored beside it."""

    event: OutcomeRecorded
    blobs: tuple[Blob, ...] = ()
    images: tuple[Image, ...] = ()
    shows_sigterm: bool = False


@dataclass(frozen=True, slots=True)
class _Lease:
    ticket: Ticket
    lost: threading.Event


@dataclass(frozen=True, slots=True)
class _Finished:
    """An attempt whose outcome is still to be recorded."""

    lease: _Lease
    entry: _Entry
    held_until: float


class _RefusedError(Exception):
    """This worker cannot measure a run's cells on one target, or in a virtual machine, and leaves them to others."""

    def __init__(self, ticket: Ticket, reason: str, *, failed: bool = False, for_vm: bool = False) -> None:
        self.ticket, self.reason, self.failed, self.for_vm = ticket, reason, failed, for_vm


def process_name() -> str:
    """The name has a random suffix, because containers may share a host name and a pid."""
    return f"{os.uname().nodename}:{os.getpid()}:{secrets.token_hex(2)}"


class Worker:
    """Each process has one, which its threads share. The processes of one `crossver worker` share a name and a lock."""

    def __init__(
        self,
        store: Database,
        runner: Runner,
        name: str | None = None,
        on: Sequence[Selector] = (),
        told_to_stop: Callable[[], bool] = lambda: False,
        lock: MeasuringLock | None = None,
    ) -> None:
        self._lock = lock or MeasuringLock()
        self.name = name or process_name()
        self._store = store
        self._runner = runner
        self._on = on
        self._leases = Leases(store, told_to_stop)
        self._batch_sizer = BatchSizer()
        self._recorded_images: set[tuple[str, str, str]] = set()
        self._plan_of = lru_cache(maxsize=16)(self._read_plan)
        self._pin_of = lru_cache(maxsize=16)(self._read_pin)

    def work(self, run: str | None = None) -> bool:
        """Claims and attempts one ticket, or a batch of quick ones. Returns False if there was none.

        It claims from the given run, or else from any run that is left to workers.
        """
        if self._leases.closes_within(0):
            return False
        with self._store.write() as tx:
            tickets = queue.claim(tx, run, self.name, batch_of=self._batch_sizer.batch_of)
            reproducer = blobs.get(tx, tickets[0].definition, Reproducer) if tickets else None
        if not reproducer:
            return run is None and self._any_was_locked()
        with ExitStack() as leases:
            waiting = deque(_Lease(ticket, leases.enter_context(self._leases.holding(ticket))) for ticket in tickets)
            done: deque[_Finished] = deque()
            # A cell that hangs must not hold back the outcomes before it, or the tickets after it.
            with flushing_if_slow(partial(self._flush, done, waiting)) if tickets[1:] else nullcontext():
                stopped = self._attempt_each(waiting, done, reproducer)
            self._flush(done, stopped)
        return True

    def stop(self) -> None:
        """Ends the attempts under way, which hand their tickets back. It does not wait for them."""
        self._leases.close()

    def _any_was_locked(self) -> bool:
        """A claim skips locked tickets, and pinning locks a whole group.

        The worker must not go idle because of that.
        """
        with self._store.read() as tx:
            found = any(group.due and self.name not in group.refusals for group in ticket_groups.ticket_groups(tx))
        if found:
            time.sleep(_LOCKED_SECONDS)
        return found

    def _attempt_each(self, waiting: deque[_Lease], done: deque[_Finished], reproducer: Reproducer) -> deque[_Lease]:
        """Returns the leases whose attempts were stopped."""
        stopped: deque[_Lease] = deque()
        for lease in take_each(waiting):
            ticket = lease.ticket
            if self._leases.closes_within(0):
                stopped.append(lease)
                continue
            if ticket.attempt > 1:
                logger.info("%s: taken again, as attempt %d gave no outcome", _log_prefix(ticket), ticket.attempt - 1)
            try:
                started = time.monotonic()
                if entry := self._attempt(ticket, reproducer, lease.lost):
                    ended = time.monotonic()
                    done.append(_Finished(lease, entry, ended + stopping.hold_seconds(ended - started)))
                    self._batch_sizer = self._batch_sizer.after(ticket.definition, ended - started)
            except _RefusedError as refusal:
                self._refuse(refusal)
            except StoppedError:
                stopped.append(lease)
                logger.info("%s: stopped", _log_prefix(ticket))
        return stopped

    def _flush(self, done: deque[_Finished], untried: deque[_Lease]) -> None:
        tickets, finished = [lease.ticket for lease in take_each(untried)], list(take_each(done))
        if finished and self._leases.closes_within(max(each.held_until for each in finished) - time.monotonic()):
            last_open = self._leases.last_open
            tickets += (each.lease.ticket for each in finished if each.held_until > last_open)
            finished = [each for each in finished if each.held_until <= last_open]
        if tickets:
            # If this fails too, the leases lapse.
            with suppress(StoreUnavailableError), self._store.write() as tx:
                for ticket in tickets:
                    queue.hand_back(tx, ticket)
        if finished:
            self._record_with_retries(finished)

    def _attempt(self, ticket: Ticket, reproducer: Reproducer, lost: threading.Event) -> _Entry | None:
        try:
            if ticket.attempt > ATTEMPTS:
                cause = f"its worker died or hung, on the last of {ATTEMPTS} attempts"
                return _Entry(replace(_error(ticket, reproducer), cause=cause))
            if ticket.shared and reproducer.script.needs_vm:
                self._check_vm(ticket, lost)
            if ticket.shared or not ticket.pinned:
                ticket = self._accept(ticket, lost)
            entry = self._measure_unstarved(ticket, reproducer, lost, first=ticket.attempt == 1)
            if entry.shows_sigterm:
                logger.info("%s: measuring it again, in case its SIGTERM came from outside", _log_prefix(ticket))
                entry = self._measure_unstarved(ticket, reproducer, lost, first=False)
            return entry
        except (StoppedError, _RefusedError):
            raise
        except CrossverError as failure:
            cause = str(failure)
        except Exception as failure:
            logger.exception("%s: crossver failed", _log_prefix(ticket))
            cause = f"crossver failed: {failure!r}"
        self._raise_if_stopped_soon()
        if ticket.attempt == ATTEMPTS:
            return self._failed_here(ticket, reproducer, cause)
        logger.info("%s: attempt %d failed: %s", _log_prefix(ticket), ticket.attempt, cause)
        with self._store.write() as tx:
            queue.release(tx, ticket, after=_RETRY_SECONDS * ticket.attempt)
        return None

    def _failed_here(self, ticket: Ticket, reproducer: Reproducer, cause: str) -> _Entry:
        return _Entry(replace(_error(ticket, reproducer), cause=cause, host=self._runner.host_for(reproducer.script)))

    def _raise_if_stopped_soon(self) -> None:
        if self._leases.closes_within(stopping.AFTER_A_FAILURE):
            raise StoppedError("the attempt failed as its worker was stopped")

    def _accept(self, ticket: Ticket, lost: threading.Event) -> Ticket:
        """Returns the ticket pinned to its run's version. Refuses it if this worker lacks that or may not use it."""
        planned = ticket.cell.target
        self._check_selectors(ticket, planned, known=ticket.pinned)
        source = self._plan_of(ticket.run).source(planned.source)
        pin, report = self._pin_of(ticket.run), partial(logger.debug, "building %s: %s", source.name)
        if not self._runner.find(source, pin):
            logger.info("%s: building %s", _log_prefix(ticket), source.name)
        try:
            held = self._runner.ensure(source, report, lost, pin).target(planned.implementation)
        except BuildError as error:
            if ticket.shared:
                self._raise_if_stopped_soon()
                raise _RefusedError(ticket, str(error), failed=True) from None
            raise
        if held and not ticket.pinned:
            self._check_selectors(ticket, held, known=True)
            ticket = self._pin(ticket, held)
        if held != ticket.cell.target and ticket.shared:
            raise _RefusedError(ticket, f"its image of {source.name} holds {held or 'no such target'}")
        return ticket

    def _check_vm(self, ticket: Ticket, lost: threading.Event) -> None:
        try:
            self._runner.check_vm(lost)
        except (SandboxError, BuildError) as error:
            self._raise_if_stopped_soon()
            raise _RefusedError(ticket, f"it cannot start a virtual machine: {error}", for_vm=True) from None

    def _check_selectors(self, ticket: Ticket, target: Target, *, known: bool) -> None:
        if self._on and not select(self._on, [target], unbuilt=() if known else [target]):
            raise _RefusedError(ticket, f"it is limited to {', '.join(map(str, self._on))}")

    def _pin(self, ticket: Ticket, held: Target) -> Ticket:
        plan = self._plan_of(ticket.run)
        # The log's lock keeps two workers with different images from each pinning half of a group.
        with appending(self._store) as log:
            definitions = blobs.get_all(log.tx, records.run(log.tx, ticket.run).request.definitions, Reproducer)
            moving = [digest for digest, reproducer in definitions.items() if plan.accepts(reproducer, held)]
            target = queue.pin(log.tx, ticket, held.version, moving, refreshed=plan.fresh_since is not None)
            if not target and records.run(log.tx, ticket.run).state is RunState.RUNNING:
                end_if_done(log, ticket.run)
        if not target:
            raise StoppedError("the ticket is no longer this worker's")
        return replace(ticket, cell=replace(ticket.cell, target=target), pinned=True)

    def _refuse(self, refusal: _RefusedError) -> None:
        level = logging.WARNING if refusal.failed else logging.INFO
        logger.log(level, "%s: left to other workers: %s", _log_prefix(refusal.ticket), refusal.reason)
        with self._store.write() as tx:
            if refusal.for_vm:
                ticket_groups.refuse_vm(tx, refusal.ticket, self.name, refusal.reason)
            else:
                ticket_groups.refuse(tx, refusal.ticket, self.name, refusal.reason, failed=refusal.failed)
            queue.hand_back(tx, refusal.ticket)

    def _measure_unstarved(self, ticket: Ticket, reproducer: Reproducer, lost: threading.Event, first: bool) -> _Entry:
        try:
            with self._lock.shared(lost):
                return self._measure(ticket, reproducer, lost, first)
        except StarvedError as error:
            logger.info("%s: measuring it alone: %s, and lost %.1f s", _log_prefix(ticket), error, error.lost_seconds)
        try:
            with self._lock.alone(lost):
                return self._measure(ticket, reproducer, lost, first=False)
        except StarvedError as error:
            cause = f"{error}, even with no other cell running; run it again on a quieter host"
            return self._failed_here(ticket, reproducer, cause)

    def _measure(self, ticket: Ticket, reproducer: Reproducer, lost: threading.Event, first: bool) -> _Entry:
        cell, started = ticket.cell, time.monotonic()
        plan, pin = self._plan_of(ticket.run), self._pin_of(ticket.run)
        roles = roles_of(self._runner, plan, reproducer, cell, lost, pin)
        others = {role: self._runner.image_for(*held, reproducer, lost, pin) for role, held in roles.items()}
        source = plan.source(cell.target.source)
        # Repeats, reruns and retries must be free to turn out otherwise, so each boots a cluster of its own.
        once = first and plan.repeat == 1 and ticket.number <= plan.size
        observation, image = self._runner.measure(source, cell.target, reproducer, cell.params, lost, pin, roles, once)
        images = image, *others.values()
        raw, seconds = Blob(observation), round(time.monotonic() - started, 3)
        observed = replace(
            _error(ticket, reproducer),
            observation=raw.digest,
            image=image.digest,
            host=self._runner.host_for(reproducer.script),
            seconds=seconds,
            roles=role_versions(reproducer, cell, image, roles, others),
        )
        try:
            outcome = normalise(observation, reproducer.masks, unordered=reproducer.unordered)
        except InputError as slow_mask:
            return _Entry(replace(observed, cause=str(slow_mask)), (raw,), images)
        behaviour = Blob(outcome.behaviour)
        event = replace(
            observed,
            status=observation.status,
            behaviour=behaviour.digest,
            settled=outcome.settled,
            limits_hit=outcome.limits_hit,
            rules=rules_digest(reproducer.masks, reproducer.unordered),
        )
        return _Entry(event, (raw, behaviour), images, stopping.shows_sigterm(observation))

    def _record_with_retries(self, batch: Sequence[_Finished]) -> None:
        """Keeps trying while the database restarts. Recording an outcome twice does nothing."""
        # The tickets of a batch all belong to one run.
        deadline, first = time.monotonic() + _RECORD_RETRY_SECONDS, batch[0].lease
        for tries in count():
            try:
                self._record(first.ticket.run, batch)
                return
            except StoreUnavailableError as error:
                if not tries:
                    logger.info("%s: not recorded yet: %s", _log_prefix(first.ticket), error)
                if not first.ticket.shared or time.monotonic() > deadline or first.lost.wait(1):
                    raise

    def _record(self, run: str, batch: Sequence[_Finished]) -> None:
        plan = self._plan_of(run)
        with appending(self._store) as log:
            removed = {ticket.number for ticket in queue.remove(log.tx, [each.lease.ticket for each in batch])}
            entries = []
            for each in batch:
                if each.lease.ticket.number in removed:
                    entries.append(each.entry)
                else:
                    logger.info("%s: dropped, as the ticket is no longer this worker's", _log_prefix(each.lease.ticket))
            if not entries:
                return
            images = {(run, image.source, image.digest): image for each in entries for image in each.images}
            unrecorded = [image for key, image in images.items() if key not in self._recorded_images]
            record_images(log, [(plan.source(image.source), image) for image in unrecorded], run=run)
            blobs.put(log.tx, *(blob for entry in entries for blob in entry.blobs))
            log.append(*(entry.event for entry in entries))
            end_if_done(log, run)
        self._recorded_images.update(images)
        if logger.isEnabledFor(logging.INFO):
            for event in (entry.event for entry in entries):
                ending = f"in {event.seconds} s" if event.behaviour else f"({event.cause})"
                logger.info("%s: %s %s", _log_prefix(event), event.status, ending)

    def _read_plan(self, run: str) -> Plan:
        with self._store.read() as tx:
            return blobs.get(tx, records.run(tx, run).request.plan, Plan)

    def _read_pin(self, run: str) -> Pin | None:
        """A run that a command measures itself needs no pin, since it lasts no longer than its runner."""
        with self._store.read() as tx:
            deadline = records.run(tx, run).request.deadline
        return Pin(run, deadline, self._plan_of(run).fresh_since) if deadline else None


def _error(ticket: Ticket, reproducer: Reproducer) -> OutcomeRecorded:
    return OutcomeRecorded(ticket.run, ticket.number, ticket.cell, reproducer.script.revision, Status.ERROR)


def _log_prefix(item: Ticket | OutcomeRecorded) -> str:
    return f"run={item.run} cell={item.cell.key} {item.cell.reproducer} on {item.cell.target}"
