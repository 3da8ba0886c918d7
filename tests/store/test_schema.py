import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, select

from crossver.domain.errors import InputError, StoreError
from crossver.store import tables
from crossver.store.schema import file_system_of, open_store
from crossver_migrations import REVISIONS
from tests.store.bundles.forging import KEPT
from tests.support.servers import free_port


@pytest.mark.smoke
def test_the_migrations_make_the_schema_that_the_code_expects(store):
    with store.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx), tables.metadata) == []
        # Alembic does not compare these.
        for table in tables.metadata.sorted_tables:
            assert inspect(tx).get_pk_constraint(table.name)["constrained_columns"] == table.primary_key.columns.keys()
            assert [column["name"] for column in inspect(tx).get_columns(table.name)] == table.columns.keys()


def test_the_listed_revisions_are_those_of_the_scripts():
    config = Config()
    config.set_main_option("script_location", "crossver_migrations:.")
    assert [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()] == list(REVISIONS[::-1])


def test_four_processes_migrate_an_empty_database_at_once(database_url):
    program = (
        "import sys, alembic.command; from crossver.store.schema import open_store; "
        "print(flush=True); sys.stdin.read(); open_store(sys.argv[1])"
    )
    command = [sys.executable, "-c", program, database_url]
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0] * 4
    with open_store(database_url).read() as tx:
        assert len(tx.execute(select(tables.head)).all()) == 1


def test_a_store_from_a_newer_version_is_refused_untouched(store, database_url):
    with store.write() as tx:
        tx.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="schema 9999, from a newer crossver"):
        open_store(database_url)
    with store.read() as tx:
        assert tx.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == "9999"


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_command_alters_no_byte_of_a_newer_store(crossver, journal):
    home = crossver.folder / "home"
    home.mkdir()
    with closing(sqlite3.connect(shutil.copy(KEPT / "store.db", home), isolation_level=None)) as newer:
        newer.executescript(f"UPDATE alembic_version SET version_num = '9999'; PRAGMA journal_mode = {journal}")
    before = {path: path.read_bytes() for path in home.iterdir()}
    command = ("events", "import", KEPT / "record.bundle") if journal == "WAL" else ("migrate",)
    assert "from a newer crossver" in crossver(*command, code=4).stderr
    assert {path: path.read_bytes() for path in home.iterdir()} == before


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    file = tmp_path / "notes? 100%.txt"
    file.write_text("not a database\n" * 100)
    with pytest.raises(StoreError, match=r"notes\? 100%\.txt cannot be used: file is not a database"):
        open_store(file)
    assert file.read_text() == "not a database\n" * 100


def test_an_unreachable_database_is_named_without_its_password():
    with pytest.raises(StoreError, match="refused") as failure:
        open_store(f"postgresql://someone:hunter2@127.0.0.1:{free_port()}/store")
    assert "someone" in str(failure.value)
    assert "hunter2" not in str(failure.value)


@pytest.mark.parametrize("url", ["store.db", "mysql://someone:hunter2@localhost/store", "sqlite://"])
def test_another_kind_of_url_is_refused(url):
    with pytest.raises(InputError, match="CROSSVER_DATABASE_URL") as failure:
        open_store(url)
    assert "hunter2" not in str(failure.value)


def test_a_folder_is_on_the_file_system_of_its_nearest_mount(tmp_path):
    mounts = tmp_path / "mounts"
    mounts.write_text("/dev/a / ext4 rw 0 0\nserver:/ /shared\\040homes nfs4 rw 0 0\n")
    assert file_system_of(tmp_path / "/shared homes/me", mounts) == "nfs4"
    assert file_system_of(tmp_path / "/shared homes2", mounts) == "ext4"
