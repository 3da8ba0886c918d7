"""Reads which reproducers are one-offs, and the titles that people have given them."""

from datetime import datetime

from sqlalchemy import exists, select

from crossver.store.database import Transaction
from crossver.store.reads.records import until
from crossver.store.tables import definitions, keepings


def is_one_off(tx: Transaction, id: str, as_of: datetime | None = None) -> bool:
    """A one-off began outside the matrix, whether or not it has been kept since."""
    asked = definitions.c.reproducer == id, ~definitions.c.kept, until(definitions.c.occurred_at, as_of)
    return bool(tx.scalar(select(exists().where(*asked))))


def titles(tx: Transaction, as_of: datetime | None = None) -> dict[str, str]:
    """Returns the newest title of each one-off that was given one, by its id. They are few, so all are read at once."""
    given = select(keepings.c.reproducer, keepings.c.title).where(keepings.c.title != "")
    query = given.where(until(keepings.c.occurred_at, as_of)).order_by(keepings.c.occurred_at, keepings.c.title)
    return {row.reproducer: row.title for row in tx.execute(query)}
