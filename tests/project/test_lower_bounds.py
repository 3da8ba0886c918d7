"""crossver at work with the oldest release of each dependency that pyproject.toml admits."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.request import urlopen

import pytest

from crossver_workers.images.additions import conda
from tests.support.commands import Crossver
from tests.support.servers import TlsRedis

pytestmark = pytest.mark.real

PROJECT = Path(__file__).resolve().parents[2]
CHECK = "import sys, uuid, crossver_workers.dispatch.broker as b; b.Broker(sys.argv[1], uuid.uuid4()).check()"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["postgres"]]
    assert [each for each in wanted if ">=" not in each] == ["tzdata"]
    venv = tmp_path_factory.mktemp("oldest")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    install = [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--quiet", "--no-compile"]
    subprocess.run([*install, PROJECT, *(each.replace(">=", "==") for each in wanted)], check=True)
    return venv / "bin/python"


def test_a_worker_measures_over_tls_and_the_record_is_served_and_moved(python, postgres_url, default_images, tmp_path):
    program = python.with_name("crossver")
    # Nothing is compiled yet, and each command would compile it all again.
    settings = {"CROSSVER_DATABASE_URL": postgres_url, "PYTHONDONTWRITEBYTECODE": ""}
    with TlsRedis(tmp_path) as redis:
        trusted = f"ssl_ca_certs={redis.authority}"
        misnamed = subprocess.run([python, "-c", CHECK, redis.tls_url(trusted, "127.0.0.1")], capture_output=True)
        assert b"certificate verify failed" in misnamed.stderr

        crossver = Crossver(tmp_path, program, **settings, CROSSVER_BROKER_URL=redis.tls_url(trusted))
        script = crossver.write("garbage.sh", "ls --garbage", "targets = ['gnu@9.1']")
        with crossver.started("worker", "--concurrency=1", stderr=None) as worker:
            assert "ls: unrecognized option '--garbage'" in crossver("run", script).stdout
            worker.terminate()
            assert worker.wait(60) == 0
        with crossver.serving() as address:
            for page, text in [("", "garbage"), ("metrics", "crossver_workers"), ("api/v1/openapi.json", "paths")]:
                assert text in urlopen(address + page).read().decode()
        crossver("events", "export", "record.bundle")

    on_sqlite = Crossver(tmp_path, program)
    on_sqlite("events", "import", "record.bundle")
    assert on_sqlite.json("show", "garbage")["cells"][0]["exit_code"] == 2


def test_a_conda_package_is_installed(python, tmp_path):
    platform = "linux-aarch64" if os.uname().machine == "aarch64" else "linux-64"
    command = [python, "-m", conda.__name__, tmp_path / "made", tmp_path / "downloads", "/opt/a", platform, "2.36"]
    # It stops when its standard input ends.
    with subprocess.Popen([*command, "coreutils=9.5"], stdin=subprocess.PIPE) as installer:
        assert installer.wait() == 0
    assert "coreutils) 9.5" in subprocess.check_output([tmp_path / "made/bin/ls", "--version"], text=True)
