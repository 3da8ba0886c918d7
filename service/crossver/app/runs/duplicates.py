"""Gives a form that is sent twice, as by a double click, the same run both times.

A run's id comes from what is asked and from the log's position when the form was shown. Requesting a run moves that
position on, so a form that is shown afterwards gets a new run.
"""

from datetime import timedelta

from crossver.domain.digests import digest_of
from crossver.domain.events import RunState
from crossver.store.database import Database, Transaction, now
from crossver.store.events.log import last_position, store_id
from crossver.store.reads import records

_SAME_CLICK = timedelta(minutes=1)


def log_position(store: Database) -> int:
    with store.read() as tx:
        return last_position(tx)


def run_id_for(store: Database, form: bytes) -> str:
    """`form` holds all that was sent, with the position."""
    with store.read() as tx:
        run = _id_of(store_id(tx).bytes + form)
        while _is_past(tx, run):
            run = _id_of(run.encode())
    return run


def _id_of(content: bytes) -> str:
    return digest_of(content)[:16]


def _is_past(tx: Transaction, id: str) -> bool:
    """Someone who goes back to the form after cancelling its run, or after reading the answer, wants another run."""
    if not records.has_run(tx, id):
        return False
    run = records.run(tx, id)
    return run.state is RunState.CANCELLED or bool(run.ended_at and run.ended_at + _SAME_CLICK < now(tx))
