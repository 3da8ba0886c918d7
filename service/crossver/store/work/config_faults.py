"""Records which configuration files are known to be faulty, so that several beats, or a new one, say so only once."""

from sqlalchemy import delete

from crossver.store.database import Transaction, upsert
from crossver.store.tables import config_faults


def record(tx: Transaction, path: str, *, faulty: bool) -> bool:
    """Returns whether that is news."""
    if not faulty:
        return bool(tx.execute(delete(config_faults).where(config_faults.c.path == path)).rowcount)
    new = upsert(tx.dialect.name, config_faults).values(path=path).on_conflict_do_nothing()
    return bool(tx.execute(new.execution_options(preserve_rowcount=True)).rowcount)
