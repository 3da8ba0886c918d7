"""A site: a PostgreSQL database, a Redis, and the crossver processes that a test starts on them."""

import json
import os
import signal
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sqlalchemy import text

from crossver.store.database import Database
from tests.support.commands import Crossver
from tests.support.servers import Postgres, Redis, wait_until

PATIENCE = 180
"""Seconds, for what takes a few on an idle machine."""


class Process:
    """A crossver command in the background. Its stdout and stderr go to files."""

    def __init__(self, popen, out, err):
        self._popen, self._out, self._err = popen, out, err
        self.pid = popen.pid

    @property
    def log(self):
        return self._err.read_text()

    @property
    def alive(self):
        return self._popen.poll() is None

    def children(self):
        return [int(pid) for pid in Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()]

    def says(self, words, times=1):
        def said():
            alive, found = self.alive, self.log.count(words) >= times
            assert found or alive, f"it ended without saying {words!r}"
            return found

        wait_until(said, PATIENCE, repr(words))
        return self

    def signal(self, number):
        os.kill(self.pid, number)

    def signal_all(self, number):
        os.killpg(self.pid, number)

    def ends(self, code=0):
        """Its stdout."""
        assert self._popen.wait(PATIENCE) == code, self.log
        return self._out.read_text()


class Site:
    def __init__(self, stack, folder, postgres, redis):
        self.postgres, self.redis = postgres, redis
        self.processes = []
        self._stack, self._folder = stack, folder
        self.database_url = postgres.new_database()
        self.crossver = self._command(folder)
        self.store = Database(self.database_url)
        stack.callback(self.store.close)
        self.configure("schedule = []")

    def start(self, *arguments, **settings):
        return self._start(self._command(self._folder, **settings), arguments)

    def worker(self, *options, slots=2, ready=True, **settings):
        """In a folder and a home of its own, as on another machine."""
        folder = self._folder / f"machine-{len(self.processes)}"
        folder.mkdir()
        worker = self._start(self._command(folder, **settings), ("worker", "--concurrency", str(slots), *options))
        return worker.says("is ready") if ready else worker

    def beat(self):
        return self.start("beat").says("beat is running")

    def detach(self, *arguments):
        return self.crossver("run", *arguments, "--detach").stdout.strip()

    def answer(self, *arguments, code=0):
        return json.loads(self.start(*arguments, "--format", "json").ends(code))

    def queued(self, number=0):
        """How many messages wait in Redis."""
        with self.redis.client(number) as client:
            return sum(client.llen(key) for key in client.keys("crossver.*"))

    def listening(self):
        """How many workers are asking Redis for a message."""
        with self.redis.client() as client:
            return client.info("clients")["blocked_clients"]

    def fall_idle(self, workers=1, number=0):
        """A worker that starts looks for a backlog. With one slot, it asks for no message until that is over."""
        wait_until(lambda: not self.queued(number) and self.listening() == workers, PATIENCE, "idle workers")

    def configure(self, toml):
        path = self._folder / "home" / "crossver.toml"
        path.parent.mkdir(exist_ok=True)
        path.with_suffix(".new").write_text(toml)
        path.with_suffix(".new").replace(path)

    def rows(self, query, **values):
        with self.store.read() as tx:
            return tx.execute(text(query), values).all()

    def write(self, statement):
        with self.store.write() as tx:
            tx.execute(text(statement))

    def wait_until_blocked(self, count):
        blocked = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        wait_until(lambda: len(self.rows(blocked)) == count, PATIENCE, f"{count} to want the lock")

    def events(self, type, run=None):
        """Their payloads, from the log itself, oldest first."""
        rows = self.rows("SELECT payload FROM events WHERE type = :type ORDER BY position", type=type)
        return [event for event in (json.loads(row.payload) for row in rows) if run in (None, event["run"])]

    def ending(self, run):
        (ended,) = wait_until(lambda: self.events("RunEnded", run), PATIENCE, f"the end of run {run}")
        return ended

    def _command(self, folder, **settings):
        urls = {"CROSSVER_DATABASE_URL": self.database_url, "CROSSVER_BROKER_URL": self.redis.url()}
        return Crossver(folder, **urls | settings)

    def _start(self, command, arguments):
        out, err = (self._folder / f"{len(self.processes)}-{arguments[0]}.{name}" for name in ("out", "err"))
        with out.open("w") as stdout, err.open("w") as stderr:
            popen = self._stack.enter_context(command.started(*arguments, stdout=stdout, stderr=stderr))
        self._stack.callback(_end_group, popen)
        self.processes.append(Process(popen, out, err))
        return self.processes[-1]


def _end_group(popen):
    if popen.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(popen.pid, signal.SIGKILL)


@contextmanager
def running(folder, postgres):
    with ExitStack() as stack:
        yield Site(stack, folder, postgres, stack.enter_context(Redis()))


@contextmanager
def opened(folder, postgres):
    """Whatever was done to a site, none of its processes may have printed a password."""
    with running(folder, postgres) as site:
        try:
            yield site
        finally:
            for process in site.processes:
                print(f"--- {folder.name}, process {process.pid}", *process.log.splitlines()[-40:], sep="\n")
        for process in site.processes:
            assert Postgres.PASSWORD not in process.log
            assert Redis.PASSWORD not in process.log
