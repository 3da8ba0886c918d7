"""The work queue. It holds one ticket for each measurement that a run has not recorded yet."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from sqlalchemy import (
    ColumnElement,
    Executable,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    tuple_,
    update,
)

from crossver.domain.digests import Digest
from crossver.domain.events import Trigger
from crossver.domain.outcomes.cells import Cell
from crossver.domain.targets.model import Target
from crossver.domain.targets.versions import ANY, Version
from crossver.store import codec
from crossver.store.database import AnyRow, Transaction, clock
from crossver.store.tables import queue, refusals, vm_refusals

LEASE_SECONDS = 20.0

_PRIORITY = {Trigger.ONE_OFF: 0, Trigger.COMMAND: 1, Trigger.BISECT: 1, Trigger.SCHEDULE: 2}
_THIS = (queue.c.run == bindparam("of_run")) & (queue.c.number == bindparam("of_number"))
# Comparing the count of claims shuts out a holder whose lease has lapsed and gone to another.
_STILL_MINE = _THIS & (queue.c.claims == bindparam("of_claim"))
_THESE = (queue.c.run == bindparam("run")) & queue.c.number.in_(bindparam("numbers", expanding=True))
_CLAIMS = select(queue.c.number, queue.c.claims).where(_THESE).order_by(queue.c.number).with_for_update()
_REMOVE = delete(queue).where(_THESE)
_ANY_LEFT = select(queue.c.number).where(queue.c.run == bindparam("run")).limit(1)
_REFUSED = exists().where(
    refusals.c.worker == bindparam("worker"),
    *(refusals.c[name] == queue.c[name] for name in ("run", "implementation", "version", "source")),
) | exists().where(
    vm_refusals.c.worker == bindparam("worker"),
    *(vm_refusals.c[name] == queue.c[name] for name in ("run", "definition")),
)


@dataclass(frozen=True, slots=True)
class Ticket:
    run: str
    number: int
    cell: Cell
    definition: Digest
    attempt: int
    """The number of this attempt, counted from 1. It is 0 for a ticket that was never claimed."""
    claim: int
    pinned: bool
    """Whether the target's version is fixed. If it is not, the first worker to claim the ticket fixes it."""
    shared: bool
    """Whether any worker may claim it, and not only the command that requested the run."""

    @property
    def _identity(self) -> dict[str, object]:
        return {"of_run": self.run, "of_number": self.number, "of_claim": self.claim}


def rank_of(trigger: Trigger, position: int) -> int:
    """Ranks one-offs first, then other commands' runs, then scheduled runs. Within each kind, older runs go first."""
    return _PRIORITY[trigger] << 48 | position


def add(
    tx: Transaction, run: str, cells: Iterable[tuple[Cell, Digest]], *, first: int, rank: int | None, pinned: bool
) -> None:
    """Adds a ticket for each cell. With a rank any worker may claim them, and without one only a claim for this run."""
    alike = {"run": run, "rank": rank, "pinned": pinned, "claims": 0, "attempts": 0, "due": 0}
    rows = [
        {
            "number": number,
            "reproducer": cell.reproducer,
            "definition": definition,
            "params": codec.to_json(cell.params),
            **target_columns(cell.target),
            **alike,
        }
        for number, (cell, definition) in enumerate(cells, start=first)
    ]
    if rows:
        tx.execute(insert(queue), rows)


@cache
def _claiming(now: ColumnElement[float], shared: bool) -> tuple[Executable, Executable, Executable]:
    due = select(queue).where(queue.c.due <= now, *([~_REFUSED] if shared else [])).with_for_update(skip_locked=True)
    of_run = due.where(queue.c.run == bindparam("run")).order_by(queue.c.number)
    first = due.where(queue.c.rank.is_not(None)).order_by(queue.c.rank, queue.c.number) if shared else of_run
    following = of_run.where(queue.c.number > bindparam("after")).limit(bindparam("more"))
    counts = {"claims": queue.c.claims + 1, "attempts": queue.c.attempts + 1}
    return first.limit(1), following, update(queue).where(_THIS).values(due=now + bindparam("seconds"), **counts)


def claim(
    tx: Transaction,
    run: str | None,
    holder: str,
    seconds: float = LEASE_SECONDS,
    batch_of: Callable[[Digest], int] = lambda definition: 1,
) -> list[Ticket]:
    """Leases the first ticket that is new, due for a retry or abandoned, with a batch of similar ones after it.

    If `run` is None, it takes the first shared ticket that this worker has not refused. A retry is leased alone, so
    that a cell that kills its worker uses up only its own attempts.
    """
    first, following, lease = _claiming(clock(tx), run is None)
    if not (row := tx.execute(first, {"run": run, "worker": holder}).first()):
        return []

    def joins(other: AnyRow) -> bool:
        return bool(other.definition == row.definition and other.pinned and not other.attempts)

    rows = [row]
    if joins(row) and (more := batch_of(row.definition) - 1):
        found = tx.execute(following, {"run": row.run, "worker": holder, "after": row.number, "more": more}).all()
        rows += takewhile(joins, found)
    tx.execute(lease, [{"of_run": r.run, "of_number": r.number, "holder": holder, "seconds": seconds} for r in rows])
    return [_ticket(each, 1) for each in rows]


def renew(tx: Transaction, tickets: Collection[Ticket]) -> list[Ticket]:
    """Extends the leases, and returns the tickets that their holder has lost."""
    columns = queue.c.run, queue.c.number, queue.c.claims
    named = tuple_(*columns).in_([(ticket.run, ticket.number, ticket.claim) for ticket in tickets])
    mine = named & queue.c.holder.is_not(None)
    # Locked in the order in which a batch is removed, or the two could each wait for the other.
    held = {tuple(row) for row in tx.execute(select(*columns).where(mine).order_by(*columns).with_for_update())}
    tx.execute(update(queue).where(mine).values(due=clock(tx) + LEASE_SECONDS))
    return [ticket for ticket in tickets if (ticket.run, ticket.number, ticket.claim) not in held]


def release(tx: Transaction, ticket: Ticket, after: float) -> None:
    """Releases a ticket whose attempt failed, so that it can be retried in `after` seconds."""
    tx.execute(update(queue).where(_STILL_MINE).values(holder=None, due=clock(tx) + after), ticket._identity)


def hand_back(tx: Transaction, ticket: Ticket) -> None:
    """Releases a ticket without counting the attempt."""
    tx.execute(
        update(queue).where(_STILL_MINE).values(holder=None, due=0, attempts=ticket.attempt - 1), ticket._identity
    )


def pin(
    tx: Transaction, ticket: Ticket, version: Version, definitions: Collection[Digest], *, refreshed: bool
) -> Target | None:
    """Fixes, for the whole run, which version the ticket's source holds, unless that is fixed already.

    Only the tickets of these definitions move to that version. Any other is dropped if it was planned without a known
    version, or if the run refreshes its images, so that no worker will have the old version. It returns this ticket's
    target, or None if the ticket is gone.
    """
    target = ticket.cell.target
    unpinned = (
        queue.c.run == ticket.run,
        queue.c.source == target.source,
        queue.c.implementation == target.implementation,
        ~queue.c.pinned,
    )
    group = update(queue).where(*unpinned)
    tx.execute(group.where(queue.c.definition.in_(definitions)).values(pinned=True, version=str(version)))
    tx.execute(delete(queue).where(*unpinned, *([] if refreshed else [queue.c.version == ANY])))
    tx.execute(group.values(pinned=True))
    row = tx.execute(select(queue).where(_STILL_MINE), ticket._identity).first()
    return target_of(row) if row else None


def remove(tx: Transaction, tickets: Sequence[Ticket]) -> list[Ticket]:
    """Removes tickets of one run, and returns those that their holder still had.

    Only their outcomes may be recorded.
    """
    among = {"run": tickets[0].run, "numbers": [ticket.number for ticket in tickets]}
    claims = {row.number: row.claims for row in tx.execute(_CLAIMS, among)}
    if mine := [ticket for ticket in tickets if claims.get(ticket.number) == ticket.claim]:
        tx.execute(_REMOVE, among | {"numbers": [ticket.number for ticket in mine]})
    return mine


def remove_all(tx: Transaction, run: str, target: Target | None = None, definition: Digest = "") -> list[Ticket]:
    columns = (target_columns(target) if target else {}) | ({"definition": definition} if definition else {})
    return _remove_where(tx, queue.c.run == run, *(queue.c[name] == value for name, value in columns.items()))


def remove_reproducer(tx: Transaction, reproducer: str) -> list[Ticket]:
    return _remove_where(tx, queue.c.reproducer == reproducer)


def _remove_where(tx: Transaction, *wanted: ColumnElement[bool]) -> list[Ticket]:
    rows = tx.execute(select(queue).where(*wanted).order_by(queue.c.run, queue.c.number).with_for_update()).all()
    tx.execute(delete(queue).where(*wanted))
    return [_ticket(row, 0) for row in rows]


def any_left(tx: Transaction, run: str) -> bool:
    return tx.execute(_ANY_LEFT, {"run": run}).first() is not None


def left(tx: Transaction, run: str) -> int:
    return tx.execute(select(func.count()).where(queue.c.run == run)).scalar_one()


def count_of_reproducer(tx: Transaction, reproducer: str) -> int:
    return tx.execute(select(func.count()).where(queue.c.reproducer == reproducer)).scalar_one()


def remaining_cells(tx: Transaction, run: str, limit: int) -> list[Cell]:
    rows = tx.execute(select(queue).where(queue.c.run == run).order_by(queue.c.number).limit(limit))
    return [_ticket(row, 0).cell for row in rows]


def count_unscheduled(tx: Transaction) -> int:
    """Counts the tickets that are left to workers, apart from those of scheduled runs."""
    return tx.execute(select(func.count()).where(queue.c.rank < rank_of(Trigger.SCHEDULE, 0))).scalar_one()


def implementations(tx: Transaction) -> list[str]:
    return list(tx.scalars(select(queue.c.implementation).distinct()))


def target_columns(target: Target) -> dict[str, str]:
    return {"implementation": target.implementation, "version": str(target.version), "source": target.source}


def target_of(row: AnyRow) -> Target:
    return Target(row.implementation, Version(row.version), row.source)


def _ticket(row: AnyRow, more: int) -> Ticket:
    cell = Cell(row.reproducer, codec.from_json(row.params, dict[str, str]), target_of(row))
    counts = row.attempts + more, row.claims + more
    return Ticket(row.run, row.number, cell, row.definition, *counts, row.pinned, row.rank is not None)
