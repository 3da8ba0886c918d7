import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import psycopg
import pytest

from crossver.app.worker.heartbeat import alive_as
from crossver.store.schema import open_store
from crossver.store.work import heartbeats
from crossver.store.work.heartbeats import Role
from tests.support.commands import Crossver
from tests.support.servers import Redis, free_port, wait_until

pytestmark = pytest.mark.real


@pytest.fixture
def doctor(tmp_path):
    """Runs it with only `programs` on PATH, after `first` in namespaces of its own. Returns the checks by name."""

    def run(code, programs=("bwrap", "newuidmap", "newgidmap"), first=None, unshare=(), **settings):
        shutil.rmtree(path := tmp_path / "bin", ignore_errors=True)
        path.mkdir()
        for program in filter(None, map(shutil.which, programs)):
            (path / os.path.basename(program)).symlink_to(program)
        own = {"CROSSVER_CACHE": str(tmp_path / "cache"), "DOCKER_HOST": f"unix://{tmp_path}/absent"}
        crossver = Crossver(tmp_path, **own | settings)
        argv = [shutil.which("env"), f"PATH={path}", crossver.program, "doctor", "--timeout", "600", "--format", "json"]
        if first:
            options = unshare or (["--map-root-user"] if os.geteuid() else [])
            argv = ["unshare", "--mount", *options, "sh", "-ec", f'{first}; exec "$@"', "sh", *argv]
        done = subprocess.run(argv, env=crossver.env, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (code, ""), done.stdout
        run.printed = done.stdout
        checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
        assert all(check["remedy"] for check in checks.values() if check["state"] == "failed")
        return checks

    return run


def named(checks, state):
    return {name for name, check in checks.items() if check["state"] == state}


def test_a_sound_machine_passes_without_an_engine_and_is_left_as_it_was(doctor, tmp_path):
    checks = doctor(0)
    assert json.loads(doctor.printed)["runtime"] == "bwrap"
    assert named(checks, "unused") == {"podman", "docker"}
    assert named(checks, "unmeasured") == {"vm", "locks between hosts"}
    assert named(checks, "ok") >= {"user namespaces", "subuid range", "overlay", "atomic rename", "locking", "database"}
    assert os.listdir(tmp_path) == ["bin"]


def test_with_no_sandbox_each_says_how_to_get_it(doctor):
    checks = doctor(4, programs=("newuidmap", "newgidmap"))
    assert named(checks, "failed") == {"bwrap", "podman", "docker", "runtime"}
    assert "apt-get install bubblewrap" in checks["bwrap"]["remedy"]


def test_without_bubblewrap_an_engine_will_do(doctor):
    programs = ("podman", "conmon", "runc", "crun", "newuidmap", "newgidmap")
    checks = doctor(0, programs)
    assert json.loads(doctor.printed)["runtime"] == "podman"
    assert named(checks, "unused") == {"bwrap", "docker"}


def test_with_only_qemu_a_virtual_machine_will_do_and_nothing_is_fetched(doctor, tmp_path):
    checks = doctor(0, ("qemu-system-x86_64",))
    assert json.loads(doctor.printed)["runtime"] == "vm"
    assert (checks["vm"]["state"], checks["image builder"]["state"]) == ("unmeasured", "warning")
    assert "targets export" in checks["image builder"]["remedy"]
    assert os.listdir(tmp_path) == ["bin"]


def test_the_runtime_that_is_named_must_work(doctor):
    assert named(doctor(4, CROSSVER_RUNTIME="podman"), "failed") == {"podman", "runtime"}
    assert 'did you mean "bwrap"' in doctor(4, CROSSVER_RUNTIME="bwarp")["runtime"]["remedy"]


def test_a_small_noexec_cache_and_a_full_home(doctor):
    mounts = "mount -t tmpfs -o size=1m,noexec tmpfs cache; mount -t tmpfs -o size=4k tmpfs home"
    checks = doctor(4, first=f"mkdir cache home; {mounts}; head -c 4096 /dev/zero > home/filler")
    assert named(checks, "failed") >= {"cache's disk", "exec", "store's disk"}
    assert named(checks, "ok") >= {"atomic rename", "hard links", "locking"}
    assert "noexec" in checks["exec"]["remedy"]


def test_a_read_only_cache_and_home(doctor):
    checks = doctor(4, first="mkdir cache home; mount -t tmpfs -o ro tmpfs cache; mount -t tmpfs -o ro tmpfs home")
    assert named(checks, "failed") >= {"atomic rename", "hard links", "locking", "overlay", "database"}
    assert checks["locking"]["detail"] == "Read-only file system"


def test_with_no_keyring_and_nothing_to_pull_with_no_image_can_be_built(doctor):
    builder = doctor(4, first="mount -t tmpfs tmpfs /usr/share/keyrings")["image builder"]
    assert builder["state"] == "failed"
    assert "apt-get install debian-archive-keyring" in builder["remedy"]


def test_user_namespaces_that_are_disabled(doctor):
    # The setting belongs to the test's own user namespace.
    checks = doctor(4, first="echo 0 > /proc/sys/user/max_user_namespaces", unshare=["--map-root-user"])
    assert named(checks, "failed") >= {"bwrap", "user namespaces"}
    assert "sysctl -w user.max_user_namespaces" in checks["user namespaces"]["remedy"]
    assert named(checks, "unmeasured") >= {"overlay", "subuid range"}


def test_a_newer_schema_a_bad_file_and_a_closed_port_are_all_told(doctor, tmp_path):
    open_store(file := tmp_path / "home/store.db").close()
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = file.read_bytes()
    (tmp_path / "home/crossver.toml").write_text("[[schedule]\n")
    checks = doctor(4, CROSSVER_BROKER_URL=f"redis://:hunter2@127.0.0.1:{free_port()}/0")
    assert named(checks, "failed") == {"crossver.toml", "database", "broker"}
    assert named(checks, "unmeasured") >= {"workers", "beat"}
    assert "crossver.toml:1" in checks["crossver.toml"]["detail"]
    assert "9999" in checks["database"]["detail"]
    assert "hunter2" not in doctor.printed
    assert file.read_bytes() == before


def test_a_service_from_wrong_passwords_to_working(doctor, postgres, postgres_url):
    with Redis() as redis:
        urls = {"CROSSVER_DATABASE_URL": postgres_url, "CROSSVER_BROKER_URL": redis.url()}
        wrong = {
            k: url.replace(postgres.PASSWORD, "hunter2").replace(redis.PASSWORD, "hunter2") for k, url in urls.items()
        }
        assert named(doctor(4, **wrong), "failed") == {"database", "broker"}
        assert "hunter2" not in doctor.printed

        assert named(doctor(4, **urls), "failed") == {"workers", "beat"}
        with psycopg.connect(postgres_url) as connection:
            assert connection.execute("SELECT * FROM pg_tables WHERE schemaname = 'public'").fetchall() == []

        with closing(open_store(postgres_url)) as store:

            def beating():
                with store.read() as tx:
                    return all(heartbeats.alive(tx, role) for role in (Role.WORKER, Role.BEAT))

            with alive_as(store, Role.WORKER, "one", 3), alive_as(store, Role.BEAT, "other"):
                wait_until(beating)
                assert "1 alive, with 3 slots" in doctor(0, **urls)["workers"]["detail"]
        assert postgres.PASSWORD not in doctor.printed
        assert redis.PASSWORD not in doctor.printed
