"""Stores that can only be read, stores that are new, and stores that are cut short."""

import os
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
import requests

from crossver.app.admin import keeping, redacting
from crossver.app.reproducers.loading import one_off
from crossver.domain.errors import ReadOnlyStoreError
from crossver.store import read_only, tables
from crossver.store.events import integrity
from crossver.store.schema import open_store
from crossver.web.app import create_app
from crossver.web.policy import Policy
from crossver_migrations import REVISIONS
from tests.store.bundles.forging import KEPT, answers
from tests.support import leaks, samples
from tests.support.commands import Crossver
from tests.support.stores import new_store

# Without its capabilities, root is bound by a file's mode like anyone else.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "home").mkdir()
    shutil.copyfile(KEPT / "store.db", home / "store.db")
    yield home
    home.chmod(0o700)


def wrapped(crossver, *wrapper):
    program = crossver.folder / "wrapped"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, [*wrapper, crossver.program]))} "$@"\n')
    program.chmod(0o700)
    return Crossver(crossver.folder, program, CROSSVER_TOKEN="a-token-that-is-long-enough")


@pytest.mark.real
@pytest.mark.parametrize("what", ["mount", "folder", "file"])
def test_a_store_of_the_first_release_that_can_only_be_read_answers_and_is_left_as_it_is(crossver, home, what):
    if what == "mount":
        reader, why = (
            wrapped(crossver, "bwrap", "--dev-bind", "/", "/", "--ro-bind", home, home),
            "read-only file system",
        )
    else:
        (home if what == "folder" else home / "store.db").chmod(0o500)
        reader, why = wrapped(crossver, *UNPRIVILEGED), "this user may not write"
    assert "Epilog error" in reader("show", "epilog-fails").stdout
    assert why in reader("redact", "epilog-fails", "--reason", "a test", "--yes", code=4).stderr
    if what == "mount":
        assert why in reader("migrate", code=4).stderr
        assert why in reader("ask", "true", code=4).stderr
        assert "all sound" in reader("events", "verify").stdout
    if what == "folder":
        with reader.started("serve", "--port", "0") as server:
            assert why in server.stderr.readline()
            url = next(word for word in server.stderr.readline().split() if word.startswith("http"))
            assert "epilog-fails" in requests.get(url).text
    assert {path.name: path.read_bytes() for path in home.iterdir()} == {"store.db": (KEPT / "store.db").read_bytes()}


@pytest.fixture
def open_to_read(monkeypatch):
    """The test above shows that such a store is recognised. Root could write to these."""

    def opened(file):
        with monkeypatch.context() as patch:
            patch.setattr(read_only, "why_unwritable", lambda _: "it is sealed")
            return closing(open_store(file))

    return opened


def test_a_reader_gives_the_owners_answers_and_follows_its_migrations_and_writes(home, open_to_read):
    with open_to_read(home / "store.db") as reader:
        before = answers(reader)
        assert leaks.pages_of(reader)
        with closing(open_store(home / "store.db")) as owner:
            assert answers(owner) == before
            samples.run(owner, {"gnu@9.1": samples.prints("a")}, asked := one_off("ls", None), kept=False)
            keeping.keep(owner, asked.id, "a new title")
            assert keeping.one_off(reader, asked.id).title == "a new title"
            redacting.redact(owner, asked.id, "a test")
        assert keeping.one_off(reader, asked.id).title == "redacted: a test"


def test_a_copy_with_a_write_ahead_log_but_no_index_answers_with_what_the_log_holds(tmp_path, open_to_read):
    with closing(new_store(tmp_path / "a.db")) as owner:
        samples.run(owner, {"gnu@9.1": samples.prints("a")})
        subprocess.run("cp a.db b.db && cp a.db-wal b.db-wal", shell=True, cwd=tmp_path, check=True)
        with open_to_read(tmp_path / "b.db") as reader:
            assert answers(reader) == answers(owner)
    assert sorted(path.name for path in tmp_path.glob("b.*")) == ["b.db", "b.db-wal"]


def test_the_service_says_that_it_cannot_write_without_naming_the_store(home, open_to_read):
    with open_to_read(home / "store.db") as reader:
        client = create_app(reader, policy=Policy(token="token")).test_client()
        sent = client.post("/api/v1/runs", json={"script": "ls"}, headers={"Authorization": "Bearer token"})
        for response in (sent, client.post("/sign-in", data={"token": "token"})):
            assert response.status_code == 403
            assert "can only read its store" in response.text
            assert str(home) not in response.text


def tables_added_since_the_first_release():
    with closing(sqlite3.connect(f"{(KEPT / 'store.db').as_uri()}?immutable=1", uri=True)) as first:
        return tables.metadata.tables.keys() - {name for (name,) in first.execute("SELECT name FROM sqlite_master")}


@pytest.mark.real
@pytest.mark.parametrize("revision", [REVISIONS[0], REVISIONS[-1]])
@pytest.mark.parametrize("how", ["role", "replica"])
def test_a_postgresql_store_that_can_only_be_read_answers(postgres_url, revision, how):
    role = f"reader_{postgres_url[-12:]}"
    with closing(open_store(postgres_url)) as owner:
        samples.run(owner, {"gnu@9.1": samples.prints("a")})
        expected = answers(owner)
        with owner.write() as tx:
            for table in () if revision == REVISIONS[-1] else tables_added_since_the_first_release():
                tx.exec_driver_sql(f"DROP TABLE {table}")
            tx.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{revision}'")
            tx.exec_driver_sql(f"CREATE ROLE {role} LOGIN PASSWORD 'not-for-the-logs' IN ROLE pg_read_all_data")
    # A standby refuses a write with the same error as a read-only transaction.
    standby = f"{postgres_url}?options=-c default_transaction_read_only%3Don"
    with closing(open_store(postgres_url.replace("crossver:", f"{role}:") if how == "role" else standby)) as reader:
        assert answers(reader) == expected
        assert integrity.verify(reader).faults == []
        with pytest.raises(ReadOnlyStoreError, match=r"can only be read: (permission denied|.*read-only transaction)"):
            redacting.redact(reader, "one", "a test")


def test_a_new_store_is_private_and_the_mode_of_an_existing_one_is_left_alone(tmp_path, home):
    before = os.umask(0o022)
    try:
        with closing(open_store(tmp_path / "new" / "store.db")) as store:
            samples.run(store, {"gnu@9.1": samples.prints("a")})
            modes = {path.name: path.stat().st_mode & 0o777 for path in (store.file.parent, *leaks.files_of(store))}
    finally:
        os.umask(before)
    assert modes.pop("new") == 0o700
    assert {"store.db", "store.db-wal"} < modes.keys()
    assert set(modes.values()) == {0o600}
    home.chmod(0o775)
    (home / "store.db").chmod(0o664)
    open_store(home / "store.db").close()
    assert [path.stat().st_mode & 0o777 for path in (home, home / "store.db")] == [0o775, 0o664]


@pytest.mark.parametrize("end", [0, 50, 8192, -4096, -1])
def test_verify_exits_1_on_a_file_that_is_cut_short_and_leaves_it_alone(crossver, home, end):
    (home / "store.db").write_bytes(left := (KEPT / "store.db").read_bytes()[:end])
    assert "restore it from a backup" in crossver("events", "verify", code=1).stdout
    assert (home / "store.db").read_bytes() == left
