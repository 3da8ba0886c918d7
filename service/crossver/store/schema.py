"""Opens a store, and applies any migrations that it lacks."""

import re
from contextlib import suppress
from pathlib import Path

from sqlalchemy import inspect

from crossver.domain.errors import ReadOnlyStoreError, StoreError
from crossver.store.database import Database, Transaction, allow_long_idle
from crossver_migrations import REVISIONS

_MIGRATION_LOCK = int.from_bytes(b"crossver")
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "panfs", "afs", "9p", "fuse")


def open_store(place: str | Path) -> Database:
    database = Database(place)
    if database.file:
        _create_privately(database.file)
    try:
        with database.read() as tx:
            current = revision_of(tx, database)
        if current != REVISIONS[-1]:
            try:
                _migrate(database)
            except ReadOnlyStoreError as refusal:
                if not current:
                    raise
                database.read_as_it_is(refusal)
    except BaseException:
        database.close()
        raise
    return database


def _create_privately(file: Path) -> None:
    """Leaves a folder or a file that exists as it is. SQLite gives its write-ahead log the mode of the file."""
    try:
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"the store's folder {file.parent} cannot be made: {error.strerror}") from None
    try:
        with suppress(FileExistsError):
            file.resolve().touch(0o600, exist_ok=False)
    except OSError as error:
        raise StoreError(f"the store at {file} cannot be made: {error.strerror}") from None


def revision_of(tx: Transaction, database: Database) -> str | None:
    if not inspect(tx).has_table("alembic_version"):
        return None
    revision: str | None = tx.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision and revision not in REVISIONS:
        raise StoreError(
            f"the store at {database} has schema {revision}, from a newer crossver or another program, "
            f"and was left untouched; this crossver reads up to {REVISIONS[-1]}"
        )
    return revision


def _migrate(database: Database) -> None:
    database.check_writable()
    # Alembic takes longer to import than most commands take to run.
    from alembic import command
    from alembic.config import Config

    if database.file:
        _use_write_ahead_log(database, database.file)
    with database.write() as tx:
        allow_long_idle(tx)
        if not database.file:
            tx.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        # Another process may have migrated while this one waited.
        if revision_of(tx, database) != REVISIONS[-1]:
            config = Config(attributes={"connection": tx})
            config.set_main_option("script_location", "crossver_migrations:.")
            command.upgrade(config, "head")


def _use_write_ahead_log(database: Database, file: Path) -> None:
    """Turns on SQLite's write-ahead log, so that pages can be read while a run writes.

    It stays off on a network file system, because it needs memory that all readers share.
    """
    from filelock import FileLock

    if not is_on_a_network(file_system_of(file.parent)):
        # Two processes that switch at once get "database is locked" without waiting.
        with FileLock(f"{file}.lock", mode=0o600), database.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")


def is_on_a_network(file_system: str) -> bool:
    return file_system.startswith(_NETWORK_FILE_SYSTEMS)


def file_system_of(folder: Path, mounts: Path = Path("/proc/self/mounts")) -> str:
    folder = folder.resolve()
    kinds = {}
    for line in mounts.read_text(errors="surrogateescape").splitlines() if mounts.exists() else ():
        _, point, kind, *_ = line.split(" ")
        kinds[Path(re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), point))] = kind
    return next((kinds[point] for point in (folder, *folder.parents) if point in kinds), "")
