"""Records which browsers are signed in. A cookie alone could not be ended, because it may have been copied."""

from datetime import timedelta

from sqlalchemy import delete, select

from crossver.domain.digests import digest_of
from crossver.store.database import Transaction, clock
from crossver.store.tables import sessions


def start(tx: Transaction, secret: str, lifetime: timedelta) -> None:
    """Adds a session, and deletes those that have expired."""
    tx.execute(delete(sessions).where(sessions.c.expires <= clock(tx)))
    expires = clock(tx) + lifetime.total_seconds()
    tx.execute(sessions.insert().values(digest=digest_of(secret.encode()), expires=expires))


def is_open(tx: Transaction, secret: str) -> bool:
    found = select(sessions).where(sessions.c.digest == digest_of(secret.encode()), sessions.c.expires > clock(tx))
    return tx.execute(found).first() is not None


def end(tx: Transaction, secret: str) -> None:
    tx.execute(delete(sessions).where(sessions.c.digest == digest_of(secret.encode())))
