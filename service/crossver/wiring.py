"""The composition root. Each dependency is made when it is first needed, so a query never loads the workers."""

import logging
import secrets
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from crossver.domain.errors import InputError, ReadOnlyStoreError, SandboxError, StoreError
from crossver.domain.targets.sources import Source
from crossver.settings import Settings

if TYPE_CHECKING:
    from crossver.app.targets.blaming import BlameQuestion, Swapper
    from crossver.cli.backends.interface import Backend
    from crossver.config import LastSoundConfig
    from crossver.domain.doctor import Probe
    from crossver.domain.targets.commit_search import History
    from crossver.domain.targets.releases import Package
    from crossver.domain.targets.selectors import Selector
    from crossver.store.database import Database
    from crossver_workers.dispatch.broker import Broker
    from crossver_workers.runner import LocalRunner

logger = logging.getLogger(__name__)

NOT_THROUGH_A_SERVICE = "this command works on this machine's store and images; unset CROSSVER_URL for it"


class Wiring:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._open = ExitStack()

    @property
    def sources(self) -> Sequence[Source]:
        """Reads crossver.toml again on each use, so that a server sees edits."""
        from crossver.config import sources_of

        return sources_of(self.settings)

    @cached_property
    def store(self) -> "Database":
        from crossver.store.schema import open_store

        store = open_store(self._store_place)
        self._open.callback(store.close)
        return store

    @property
    def store_file(self) -> Path | None:
        """Returns SQLite's file, without opening it."""
        from crossver.store.database import Database

        return Database(self._store_place).file

    @property
    def _store_place(self) -> str | Path:
        self._refuse_if_remote()
        return self.settings.database_url or self.settings.home / "store.db"

    @cached_property
    def runner(self) -> "LocalRunner":
        from crossver_workers.runner import LocalRunner

        self._refuse_if_remote()
        runner = LocalRunner(self.settings.cache, self.settings.runtime, self.settings.caps)
        self._open.callback(runner.close)
        return runner

    def swapper_for(self, question: "BlameQuestion", stop: threading.Event) -> "Swapper":
        from crossver_workers.swapping.swapper import LocalSwapper

        return LocalSwapper(self.runner, question.reproducer, question.params, question.sides, stop)

    def prepare_to_measure(self) -> None:
        """Starts bubblewrap's launcher ahead of `runner`, if this process is likely to measure cells with it."""
        settings = self.settings
        if sys.platform == "linux" and not (settings.url or settings.broker_url) and settings.runtime in ("", "bwrap"):
            from crossver_workers.sandbox.connection import start_early

            start_early()

    @cached_property
    def broker(self) -> "Broker":
        from crossver.store.events.log import store_id
        from crossver_workers.dispatch.broker import Broker

        if not self.settings.broker_url:
            raise InputError(
                "CROSSVER_BROKER_URL is not set, so there are no workers; on one machine, "
                'run cells without --detach, and schedules with "crossver serve --schedule"'
            )
        with self.store.read() as tx:
            return Broker(self.settings.broker_url, store_id(tx))

    @cached_property
    def backend(self) -> "Backend":
        if self.settings.url:
            from crossver.cli.backends.remote import RemoteBackend

            return RemoteBackend(self.settings.url, self.settings.token)
        if self.settings.broker_url:
            from crossver.cli.backends.broker import BrokerBackend

            return BrokerBackend(self)
        from crossver.cli.backends.local import LocalBackend

        return LocalBackend(self)

    def _refuse_if_remote(self) -> None:
        if self.settings.url:
            raise InputError(NOT_THROUGH_A_SERVICE)

    def measure_in_threads(
        self, run: str, concurrency: int | None, stop: threading.Event, tick: Callable[[], None]
    ) -> None:
        from crossver.app.worker.heartbeat import alive_as
        from crossver.app.worker.work import Worker
        from crossver.store.work.heartbeats import Role
        from crossver_workers.dispatch import threads

        with alive_as(self.store, Role.COMMAND, run):
            worker = Worker(self.store, self.runner, told_to_stop=stop.is_set)
            threads.measure_run(self.store, worker, run, concurrency or threads.default_concurrency(), stop, tick)

    def run_celery_worker(self, concurrency: int | None, on: "Sequence[Selector]") -> None:
        from tempfile import TemporaryFile

        from crossver.app.worker.heartbeat import alive_as
        from crossver.app.worker.measuring_lock import MeasuringLock
        from crossver.app.worker.work import Worker, process_name
        from crossver.store.work.heartbeats import Role
        from crossver_workers.dispatch import processes, threads

        broker, name, slots = self.broker, process_name(), concurrency or threads.default_concurrency()
        # The check has its own wiring, so that the children do not inherit a sandbox's launcher.
        with closing(Wiring(self.settings)) as trial:
            trial.runner.check()

        def make_worker(told_to_stop: Callable[[], bool]) -> Worker:
            own = Wiring(self.settings)
            return Worker(own.store, own.runner, name, on, told_to_stop, MeasuringLock(shared))

        with TemporaryFile() as shared, alive_as(self.store, Role.WORKER, name, slots):
            processes.work_for(broker, name, slots, make_worker)

    @contextmanager
    def worker_threads(self, concurrency: int | None, stop: threading.Event) -> Iterator[Callable[[int], None]]:
        """Yields the function that wakes workers: Celery's, or with no broker, threads of this process."""
        if self.settings.broker_url:
            yield self.broker.wake
            return
        from crossver.app.worker.heartbeat import alive_as
        from crossver.app.worker.work import Worker
        from crossver.store.work.heartbeats import Role
        from crossver_workers.dispatch import threads

        self.runner.check()
        worker = Worker(self.store, self.runner, told_to_stop=stop.is_set)
        slots = concurrency or threads.default_concurrency()
        with alive_as(self.store, Role.WORKER, worker.name, slots), threads.worker_threads(worker, slots) as wake:
            yield wake

    @cached_property
    def _last_sound_config(self) -> "LastSoundConfig":
        from crossver.config import LastSoundConfig

        return LastSoundConfig(self.settings)

    def running_beat(self, wake: Callable[[int], None]) -> AbstractContextManager[None]:
        from crossver_workers.dispatch.beat import running_beat

        return running_beat(self.store, self._last_sound_config.read, wake)

    def serve(
        self,
        host: str,
        port: int,
        concurrency: int | None,
        announce: Callable[[str], None],
        *,
        schedule: bool = False,
        invite: bool = False,
    ) -> None:
        """With `invite`, the announced address signs its visitor in, and a token is generated if none is set."""
        from crossver.web.access import sign_in_link
        from crossver.web.app import create_app
        from crossver.web.policy import read_policy
        from crossver.web.server import interrupt_on_signals, listen, serve

        policy = read_policy(self.settings, host, self.settings.token or (secrets.token_hex(24) if invite else ""))
        with ExitStack() as stack:
            listening, url = listen(host, port)
            stack.enter_context(listening)
            accepting = self._accepting_runs(concurrency, schedule, interrupt_on_signals())
            wake = stack.enter_context(accepting) if schedule or policy.token else None
            check = self.broker.check if self.settings.broker_url else None
            sources = (lambda: self._last_sound_config.read().config.sources) if schedule else self._source_reader()
            app = create_app(self.store, check, policy=policy, sources=sources, wake=wake)
            serve(app, listening, lambda: announce(url + sign_in_link(app) if invite else url))

    def _source_reader(self) -> Callable[[], Sequence[Source]]:
        """An invalid configuration stops a server from starting. After that, the last valid one is kept."""
        from crossver.app.worker.heartbeat import FaultLogger

        last_valid, faults = self.sources, FaultLogger("the sources stay as they were")

        def current() -> Sequence[Source]:
            nonlocal last_valid
            with faults.catching():
                last_valid = self.sources
            return last_valid

        return current

    @contextmanager
    def _accepting_runs(
        self, concurrency: int | None, schedule: bool, stop: threading.Event
    ) -> Iterator[Callable[[int], None] | None]:
        from crossver.app.worker.heartbeat import repeating
        from crossver.app.worker.reconcile import reconcile
        from crossver.store.events.log import try_writing

        with ExitStack() as stack:
            try:
                try_writing(self.store)
                wake = stack.enter_context(self.worker_threads(concurrency, stop))
            except (SandboxError, ReadOnlyStoreError) as error:
                if schedule:
                    raise
                logger.warning("what is submitted cannot be measured here: %s", error)
                yield None
                return
            reconciling = partial(repeating, "reconciler", 2, partial(reconcile, self.store, wake))
            stack.enter_context(self.running_beat(wake) if schedule else reconciling())
            yield wake

    def labels_of(self, package: "Package") -> list[str]:
        from crossver_workers.package_registries import labels_of

        return labels_of(package)

    def history_of(self, source: Source, stop: threading.Event) -> "History":
        from crossver_workers.git_repositories import open_repository

        return open_repository(source.git, self.settings.cache, stop)

    @contextmanager
    def with_own_store(self, folder: Path) -> Iterator["Wiring"]:
        """Yields a wiring that measures on this machine, into a store in this folder that no answer reads.

        The folder is removed afterwards, unless the work was cut short and may be resumed.
        """
        import shutil

        from filelock import FileLock, Timeout

        with ExitStack() as stack:
            try:
                folder.parent.mkdir(0o700, parents=True, exist_ok=True)
                stack.enter_context(FileLock(folder.with_suffix(".lock"), timeout=0))
            except Timeout:
                raise InputError("another command is making the same search; wait for it, or stop it") from None
            except OSError as error:
                remedy = "set CROSSVER_STATE to a folder"
                raise StoreError(f"{folder.parent} cannot be written ({error.strerror}); {remedy}") from None
            with closing(Wiring(replace(self.settings, home=folder, database_url="", broker_url=""))) as own:
                yield own
            shutil.rmtree(folder, ignore_errors=True)

    def probes(self) -> "list[Probe]":
        from uuid import UUID

        from crossver.app.admin.service_probes import service_probes
        from crossver.config import read_config
        from crossver_workers.doctor import machine_probes

        def check_broker() -> None:
            from crossver_workers.dispatch.broker import Broker

            # A dummy store id lets the broker be probed even if the database is down.
            Broker(settings.broker_url, UUID(int=0)).check()

        settings = self.settings
        of_service = service_probes(settings, partial(read_config, settings), check_broker)
        return [*machine_probes(settings.cache, settings.runtime), *of_service]

    def write_site(self, folder: Path, as_of: datetime | None) -> int:
        from crossver.web.static_site import write_site

        return write_site(self.store, folder, as_of)

    def close(self) -> None:
        self._open.close()
