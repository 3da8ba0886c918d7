"""kill -9 and a full disk, under the real command. For a longer trial: KILLS=100 pytest -s on this file."""

import os
import random
import re
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from sqlalchemy import select

from crossver.store import tables
from crossver.store.bundles.importing import import_bundle
from crossver.store.events import integrity
from crossver.store.schema import open_store
from tests.support.commands import Crossver

pytestmark = pytest.mark.real

KILLS = int(os.environ.get("KILLS", "9"))
CELLS = 100
_LOCKED = """SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid
    WHERE datname = current_database() AND relation = 'head'::regclass AND mode = 'RowShareLock'"""


def bulky_run(crossver):
    """Its output does not compress, so that an import outgrows SQLite's cache and writes before it commits."""
    header = f"[params]\nN = {[str(number) for number in range(CELLS)]}"
    return "run", crossver.write("bulky.sh", "head -c 20000 /dev/urandom | base64", header), "--on", "gnu@9.1"


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    crossver = Crossver(tmp_path_factory.mktemp("sender"))
    crossver(*bulky_run(crossver))
    crossver("events", "export", "bundle")
    return crossver.folder / "bundle"


def outcomes(store):
    """What a page or a command would report now."""
    with store.read() as tx:
        return set(tx.scalars(select(tables.outcomes.c.id)))


def is_written_to(store):
    if not store.file:
        with store.read() as tx:
            return tx.exec_driver_sql(_LOCKED).scalar() > 0
    with closing(sqlite3.connect(store.file, timeout=0, isolation_level=None)) as probe:
        try:
            probe.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


def watch(process, condition):
    while process.poll() is None and not condition():
        time.sleep(0.001)


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_at_any_moment_loses_nothing_that_was_reported(seed, bundle, tmp_path, request):
    chance, work = random.Random(seed), ("run", "import", "rebuild")[seed % 3]
    url = request.getfixturevalue("postgres_url") if seed // 3 % 3 == 2 else f"sqlite:///{tmp_path}/store.db"
    crossver = Crossver(tmp_path, CROSSVER_DATABASE_URL=url)
    commands = {"run": bulky_run(crossver), "import": ("events", "import", bundle), "rebuild": ("events", "rebuild")}
    with closing(open_store(url)) as store:
        if work == "rebuild":
            import_bundle(store, bundle)
        with crossver.started(*commands[work], stdout=subprocess.DEVNULL) as process:
            watch(process, lambda: is_written_to(store))
            if work == "run":
                enough = chance.randrange(CELLS)
                watch(process, lambda: len(outcomes(store)) >= enough)
            time.sleep(chance.uniform(0, 0.25 if work == "import" else 0.04))
            reported, writing = outcomes(store), is_written_to(store)
            process.kill()
            assert process.wait() in (0, -signal.SIGKILL), process.stderr.read()
    with closing(open_store(url)) as store:
        kept = outcomes(store)
        print(f"\nkill {work} {url.partition(':')[0]}: exit {process.returncode}, {writing=}, {len(kept)} outcomes")
        assert integrity.verify(store).faults == []
        assert reported <= kept
        if work != "run":
            assert len(kept) == CELLS or (work == "import" and process.returncode and not kept)
        import_bundle(store, bundle)
        assert len(outcomes(store)) == CELLS + len(kept) * (work == "run")


class SmallDisk:
    """A tmpfs at the command's home, which only this command sees."""

    def __init__(self, crossver, holder):
        self._seen_from_here = Path(f"/proc/{holder}/root{crossver.folder}/home")
        as_root = "--user --preserve-credentials" if os.geteuid() else ""
        entering = crossver.folder / "entering"
        entering.write_text(f'#!/bin/sh\nexec nsenter -t {holder} -m -w {as_root} "{crossver.program}" "$@"\n')
        entering.chmod(0o755)
        self.crossver = Crossver(crossver.folder, entering)

    @property
    def files(self):
        return {path.name for path in self._seen_from_here.iterdir()}

    @contextmanager
    def filled(self, left):
        filler, free = self._seen_from_here / "filler", os.statvfs(self._seen_from_here)
        filler.write_bytes(bytes(free.f_bavail * free.f_frsize - left))
        yield
        filler.unlink()

    def runs_out(self, *arguments, left):
        """What the command says, with only so many bytes free."""
        with self.filled(left):
            said = self.crossver(*arguments, code=4).stderr
        assert "Traceback" not in said
        assert "all sound" in self.crossver("events", "verify").stdout
        return said


@pytest.fixture
def disk(crossver):
    (crossver.folder / "home").mkdir()
    mounting = "mount -t tmpfs -o size=24m tmpfs home && echo mounted && read -r _"
    command = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else []), "sh", "-c", mounting]
    with subprocess.Popen(command, cwd=crossver.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        yield SmallDisk(crossver, holder.pid)


def test_a_run_that_filled_the_disk_is_not_waited_for_and_its_rest_can_be_measured(disk):
    crossver = disk.crossver
    crossver("migrate")
    with disk.filled(left=1 << 20):
        said = crossver(*bulky_run(crossver), code=4).stderr
        run = re.search(r'disk is full.*"crossver runs retry (\w+)"', said)[1]
        assert "nothing is measuring this run" in crossver("runs", "wait", run, code=3, timeout=180).stderr
    crossver("runs", "retry", run)
    rest, first = crossver.json("runs", "list")["runs"]
    assert (rest["state"], rest["errors"], first["state"]) == ("finished", 0, "cancelled")
    assert first["done"] + rest["done"] == CELLS


def test_a_full_disk_stops_each_writer_and_loses_nothing(disk, bundle):
    crossver = disk.crossver
    reported = crossver.json("run", crossver.write("first.sh", "ls --garbage"), "--on", "gnu@9.1")

    assert "disk is full" in disk.runs_out("events", "import", bundle, left=1 << 20)
    assert "disk is full" in disk.runs_out(*bulky_run(crossver), left=1 << 20)
    assert crossver("events", "import", bundle).stdout.endswith("; 0 of the bundle's were already here\n")
    assert "disk is full" in disk.runs_out("events", "rebuild", left=64 << 10)
    before = disk.files
    assert "No space left" in disk.runs_out("events", "export", "home/bundle", left=1 << 20)
    assert disk.files == before
    assert crossver.json("show", "first") == reported
