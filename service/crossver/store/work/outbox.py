"""The outbox, which lists the messages that have not reached every receiver yet."""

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
    """The number of this attempt, which tells this claim from a later one."""
    delivered: frozenset[str]
    message: str | None = None
    """A run's message is made as it is sent. Any other is stored here, and its `run` is just a key."""


def add(tx: Transaction, run: str, message: str | None = None) -> None:
    """Queues a run's message. Call it in the transaction that ends the run, so that a crash cannot lose the message."""
    entry = upsert(tx.dialect.name, outbox).values(run=run, attempts=0, due=clock(tx), delivered="[]", message=message)
    tx.execute(entry.on_conflict_do_nothing())


def due(tx: Transaction) -> list[str]:
    return list(tx.scalars(select(outbox.c.run).where(outbox.c.due <= clock(tx)).order_by(outbox.c.due)))


def claim(tx: Transaction, run: str, seconds: float) -> OutboxEntry | None:
    """Reserves a run's message for this many seconds. It returns None if another process has it."""
    free = update(outbox).where(outbox.c.run == run, outbox.c.due <= clock(tx))
    if not tx.execute(free.values(attempts=outbox.c.attempts + 1, due=clock(tx) + seconds)).rowcount:
        return None
    row = tx.execute(select(outbox).where(outbox.c.run == run)).one()
    return OutboxEntry(run, row.attempts, frozenset(json.loads(row.delivered)), row.message)


def postpone(tx: Transaction, entry: OutboxEntry, delivered: Collection[str], seconds: float) -> bool:
    """Records which receivers have the message, and when to try the others again.

    If a later claim has taken the entry, it changes nothing and returns False.
    """
    held = update(outbox).where(outbox.c.run == entry.run, outbox.c.attempts == entry.attempt)
    return bool(tx.execute(held.values(delivered=json.dumps(sorted(delivered)), due=clock(tx) + seconds)).rowcount)


def remove_all(tx: Transaction, prefix: str) -> None:
    tx.execute(delete(outbox).where(outbox.c.run.startswith(prefix)))


def remove(tx: Transaction, run: str) -> None:
    tx.execute(delete(outbox).where(outbox.c.run == run))
