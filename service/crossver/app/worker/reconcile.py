"""Holds the queue against the workers that are alive. Any number of processes may do so at once."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta

from crossver.app.runs.finish import cut_short, end_if_done, give_up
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

_ABANDONED_AFTER = timedelta(minutes=5)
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
    for lane in waiting:
        if _hopeless(lane, workers):
            _give_up(store, lane, f"no worker can take it: {_why_not(lane, workers)}")
    takers = [worker for worker in workers if any(lane.due and worker.name not in lane.refusals for lane in waiting)]
    idle = sum(_idle_slots(worker, leases.get(worker.name, 0)) for worker in takers)
    if idle:
        # A message goes to whichever worker is next in line, so there is a spare for each that has nothing to do.
        wake(min(idle, sum(lane.due for lane in waiting)) + len(workers) - len(takers))


def _idle_slots(worker: Heartbeat, leases: int) -> int:
    """With more leases than slots it holds a batch, and perhaps all in one slot."""
    return worker.slots - (leases if leases <= worker.slots else 1)


def end_lost_runs(store: Database) -> None:
    """Those past their deadline, and those whose own command was measuring them and died."""
    with store.read() as tx:
        if not (runs := records.open_runs(tx)):
            return
        present = now(tx)
        commands = {heart.name for heart in heartbeats.alive(tx, Role.COMMAND, _ABANDONED_AFTER.total_seconds())}
    for run in runs:
        deadline = run.request.deadline
        if deadline and deadline < present:
            with appending(store) as log:
                cut_short(log, run.id, RunState.OVERDUE, f"not measured by its run's deadline, {format_time(deadline)}")
        elif not deadline and run.id not in commands and run.requested_at + _ABANDONED_AFTER < present:
            with appending(store) as log:
                cut_short(log, run.id, RunState.CANCELLED, "its command died")


def obstacles(store: Database, run: str) -> list[str]:
    """Why some of a run's cells are going nowhere, for whoever waits."""
    with store.read() as tx:
        workers, waiting = (
            heartbeats.alive(tx, Role.WORKER),
            [lane for lane in ticket_groups.ticket_groups(tx) if lane.run == run],
        )
    if waiting and not workers:
        return ['no worker is running on this store; start one with "crossver worker"']
    stuck: dict[str, dict[Target, int]] = defaultdict(dict)
    for lane in waiting:
        if _refused_by_all(lane, workers):
            stuck[_why_not(lane, workers)][lane.target] = lane.tickets
    return [_obstacle(why, tickets) for why, tickets in stuck.items()]


def _obstacle(why: str, tickets: Mapping[Target, int]) -> str:
    return f"no worker can take {counted(sum(tickets.values()), 'cell')} on {listed(tickets)} ({why})"


def _refused_by_all(lane: TicketGroup, workers: Sequence[Heartbeat]) -> bool:
    # A lease that is still out belongs to a worker that took the lane before it fell silent, or has yet to refuse.
    return bool(workers) and lane.due == lane.tickets and all(worker.name in lane.refusals for worker in workers)


def _hopeless(lane: TicketGroup, workers: Sequence[Heartbeat]) -> bool:
    """Where a build failed, waiting would not help. Otherwise the right worker may only be restarting."""
    if not _refused_by_all(lane, workers):
        return False
    refusals = [lane.refusals[worker.name] for worker in workers]
    waited = max(refusal.age for refusal in lane.refusals.values())
    return any(refusal.failed for refusal in refusals) or waited > _WAIT_FOR_ANOTHER_WORKER.total_seconds()


def _why_not(lane: TicketGroup, workers: Sequence[Heartbeat]) -> str:
    return "; ".join(sorted({f"{worker.host}: {lane.refusals[worker.name].reason}" for worker in workers}))


def _give_up(store: Database, lane: TicketGroup, cause: str) -> None:
    with appending(store) as log:
        if owed := queue.remove_all(log.tx, lane.run, lane.target):
            give_up(log, owed, Status.ERROR, cause)
            end_if_done(log, lane.run)
