"""Lets a redaction edit the log, and then clears what it removed from the database's files."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from crossver.domain.errors import StoreError
from crossver.store.database import WAIT_FOR_LOCK_SECONDS, Database, Transaction

_TRIGGERS = {"events_no_update": "events", "blobs_no_delete": "blobs"}
_USERS_TEXT = {"keepings": "title", "queue": "params"}
"""The columns outside the log that hold what users wrote, by table."""
_STILL_READ = "another process is still reading the store as it was"
_OLDER_TRANSACTIONS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND usesysid IS NOT NULL
        AND age(backend_xmin) > age(%s::xid8::xid)
"""


@contextmanager
def allowing_edits(tx: Transaction) -> Iterator[None]:
    """Lifts the refusal to update events and to delete blobs.

    Schema changes are part of the transaction, so no other one is ever allowed to, and a rollback restores the refusal.
    """
    restoring: list[str] = []
    for trigger, table in _TRIGGERS.items():
        if tx.dialect.name == "sqlite":
            restoring += tx.exec_driver_sql("SELECT sql FROM sqlite_master WHERE name = ?", (trigger,)).scalars().all()
            tx.exec_driver_sql(f"DROP TRIGGER IF EXISTS {trigger}")
        else:
            restoring.append(f"ALTER TABLE {table} ENABLE TRIGGER {trigger}")
            tx.exec_driver_sql(f"ALTER TABLE {table} DISABLE TRIGGER {trigger}")
    yield
    for statement in restoring:
        tx.exec_driver_sql(statement)


def purge(database: Database) -> None:
    """Writes the tables afresh, because a database leaves deleted rows in its files until it needs the room."""
    try:
        with database.connect() as connection:
            (_purge_sqlite if database.file else _purge_postgres)(connection)
    except StoreError as error:
        fault = "the redaction is recorded, but what it removed may still be in the database's files"
        raise StoreError(f'{fault} ({error}); mend that, and run "crossver redact" on it again') from None


def _purge_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql("VACUUM")
    if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
        raise StoreError(_STILL_READ)


def _purge_postgres(connection: Connection) -> None:
    run = connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql
    # The planner keeps samples of each column. ANALYZE replaces them, but not those of a table that is empty.
    for table, column in _USERS_TEXT.items():
        run(f"ALTER TABLE {table} ALTER COLUMN {column} TYPE text")
    run("ANALYZE events, blobs")
    # VACUUM keeps every row that an open transaction can still see.
    now, deadline = run("SELECT pg_current_xact_id()::text").scalar(), time.monotonic() + WAIT_FOR_LOCK_SECONDS
    while run(_OLDER_TRANSACTIONS, (now,)).scalar():
        if time.monotonic() > deadline:
            raise StoreError(_STILL_READ)
        time.sleep(0.1)
    run(f"VACUUM FULL events, blobs, {', '.join(_USERS_TEXT)}, pg_statistic")
