"""What it takes to answer from a store that can only be read."""

import os
import re
import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, NullPool, cast, create_engine, event, false, inspect, null, select

from crossver.store.tables import metadata

_ABSENT = "absent tables"
_WAL_FORMAT = b"\2"
_FORMAT_OFFSET = 18


def why_unwritable(file: Path) -> str:
    """Returns "" if the SQLite file can be written, or does not exist. SQLite needs its folder too, for its log."""
    if os.path.exists(file):
        for path in (file, file.resolve().parent):
            if not os.access(path, os.W_OK):
                mounted = os.statvfs(path).f_flag & os.ST_RDONLY
                return f"{path} is on a read-only file system" if mounted else f"this user may not write to {path}"
    return ""


def sqlite_engine(file: Path, timeout: float) -> Engine:
    """Each connection serves one transaction, because the right way to open the file changes when a writer comes."""
    # The header is read only once, as closing a file drops all of this process's locks on it.
    connect = partial(_connect, file.resolve(), timeout, _uses_write_ahead_log(file))
    return create_engine("sqlite://", creator=connect, poolclass=NullPool)


def _connect(file: Path, timeout: float, write_ahead: bool) -> sqlite3.Connection:
    """Opens the file without making another beside it, which could lock the store's owner out."""
    if os.path.exists(f"{file}-wal"):
        # A copy may lack the log's index. SQLite then makes one in memory, if it believes that it is alone.
        options = "" if os.path.exists(f"{file}-shm") else "&vfs=unix-none"
    else:
        # Without its write-ahead log, no process has the file open, and it holds everything.
        options = "&immutable=1" if write_ahead else ""
    connection = sqlite3.connect(f"{file.as_uri()}?mode=ro{options}", timeout=timeout, isolation_level=None, uri=True)
    if "vfs" in options:
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _uses_write_ahead_log(file: Path) -> bool:
    try:
        with file.open("rb") as opened:
            return opened.read(_FORMAT_OFFSET + 1)[_FORMAT_OFFSET:] == _WAL_FORMAT
    except OSError:
        return False  # SQLite will report it.


def read_absent_tables_as_empty(engine: Engine) -> None:
    """Lets a store answer although it cannot be migrated. A replica cannot even have temporary tables.

    This holds as long as migrations only add tables that start empty, or columns that no query reads.
    """

    @event.listens_for(engine, "before_cursor_execute", retval=True)
    def with_empty_tables(connection: Connection, _: Any, sql: str, parameters: Any, *__: Any) -> tuple[str, Any]:
        named = [name for name in connection.info.get(_ABSENT, ()) if re.search(rf"\b{name}\.", sql)]
        if named and sql.startswith("SELECT"):
            sql = f"WITH {', '.join(_empty(name, engine) for name in named)} {sql}"
        return sql, parameters


def note_absent_tables(tx: Connection) -> None:
    """Each transaction looks again, because the store's owner may migrate it at any time."""
    tx.info[_ABSENT] = metadata.tables.keys() - inspect(tx).get_table_names()


def _empty(name: str, engine: Engine) -> str:
    columns = (cast(null(), column.type).label(column.name) for column in metadata.tables[name].columns)
    return f"{name} AS ({select(*columns).where(false()).compile(engine)})"
