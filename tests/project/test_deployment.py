"""What docs/service.md promises of the compose file, and `make stack` at work."""

import json
import re
import signal
import stat
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from tests.support.commands import Crossver
from tests.support.servers import wait_until

PROJECT = Path(__file__).resolve().parents[2]
COMPOSE = (PROJECT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]
EXAMPLE = (PROJECT / ".env.example").read_text()
OURS = ["migrate", "web", "beat", "worker"]


def having(key):
    return {name: service[key] for name, service in SERVICES.items() if key in service}


def test_no_secret_has_a_default():
    uses = re.findall(r"\$\{?(\w*PASSWORD)(.{0,2})", COMPOSE)
    assert set(uses) == {("POSTGRES_PASSWORD", ":?"), ("REDIS_PASSWORD", ":?")}
    assert set(re.findall(r"(?:PASSWORD|TOKEN)=(.*)", EXAMPLE)) == {""}
    for environment in having("environment").values():
        for name, value in environment.items():
            if re.search("PASSWORD|AUTH|TOKEN|_URL", name):
                assert value is None or "_PASSWORD:?" in value, name
    assert "--requirepass" in SERVICES["redis"]["command"]


def test_the_example_names_every_variable():
    assert set(re.findall(r"\$\{(\w+)", COMPOSE)) <= set(re.findall(r"(\w+)=", EXAMPLE))


def test_every_variable_of_the_example_is_used():
    used = {*re.findall(r"\$\{(\w+)", COMPOSE), *SERVICES["web"]["environment"]}
    assert set(re.findall(r"^#?(\w+)=", EXAMPLE, re.MULTILINE)) <= used


def test_only_beat_gets_the_secrets_of_receivers_and_only_the_pages_get_the_token():
    assert having("env_file") == {
        "beat": [{"path": "${CROSSVER_CONFIG_FOLDER:-./config}/notify.env", "required": False}]
    }
    assert [name for name, variables in having("environment").items() if "CROSSVER_TOKEN" in variables] == ["web"]


def test_secrets_stay_out_of_git_and_the_image():
    assert ".env" in (PROJECT / ".gitignore").read_text().splitlines()
    assert "*" in (PROJECT / "config/.gitignore").read_text().splitlines()
    rules = [line for line in (PROJECT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert rules[0] == "*"
    assert not [rule for rule in rules if rule.startswith(("!.", "!*", "!config"))]


def test_only_the_pages_are_published_and_on_loopback():
    assert having("ports") == {"web": ["127.0.0.1:${CROSSVER_PORT:-8765}:8765"]}


def test_no_service_reaches_into_the_host():
    for key in ("privileged", "pid", "ipc", "uts", "network_mode", "devices", "use_api_socket"):
        assert having(key) == {}
    named = tuple(f"{volume}:" for volume in yaml.safe_load(COMPOSE)["volumes"])
    mounts = {mount for mounts in having("volumes").values() for mount in mounts}
    assert {mount for mount in mounts if not mount.startswith(named)} == {
        "${CROSSVER_CONFIG_FOLDER:-./config}:/config:ro"
    }


def test_only_the_worker_has_any_privilege():
    assert all(service["read_only"] and service["cap_drop"] == ["ALL"] for service in SERVICES.values())
    assert having("cap_add") == {"worker": ["SETUID", "SETGID"]}
    assert having("userns_mode") == {"worker": "host"}
    assert having("entrypoint") == {"worker": ["setpriv", "--ambient-caps=-all", "--inh-caps=-all", "crossver"]}
    confined = {name for name, options in having("security_opt").items() if options == ["no-new-privileges:true"]}
    assert SERVICES.keys() - confined == {"worker"}


def test_no_service_runs_as_root():
    assert having("user") == {"postgres": "postgres", "redis": "redis"}
    assert SERVICES.keys() - having("user").keys() == set(OURS)
    last_stage = (PROJECT / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert re.findall(r"^USER (.*)", last_stage, re.MULTILINE) == ["10001:10001"]


def test_all_but_the_migration_are_checked_and_restarted():
    assert SERVICES.keys() - having("healthcheck").keys() == {"migrate"}
    assert having("restart") == dict.fromkeys(SERVICES, "unless-stopped") | {"migrate": "no"}


def test_every_service_gets_time_to_stop():
    assert having("stop_grace_period") == dict.fromkeys(SERVICES, "30s") | {"postgres": "1m"}


def test_nothing_of_ours_starts_before_the_migration_has_succeeded():
    assert SERVICES["migrate"]["depends_on"] == {"postgres": {"condition": "service_healthy"}}
    for name in ("web", "beat", "worker"):
        assert SERVICES[name]["depends_on"]["migrate"] == {"condition": "service_completed_successfully"}


def test_state_outlives_the_containers_and_workers_can_be_many():
    assert all(SERVICES[name]["volumes"] for name in ("postgres", "redis", "worker"))
    assert "--appendonly yes" in " ".join(SERVICES["redis"]["command"])
    # Workers with one host name would answer each other's health checks.
    assert not {"container_name", "hostname"} & SERVICES["worker"].keys()


@pytest.mark.parametrize("name", OURS)
def test_the_commands_exist_with_their_options(name, crossver):
    command, check = SERVICES[name]["command"], SERVICES[name].get("healthcheck", {}).get("test", [])
    words = [*command, *check] if "crossver" in check else command
    usage = crossver(command[0], "--help").stdout
    assert [word for word in words if word.startswith("--") and word not in usage] == []


@pytest.fixture
def folder():
    """Not under tmp_path, which the servers' accounts cannot enter when root runs the tests."""
    with tempfile.TemporaryDirectory(prefix="crossver-stack-") as made:
        Path(made).chmod(0o755)
        yield Path(made)


def stack_command(folder, *options):
    return [sys.executable, PROJECT / "scripts/stack.py", "--folder", folder, "--port=0", "--concurrency=1", *options]


@contextmanager
def stack(folder, crossver, *options):
    """Yields its process, what it said, and the command pointed at it."""
    command = stack_command(folder, *options)
    with subprocess.Popen(command, env=crossver.env, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while "Ctrl-C" not in said:
                line = process.stderr.readline()
                assert line, said
                said += line
            settings = dict(re.findall(r"export (\w+)=(.*)", (folder / "env").read_text()))
            yield process, said, Crossver(crossver.folder, **settings)
        finally:
            process.terminate()


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as response:
        return response.read().decode()


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def living_in(sessions):
    """Each process of the stack leads a session, which holds what it forks."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, session, *_ = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if state != "Z" and int(session) in sessions:
            found.append(path.parent.name)
    return found


@pytest.mark.real
def test_the_stack_answers_through_its_worker_stops_cleanly_and_keeps_its_record(folder, crossver):
    script = crossver.write("garbage.sh", "ls --garbage")
    with stack(folder, crossver) as (process, said, client):
        address = re.search(r"http://\S+", said)[0]
        assert get(f"{address}readyz") == "store: ok\nbroker: ok\n"
        assert {"crossver_workers 1.0", "crossver_beats 1.0"} <= set(get(f"{address}metrics").splitlines())
        assert stat.S_IMODE((folder / "env").stat().st_mode) == 0o600

        [cell] = client.json("run", script, "--on", "gnu@9.1")["cells"]
        assert (cell["exit_code"], cell["stderr"].splitlines()[0]) == (2, "ls: unrecognized option '--garbage'")
        assert cell["run"] in (folder / "logs/worker.log").read_text()

        second = subprocess.run(stack_command(folder), env=crossver.env, capture_output=True, text=True, timeout=60)
        assert (second.returncode, "a stack already runs" in second.stderr) == (1, True)

        started = children(process.pid)
        assert len(started) == 5
        process.send_signal(signal.SIGINT)
        assert (process.wait(120), process.stderr.read()) == (0, "")
        assert living_in(started) == []

    logs = "".join(log.read_text() for log in (folder / "logs").iterdir())
    assert "database system is shut down" in logs
    assert "Traceback" not in logs
    for server in ("postgres", "redis"):
        assert json.loads((folder / f"{server}.json").read_text())["password"] not in logs

    with stack(folder, crossver):
        assert client.json("show", "garbage", "--on", "gnu@9.1")["cells"] == [cell]


@pytest.mark.real
def test_a_dump_restored_into_a_new_stack_is_sound_and_its_open_run_finishes(folder, crossver, tmp_path):
    script, dump = crossver.write("garbage.sh", "ls --garbage"), tmp_path / "crossver.dump"
    with stack(folder / "old", crossver, "--servers-only") as (_, _, old):
        run = old("run", script, "--on", "gnu@9.1", "--detach").stdout.strip()
        record = old("events", "verify").stdout
        subprocess.run(["pg_dump", "--format=custom", "--file", dump, old.env["CROSSVER_DATABASE_URL"]], check=True)

    with stack(folder / "new", crossver, "--servers-only") as (_, _, new):
        url = new.env["CROSSVER_DATABASE_URL"]
        subprocess.run(["pg_restore", "--single-transaction", "--dbname", url, dump], check=True)
        assert new("events", "verify").stdout == record

    with stack(folder / "new", crossver) as (_, _, new):
        log = folder / "new/logs/worker.log"
        wait_until(lambda: "on gnu@9.1: completed" in log.read_text(), 600, what="the restored run's cell")
        [cell] = new.json("show", "garbage", "--on", "gnu@9.1")["cells"]
        assert (cell["run"], cell["exit_code"]) == (run, 2)
        new("events", "verify")


@pytest.mark.real
def test_a_stack_that_is_killed_leaves_no_process(folder, crossver):
    with stack(folder, crossver) as (process, _, _):
        started = children(process.pid)
        assert living_in(started)
        process.kill()
        wait_until(lambda: not living_in(started), what="the stack's processes to end")


@pytest.mark.real
def test_a_process_that_fails_stops_the_stack_and_says_why(folder, crossver, tmp_path):
    env = crossver.env | {"CROSSVER_CONFIG": str(tmp_path / "absent.toml")}
    done = subprocess.run(stack_command(folder), env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 1
    assert "absent.toml" in done.stderr
    assert not (folder / "postgres/data/postmaster.pid").exists()
