"""Compares the queue with the workers that are alive. Any number of processes may do so at once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta

from crossver.app.runs.abandoned import COMMAND_DIED, is_abandoned
from crossver.app.runs.finish import end_early, end_if_done, give_up
from crossver.domain.events import RunState
from crossver.domain.outcomes.observations import Status
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import listed
from crossver.domain.text.plurals import counted
from crossver.domain.text.times import format_time
from crossver.store.database import Database, now
from crossver.store.events.log import appending
from crossver.store.reads import records
from crossver.store.work import heartbeats, queue, ticket_groups
from crossver.store.work.heartbeats import Heartbeat, Role
from crossver.store.work.ticket_groups import TicketGroup

_CANCELLED_AFTER = timedelta(minutes=5)
"""An abandoned run stays open for this long, in case its command is only paused."""
_WAIT_FOR_ANOTHER_WORKER = timedelta(minutes=30)


def reconcile(store: Database, wake: Callable[[int], None]) -> None:
    """Ends what can never finish, and calls `wake` with how many idle workers have something to claim."""
    end_lost_runs(store)
    with store.read() as tx:
        workers, waiting, leases = (
            heartbeats.alive(tx, Role.WORKER),
            ticket_groups.ticket_groups(tx),
            ticket_groups.leases(tx),
        )
    for group in waiting:
        if _should_give_up(group, workers):
            _give_up(store, group, f"no worker can take it: {_refusal_reasons(group, workers)}")
    eligible = [
        worker for worker in workers if any(group.due and worker.name not in group.refusals for group in waiting)
    ]
    idle = sum(_idle_slots(worker, leases.get(worker.name, 0)) for worker in eligible)
    if idle:
        # A wake-up may reach any worker, so one more is sent for each worker that can claim nothing.
        wake(min(idle, sum(group.due for group in waiting)) + len(workers) - len(eligible))


def _idle_slots(worker: Heartbeat, leases: int) -> int:
    """A worker with more leases than slots holds a batch, which may occupy only one slot."""
    return worker.slots - (leases if leases <= worker.slots else 1)


def end_lost_runs(store: Database) -> None:
    """Ends the runs that are past their deadline, and those whose command died while it was measuring them."""
    with store.read() as tx:
        if not (runs := records.open_runs(tx)):
            return
        present = now(tx)
        abandoned = {run.id for run in runs if is_abandoned(tx, run, _CANCELLED_AFTER)}
    for run in runs:
        deadline = run.request.deadline
        if deadline and deadline < present:
            with appending(store) as log:
                end_early(log, run.id, RunState.OVERDUE, f"not measured by its run's deadline, {format_time(deadline)}")
        elif run.id in abandoned:
            with appending(store) as log:
                end_early(log, run.id, RunState.CANCELLED, COMMAND_DIED)


def obstacles(store: Database, run: str) -> list[str]:
    """Explains why some of a run's cells are not being measured."""
    with store.read() as tx:
        workers, waiting = (
            heartbeats.alive(tx, Role.WORKER),
            [group for group in ticket_groups.ticket_groups(tx) if group.run == run],
        )
    if waiting and not workers:
        return ['no worker is running on this store; start one with "crossver worker"']
    stuck: dict[str, Counter[Target]] = defaultdict(Counter)
    for group in waiting:
        if _refused_by_all(group, workers):
            stuck[_refusal_reasons(group, workers)][group.target] += group.tickets
    return [_obstacle(why, tickets) for why, tickets in stuck.items()]


def _obstacle(why: str, tickets: Mapping[Target, int]) -> str:
    return f"no worker can take {counted(sum(tickets.values()), 'cell')} on {listed(tickets)} ({why})"


def _refused_by_all(group: TicketGroup, workers: Sequence[Heartbeat]) -> bool:
    # A lease that is still out belongs to a worker that claimed it and then went silent, or has yet to refuse.
    return bool(workers) and group.due == group.tickets and all(worker.name in group.refusals for worker in workers)


def _should_give_up(group: TicketGroup, workers: Sequence[Heartbeat]) -> bool:
    """Waiting does not help if a build failed. After any other refusal, the right worker may only be restarting."""
    if not _refused_by_all(group, workers):
        return False
    refusals = [group.refusals[worker.name] for worker in workers]
    waited = max(refusal.age for refusal in group.refusals.values())
    return any(refusal.failed for refusal in refusals) or waited > _WAIT_FOR_ANOTHER_WORKER.total_seconds()


def _refusal_reasons(group: TicketGroup, workers: Sequence[Heartbeat]) -> str:
    return "; ".join(sorted({f"{worker.host}: {group.refusals[worker.name].reason}" for worker in workers}))


def _give_up(store: Database, group: TicketGroup, cause: str) -> None:
    with appending(store) as log:
        if tickets := queue.remove_all(log.tx, group.run, group.target, group.definition):
            give_up(log, tickets, Status.ERROR, cause)
            end_if_done(log, group.run)
