"""The queue as the reconciler sees it, in groups. A group is the tickets of one run on one target.

A reproducer for which some worker has no virtual machine gets groups of its own.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import case, delete, func, select

from crossver.domain.digests import Digest
from crossver.domain.targets.model import Target
from crossver.store.database import Transaction, clock, upsert
from crossver.store.tables import queue, refusals, vm_refusals
from crossver.store.work.queue import Ticket, target_columns, target_of


@dataclass(frozen=True, slots=True)
class Refusal:
    reason: str
    failed: bool
    """Whether the worker was willing to take the group, but could not build its image."""
    age: float
    """The seconds since the worker refused."""


@dataclass(frozen=True, slots=True)
class TicketGroup:
    run: str
    target: Target
    tickets: int
    due: int
    """How many of them may be claimed now."""
    refusals: Mapping[str, Refusal]
    """The refusals, by the worker's name."""
    definition: Digest = ""
    """The reproducer, if the group holds only that one."""


def refuse(tx: Transaction, ticket: Ticket, worker: str, reason: str, *, failed: bool) -> None:
    """Records that the worker does not take this ticket's group, so that its later claims skip the group."""
    row = {"run": ticket.run, "worker": worker, "reason": reason, "failed": failed}
    new = upsert(tx.dialect.name, refusals).values(since=clock(tx)).on_conflict_do_nothing()
    tx.execute(new, row | target_columns(ticket.cell.target))


def refuse_vm(tx: Transaction, ticket: Ticket, worker: str, reason: str) -> None:
    """Works like `refuse`, but for this ticket's reproducer on every target. The run's other cells stay open to it."""
    new = upsert(tx.dialect.name, vm_refusals).values(since=clock(tx)).on_conflict_do_nothing()
    tx.execute(new, {"run": ticket.run, "definition": ticket.definition, "worker": worker, "reason": reason})


def forget_refusals(tx: Transaction, run: str) -> None:
    for table in (refusals, vm_refusals):
        tx.execute(delete(table).where(table.c.run == run))


def ticket_groups(tx: Transaction) -> list[TicketGroup]:
    """Returns the groups whose tickets are left to workers."""
    refused: dict[tuple[str, Target], dict[str, Refusal]] = defaultdict(dict)
    for row in tx.execute(select(refusals, (clock(tx) - refusals.c.since).label("age"))):
        refused[row.run, target_of(row)][row.worker] = Refusal(row.reason, row.failed, row.age)
    without_vm: dict[tuple[str, Digest], dict[str, Refusal]] = defaultdict(dict)
    for row in tx.execute(select(vm_refusals, (clock(tx) - vm_refusals.c.since).label("age"))):
        without_vm[row.run, row.definition][row.worker] = Refusal(row.reason, False, row.age)
    apart = case((queue.c.definition.in_({definition for _, definition in without_vm}), queue.c.definition), else_="")
    key = queue.c.run, queue.c.implementation, queue.c.version, queue.c.source
    counts = func.count().label("tickets"), func.count(case((queue.c.due <= clock(tx), 1))).label("due")
    shared = select(*key, apart.label("apart"), *counts).where(queue.c.rank.is_not(None))
    groups = []
    for row in tx.execute(shared.group_by(*key, "apart")):
        all_refusals = without_vm[row.run, row.apart] | refused[row.run, target_of(row)]
        groups.append(TicketGroup(row.run, target_of(row), row.tickets, row.due, all_refusals, row.apart))
    return groups


def leases(tx: Transaction) -> dict[str, int]:
    """Counts the tickets that each worker holds."""
    held = select(queue.c.holder, func.count()).where(queue.c.holder.is_not(None), queue.c.due > clock(tx))
    return {row[0]: row[1] for row in tx.execute(held.group_by(queue.c.holder))}
