"""docker-compose.yml at work, on Docker's own engine with userns-remap."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.project import stand_ins
from tests.support.docker_engine import FIRST_ID, PROGRAMS, PROJECT, DockerEngine
from tests.support.servers import wait_until

pytestmark = [pytest.mark.real, pytest.mark.timeout(1800)]

PATIENCE = 900
CONFIG = """
[[source]]
name = "small"
suite = "trixie"
packages = ["iproute2", "munge", "slurm-client", "slurmctld", "slurmd"]
targets = ["slurm@24.11"]

[[schedule]]
name = "nightly"
cron = "* * * * *"
reproducers = ["site"]

[notify]
urls = ["${TEAM_HOOK}"]
"""
EPILOG = """\
# /// crossver
# targets = ["slurm@24.11+small"]
# setup = "printf '#!/bin/sh\\\\nexit {code}' >/epilog; chmod 755 /epilog"
# [slurm]
# conf = {{ Epilog = "/epilog" }}
# ///
srun id -un
"""


class Compose:
    def __init__(self, engine):
        self.engine = engine
        self.config = engine.folder / "config"
        (self.config / "site").mkdir(parents=True)
        (self.config / "crossver.toml").write_text(CONFIG)
        (self.config / "notify.env").write_text("TEAM_HOOK=json://hook:8000/\n")
        (self.config / "notify.env").chmod(0o600)
        settings = f"POSTGRES_PASSWORD=one\nREDIS_PASSWORD=two\nCROSSVER_CONFIG_FOLDER={self.config}\n"
        (engine.folder / "env").write_text(f"{settings}CROSSVER_CONCURRENCY=1\n")

    def __call__(self, *words):
        files = [f"--file={PROJECT}/docker-compose.yml", f"--file={stand_ins.HERE}/hook.yml"]
        return self.engine(f"--env-file={self.engine.folder}/env", *files, *words, program=PROGRAMS / "docker-compose")

    def get(self, page):
        """Asks the published port, which is on the loopback of the engine's network. Returns "" if nothing answers."""
        curl = ["curl", "--fail", "--silent", "--noproxy", "*", f"http://127.0.0.1:8765/{page}"]
        return subprocess.run(["nsenter", f"--net={self.engine.network}", *curl], capture_output=True, text=True).stdout

    def wait_for(self, condition):
        try:
            return wait_until(condition, PATIENCE, every=1)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self('logs', '--tail=30')}") from None

    def cell(self):
        cells = json.loads(self.get("api/v1/reproducers/site/epilog") or "{}").get("cells")
        return cells[0] if cells else {}

    def set_epilog(self, code):
        (self.config / "site/epilog.sh").write_text(EPILOG.format(code=code))

    def messages(self):
        return [json.loads(line) for line in self("logs", "--no-log-prefix", "hook").splitlines()]

    def healthy(self):
        listed = map(json.loads, self("ps", "--format=json").splitlines())
        return {each["Service"] for each in listed if each["Health"] == "healthy"}

    def host_uid(self, service):
        """The user that this machine sees running the service."""
        first_process = self.engine("top", self("ps", "--quiet", service), "-o", "pid,uid").splitlines()[1]
        return int(first_process.split()[1])


@pytest.fixture
def compose(tmp_path):
    with DockerEngine(online=True) as engine:
        stand_ins.import_debian(engine, tmp_path)
        service = Compose(engine)
        with ThreadPoolExecutor() as pool:
            servers = pool.submit(stand_ins.build_servers, engine)
            service("build")
            servers.result()
        yield service


def test_the_service_measures_a_night_and_after_a_restart_of_the_engine_reports_a_new_drain(compose):
    compose.set_epilog(0)
    compose("up", "--detach")
    assert (compose.host_uid("web"), compose.host_uid("worker")) == (FIRST_ID + 10001, 10001)
    compose.wait_for(lambda: compose.cell().get("status"))
    first = compose.cell()
    assert (first["status"], first["stdout"], first["drained"]) == ("completed", "tester\n", False), first

    compose.engine.stop()
    compose.set_epilog(1)
    compose.engine.start()

    [message] = compose.wait_for(compose.messages)
    assert message["title"] == "crossver nightly: 1 new drain"
    assert "no drain → DRAINS (n1 drained: Epilog error)" in message["message"]
    assert "cause: the reproducer was edited" in message["message"]
    compose.wait_for(lambda: compose.healthy() == {"postgres", "redis", "web", "beat", "worker"})
    compose("exec", "-T", "web", "crossver", "events", "verify")
