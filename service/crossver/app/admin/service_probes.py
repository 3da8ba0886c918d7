"""`doctor`'s probes of crossver.toml, the database and the service. They make no store, and migrate none."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from crossver.domain.config.model import Config
from crossver.domain.doctor import Check, CheckState, Probe
from crossver.domain.errors import CrossverError
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import sized
from crossver.settings import Settings
from crossver.store.database import Database, Transaction
from crossver.store.events import log
from crossver.store.schema import file_system_of, is_on_a_network, revision_of
from crossver.store.work import heartbeats
from crossver.store.work.heartbeats import Heartbeat, Role
from crossver_migrations import REVISIONS

_LEAST_FREE = 50 << 20
_MOVE_THE_STORE = "set CROSSVER_HOME to a folder on a local disk, or CROSSVER_DATABASE_URL to PostgreSQL"
_CHECK_POSTGRESQL = "check the host, name, user and password in CROSSVER_DATABASE_URL, and that the server runs"
_CHECK_REDIS = "check the host, port and password in CROSSVER_BROKER_URL, and that Redis runs"


def service_probes(settings: Settings, config: Callable[[], Config], check_broker: Callable[[], None]) -> list[Probe]:
    is_file = not settings.database_url or settings.database_url.startswith("sqlite")
    remedy = f"check the file and its folder, or {_MOVE_THE_STORE}" if is_file else _CHECK_POSTGRESQL
    return [
        Probe("crossver.toml", partial(_config, settings, config), f"mend {settings.config}"),
        Probe("database", partial(_database, settings), remedy),
        *([Probe("SQLite", partial(_sqlite, settings), _MOVE_THE_STORE)] if is_file else []),
        Probe("broker", partial(_broker, settings, check_broker), _CHECK_REDIS),
        Probe("workers", partial(_processes, settings, config), remedy),
    ]


def _config(settings: Settings, config: Callable[[], Config]) -> Iterator[Check]:
    read = config()
    counts = f"{counted(len(read.sources), 'source')}, {counted(len(read.schedules), 'schedule')}"
    what = "is sound" if settings.config.exists() else "is absent, so the defaults hold"
    yield Check("crossver.toml", CheckState.OK, f"{settings.config} {what}: {counts}")


def _opened(settings: Settings) -> closing[Database]:
    return closing(Database(settings.database_url or settings.home / "store.db"))


def _is_absent(database: Database) -> bool:
    """This is checked before connecting, since connecting would create the file."""
    return bool(database.file and not os.path.exists(database.file))


def _database(settings: Settings) -> Iterator[Check]:
    with _opened(settings) as database:
        if database.file:
            folder = _nearest_existing(database.file.parent)
            for path in filter(os.path.exists, (folder, database.file)):
                if not (os.access(path, os.W_OK) and folder.is_dir()):
                    remedy = "mend its permissions, or set CROSSVER_HOME to a folder of your own"
                    yield Check("database", CheckState.FAILED, f"the store cannot be written in {path}", remedy)
                    return
        if _is_absent(database):
            yield Check("database", CheckState.OK, f"{database} is not there yet; the first command makes it")
            return
        with database.read() as tx:
            yield _schema(tx, database)


def _schema(tx: Transaction, database: Database) -> Check:
    try:
        revision = revision_of(tx, database)
    except CrossverError as error:
        return Check("database", CheckState.FAILED, str(error), "upgrade crossver, or name another database")
    if revision == REVISIONS[-1]:
        return Check(
            "database", CheckState.OK, f"{database} has schema {revision}, and {log.last_position(tx):,} events"
        )
    if not database.file and not tx.exec_driver_sql("SELECT has_schema_privilege(current_schema(), 'CREATE')").scalar():
        remedy = "make that user the database's owner, or grant it CREATE on the schema"
        return Check("database", CheckState.FAILED, f"{database} needs tables, which its user may not make", remedy)
    what = f"has schema {revision}; the next command migrates it" if revision else "is empty; a command sets it up"
    return Check("database", CheckState.OK, f"{database} {what}")


def _sqlite(settings: Settings) -> Iterator[Check]:
    with _opened(settings) as database:
        assert database.file
        folder = _nearest_existing(database.file.parent)
        free = shutil.disk_usage(folder).free
        if free < _LEAST_FREE:
            yield Check(
                "store's disk", CheckState.FAILED, f"{sized(free)} free in {folder}", f"free some, or {_MOVE_THE_STORE}"
            )
        else:
            yield Check("store's disk", CheckState.OK, f"{sized(free)} free in {folder}")
        yield sqlite_check(database, file_system_of(folder))


def sqlite_check(database: Database, kind: str) -> Check:
    """Checks that SQLite is safe on a file system of this kind."""
    if not kind:
        return Check("SQLite", CheckState.UNMEASURED, "this system does not say what kind of file system it is on")
    if not is_on_a_network(kind):
        return Check("SQLite", CheckState.OK, f"on {kind}, which is not a network file system")
    if not _is_absent(database):
        with database.connect() as connection:
            if connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal":
                detail = f"on {kind} with a write-ahead log, which two hosts would corrupt"
                remedy = f"with nothing running: sqlite3 {database} 'PRAGMA journal_mode = DELETE'"
                return Check("SQLite", CheckState.FAILED, detail, remedy)
    detail = f"on {kind}, with no write-ahead log; one host cannot test whether its locks work across hosts"
    return Check("SQLite", CheckState.UNMEASURED, detail, f"use it from one host at a time, or {_MOVE_THE_STORE}")


def _broker(settings: Settings, check: Callable[[], None]) -> Iterator[Check]:
    if settings.url:
        detail = "CROSSVER_URL is set, so commands go to a service; only this machine is probed"
        yield Check("service", CheckState.UNMEASURED, detail, 'run "crossver doctor" on its machines')
    if settings.broker_url:
        check()
    yield Check("broker", CheckState.OK, "Redis answers" if settings.broker_url else "none is set, and none is needed")


def _processes(settings: Settings, config: Callable[[], Config]) -> Iterator[Check]:
    try:
        workers, beats = _live_processes(settings)
    except CrossverError:
        yield from (
            Check(name, CheckState.UNMEASURED, "this cannot be checked without the database")
            for name in ("workers", "beat")
        )
        return
    if workers:
        slots = counted(sum(worker.slots for worker in workers), "slot")
        yield Check("workers", CheckState.OK, f"{len(workers)} alive, with {slots}, on {_hosts(workers)}")
    elif settings.broker_url:
        yield Check("workers", CheckState.FAILED, "none is alive, so runs would wait", 'start one: "crossver worker"')
    else:
        yield Check("workers", CheckState.OK, "with no broker, each command measures its own cells")
    yield _beat(settings, config, beats)


def _beat(settings: Settings, config: Callable[[], Config], beats: list[Heartbeat]) -> Check:
    if beats:
        return Check("beat", CheckState.OK, f"alive on {_hosts(beats)}")
    try:
        if not config().schedules:
            return Check("beat", CheckState.OK, "none is alive, and there is no schedule")
    except CrossverError:
        return Check(
            "beat", CheckState.UNMEASURED, "none is alive; crossver.toml cannot be read to see whether one is needed"
        )
    detail = "none is alive, so no schedule runs"
    if settings.broker_url:
        return Check("beat", CheckState.FAILED, detail, 'start one: "crossver beat"')
    return Check("beat", CheckState.WARNING, detail, 'for nightly runs, start "crossver serve --schedule"')


def _live_processes(settings: Settings) -> tuple[list[Heartbeat], list[Heartbeat]]:
    with _opened(settings) as database:
        if _is_absent(database):
            return [], []
        with database.read() as tx:
            if not revision_of(tx, database):
                return [], []
            return heartbeats.alive(tx, Role.WORKER), heartbeats.alive(tx, Role.BEAT)


def _hosts(processes: list[Heartbeat]) -> str:
    return ", ".join(sorted({process.host for process in processes}))


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
