"""Reads the redactions. They are few and share one stream, so all are read at once, and need no projection."""

from typing import TypeAlias

from crossver.domain.events import REDACTIONS, Recorded, Redacted
from crossver.store.database import Transaction
from crossver.store.events.envelopes import OLDEST_FIRST, RECORDED, recorded
from crossver.store.tables import events

Redaction: TypeAlias = Recorded[Redacted]

_EVERY = RECORDED.where(events.c.stream == REDACTIONS, events.c.type == Redacted.__name__).order_by(*OLDEST_FIRST)


def every(tx: Transaction) -> list[Redaction]:
    """Returns them oldest first. There is no `as_of`, because a redaction also changes the past."""
    return [recorded(row, Redacted) for row in tx.execute(_EVERY)]
