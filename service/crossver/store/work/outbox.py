"""The digests that receivers are still owed."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import delete, select, update

from crossver.store.database import Transaction, clock, upsert
from crossver.store.tables import outbox


@dataclass(frozen=True, slots=True)
class OutboxEntry:
    run: str
    attempt: int
    """Tells this claim from a later one."""
    delivered: frozenset[str]


def add(tx: Transaction, run: str) -> None:
    """Call it in the transaction that ends the run, so that no crash can come between the news and the debt."""
    entry = upsert(tx.dialect.name, outbox).values(run=run, attempts=0, due=clock(tx), delivered="[]")
    tx.execute(entry.on_conflict_do_nothing())


def due(tx: Transaction) -> list[str]:
    return list(tx.scalars(select(outbox.c.run).where(outbox.c.due <= clock(tx)).order_by(outbox.c.due)))


def claim(tx: Transaction, run: str, seconds: float) -> OutboxEntry | None:
    """No one else gets it for so long. None if someone else was first."""
    free = update(outbox).where(outbox.c.run == run, outbox.c.due <= clock(tx))
    if not tx.execute(free.values(attempts=outbox.c.attempts + 1, due=clock(tx) + seconds)).rowcount:
        return None
    row = tx.execute(select(outbox).where(outbox.c.run == run)).one()
    return OutboxEntry(run, row.attempts, frozenset(json.loads(row.delivered)))


def postpone(tx: Transaction, entry: OutboxEntry, delivered: Collection[str], seconds: float) -> bool:
    """Notes who has it by now. False, and no change, if the entry has passed to a later claim."""
    held = update(outbox).where(outbox.c.run == entry.run, outbox.c.attempts == entry.attempt)
    return bool(tx.execute(held.values(delivered=json.dumps(sorted(delivered)), due=clock(tx) + seconds)).rowcount)


def remove(tx: Transaction, run: str) -> None:
    tx.execute(delete(outbox).where(outbox.c.run == run))
