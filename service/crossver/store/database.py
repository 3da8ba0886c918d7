"""Connections and transactions, and all that differs between SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Double,
    Engine,
    Row,
    Table,
    create_engine,
    event,
    exc,
    literal_column,
    make_url,
    select,
)

from crossver.domain.errors import DamagedStoreError, InputError, ReadOnlyStoreError, StoreError, StoreUnavailableError
from crossver.store import read_only

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

Transaction: TypeAlias = Connection
AnyRow: TypeAlias = "Row[*tuple[Any, ...]]"

WAIT_FOR_LOCK_SECONDS = 120
# A frozen worker must not keep the log's lock from the others.
_POSTGRES_OPTIONS = "-c idle_in_transaction_session_timeout=15s"
# With the system's own settings, it takes hours to notice a server whose machine went away without a word.
_POSTGRES_TIMEOUTS = {"connect_timeout": 10, "keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}
# The first is that of a replica or a read-only transaction, and the second that of a role without the privilege.
_POSTGRES_REFUSALS = ("25006", "42501")
_CLOCKS = {
    "sqlite": literal_column("((julianday('now') - 2440587.5) * 86400.0)", Double),
    "postgresql": literal_column("date_part('epoch', statement_timestamp())", Double),
}


class Database:
    def __init__(self, place: str | Path) -> None:
        """`place` is a database URL, or the path of a SQLite file."""
        self._url = URL.create("sqlite", database=str(place)) if isinstance(place, Path) else _parsed(place)
        self.file = Path(self._url.database or "") if self._url.get_backend_name() == "sqlite" else None
        self._unwritable = read_only.why_unwritable(self.file) if self.file else ""
        self.outdated = False
        """This is true if the store lacks migrations, because it could not be written when it was opened."""
        if not self.file:
            self._engine = _postgres_engine(self._url)
        elif self._unwritable:
            self._engine = read_only.sqlite_engine(self.file, WAIT_FOR_LOCK_SECONDS)
        else:
            self._engine = _sqlite_engine(self._url)
        # SQLite makes a second writer sleep and poll; threads queue faster on a lock of their own.
        self._one_writer: AbstractContextManager[object] = threading.Lock() if self.file else nullcontext()

    def __str__(self) -> str:
        return str(self.file or self._url.set(query={}).render_as_string(hide_password=True))

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except exc.DBAPIError as error:
            raise self._explained(error) from error

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """Opens a snapshot, which does not see what others commit in the meantime."""
        with self.connect() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            if self.outdated:
                read_only.note_absent_tables(connection)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Opens a transaction, which is committed durably if the block ends without an exception."""
        self.check_writable()
        with self._one_writer, self.connect() as connection:
            try:
                if self.file:
                    # A reader that turns into a writer fails at once if another wrote first; this waits its turn.
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                connection.commit()
            except exc.DBAPIError as error:
                if getattr(error.orig, "sqlstate", "") in _POSTGRES_REFUSALS or _is(error, sqlite3.SQLITE_READONLY):
                    raise ReadOnlyStoreError(str(self), _cause_of(error)) from error
                raise

    def check_writable(self) -> None:
        """Raises ReadOnlyStoreError if it is known, without trying, that a write would fail."""
        if self._unwritable:
            raise ReadOnlyStoreError(str(self), self._unwritable)

    def read_as_it_is(self, refusal: ReadOnlyStoreError) -> None:
        """Makes do without the migrations that were refused."""
        self._unwritable, self.outdated = refusal.cause, True
        read_only.read_absent_tables_as_empty(self._engine)

    def close(self) -> None:
        self._engine.dispose()

    def _explained(self, error: exc.DBAPIError) -> StoreError:
        cause = _cause_of(error)
        message = f"the store at {self} cannot be used: {cause}"
        if cause.startswith(("no such table", "relation ")):
            return StoreError(f'{message}; "crossver events rebuild" makes lost projections again')
        if _is(error, sqlite3.SQLITE_CORRUPT) or _is(error, sqlite3.SQLITE_NOTADB):
            return DamagedStoreError(message)
        temporary = error.connection_invalidated or isinstance(error, exc.OperationalError)
        return StoreUnavailableError(message) if temporary else StoreError(message)


def _cause_of(error: exc.DBAPIError) -> str:
    return " ".join(str(error.orig).split("\n", 1)[0].split())


def _is(error: exc.DBAPIError, sqlite_code: int) -> bool:
    """The low byte of an extended code is its kind."""
    return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite_code


def clock(tx: Transaction) -> ColumnElement[float]:
    """The database's time in seconds since 1970. It is the only clock that all machines share."""
    return _CLOCKS[tx.dialect.name]


def now(tx: Transaction) -> datetime:
    return datetime.fromtimestamp(tx.execute(select(clock(tx))).scalar_one(), UTC)


def upsert(dialect: str, table: Table) -> "sqlite.Insert | postgresql.Insert":
    """Returns an INSERT that has `on_conflict_…`. Only the dialect in use is imported, to keep start-up fast."""
    if dialect == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def allow_long_idle(tx: Transaction) -> None:
    """Lets this transaction be idle for 10 minutes between statements, instead of the usual 15 seconds."""
    if tx.dialect.name == "postgresql":
        tx.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '10min'")


def _parsed(url: str) -> URL:
    forms = "sqlite:////path/to/file or postgresql://user:password@host/name"
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        raise InputError(f"CROSSVER_DATABASE_URL is not a database URL; write {forms}") from None
    if parsed.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.drivername != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise InputError(f"CROSSVER_DATABASE_URL names neither a SQLite file nor PostgreSQL; write {forms}")
    return parsed


def _sqlite_engine(url: URL) -> Engine:
    # With no isolation level the driver starts no transaction by itself, and schema changes roll back like any other.
    engine = create_engine(
        url, max_overflow=-1, connect_args={"timeout": WAIT_FOR_LOCK_SECONDS, "isolation_level": None}
    )

    @event.listens_for(engine, "connect")
    def durable(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")

    return engine


def _postgres_engine(url: URL) -> Engine:
    options = f"{_POSTGRES_OPTIONS} {url.query.get('options', '')}"
    timeouts: dict[str, object] = {name: value for name, value in _POSTGRES_TIMEOUTS.items() if name not in url.query}
    try:
        return create_engine(url, pool_pre_ping=True, max_overflow=-1, connect_args=timeouts | {"options": options})
    except ImportError:
        raise StoreError('PostgreSQL needs psycopg; install crossver with its "postgres" extra') from None
