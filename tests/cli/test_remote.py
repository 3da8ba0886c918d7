"""A laptop with CROSSVER_URL, and neither images nor a store."""

import signal

import pytest

from tests.support.commands import Crossver
from tests.support.measured_site import TOKEN
from tests.support.servers import free_port, wait_until

pytestmark = pytest.mark.real


@pytest.fixture
def laptop(site, tmp_path):
    yield Crossver(tmp_path, CROSSVER_URL=site.url, CROSSVER_TOKEN=TOKEN, CROSSVER_CACHE=str(tmp_path / "cache"))
    assert not (tmp_path / "home").exists()
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("code", "command"),
    [
        (0, "list --divergent"),
        (0, "drains --format json"),
        (3, "drains --on slurm@25.05"),
        (0, "show catalogue/spank-missing-image --param HOOK=task_init --format markdown"),
        (0, "show hostile --raw --full"),
        (0, "show ls-garbage --match ^ls:.+option --stream stderr"),
        (3, "show --on slurm@25.05 --format json"),
        (0, "diff gnu uutils"),
        (0, "search unrecognized option"),
        (0, "changes --format json"),
        (0, "runs list --limit 2 --format json"),
        (2, "show ls-garbge"),
    ],
)
def test_an_answer_is_the_same_as_on_the_services_own_machine(site, laptop, code, command):
    there, here = (machine(*command.split(), code=code) for machine in (site.crossver, laptop))
    assert (here.stdout, here.stderr) == (there.stdout, there.stderr)


@pytest.mark.smoke
def test_a_question_is_measured_by_the_service_and_can_be_kept(site, laptop):
    asked = laptop("ask", "ls --from-a-laptop", "--on", "gnu@9.7")
    assert "unrecognized option '--from-a-laptop'" in asked.stdout
    assert laptop.json("list", "from-a-laptop")["rows"] == []
    laptop(*asked.stderr.split('"')[1].split()[1:])
    [row] = site.crossver.json("list", "from-a-laptop")["rows"]
    laptop("keep", row["reproducer"], "--title", "Renamed on a laptop")
    assert site.crossver("show", row["reproducer"]).stdout.startswith("Renamed on a laptop")
    laptop("unkeep", row["reproducer"])
    assert site.crossver.json("list", "laptop")["rows"] == []


def test_a_file_travels_with_its_includes_and_keeps_its_revision(site, laptop):
    case = laptop.write("sent.sh", "data/tool", "include = ['data']\n[[expect]]\nstdout = 'other'")
    (tool := laptop.folder / "cases/data/tool").parent.mkdir()
    tool.write_bytes(b"#!/bin/sh\necho '\xff'\n")
    tool.chmod(0o755)
    [sent] = laptop.json("run", case, "--on", "gnu@9.7", code=1)["cells"]
    [local] = site.crossver.json("run", laptop.folder / case, "--on", "gnu@9.7", code=1)["cells"]
    assert (sent["stdout"], sent["revision"]) == ("\\xff\n", local["revision"])


def test_a_gate_fails_a_remote_run_of_the_catalogue(laptop):
    done = laptop("run", "ls-garbage", "--on", "uutils", "--fail-on", "divergence", code=1)
    assert "--fail-on divergence: versions differ in 1 row" in done.stderr


def test_a_long_json_answer_is_put_together_from_its_pages(laptop):
    # No cell may end before the run is cancelled, or the shared site would gain enough rows to fold its front page.
    case = laptop.write("many.sh", "sleep 500", f"timeout = 600\n[params]\nN = {list(map(str, range(501)))}")
    run = laptop("run", case, "--on", "gnu@9.7", "--detach").stdout.strip()
    laptop("runs", "cancel", run)
    assert len(laptop.json("runs", "wait", run, code=3)["cells"]) == 501


def test_ctrl_c_cancels_the_run_on_the_service(laptop):
    def newest():
        return laptop.json("runs", "list")["runs"][0]["state"]

    with laptop.started("ask", "sleep 50", "--on", "gnu@9.7") as asking:
        wait_until(lambda: newest() == "running")
        asking.send_signal(signal.SIGINT)
        assert asking.wait() == 130
    assert newest() == "cancelled"


@pytest.mark.parametrize("remote", [True, False])
def test_notes_and_retractions(site, laptop, remote):
    machine, name = laptop if remote else site.crossver, f"noted-{remote}"
    machine(
        "run",
        machine.write(f"{name}.sh", "ls --garbage"),
        "--on",
        "gnu@9.1",
        "--on",
        "gnu@9.7",
        "--on",
        "uutils@0.0.30",
    )
    assert "leaves 2 measured behaviours" in machine("note", "add", name, "which?", code=2).stderr
    note = machine("note", "add", name, "--on", "gnu", "as POSIX", "--link", "https://example.org").stdout.split()[-1]
    assert "gnu 9.1, 9.7    note: as POSIX https://example.org" in machine("show", name).stdout
    machine("note", "withdraw", note)
    machine("retract", name, "--on", "gnu@9.1", "--reason", "a full disk")
    cells = machine.json("show", name)["cells"]
    assert [(cell["target"], cell["notes"]) for cell in cells] == [("gnu@9.7", []), ("uutils@0.0.30", [])]


@pytest.mark.parametrize(
    ("settings", "command", "code", "cause"),
    [
        ({"CROSSVER_TOKEN": ""}, "ask ls", 2, "set CROSSVER_TOKEN"),
        ({}, "events verify", 2, "unset CROSSVER_URL"),
        ({"CROSSVER_URL": "example.org"}, "list", 2, "not a service's address"),
        ({"CROSSVER_URL": f"http://127.0.0.1:{free_port()}"}, "list", 4, "Connection refused"),
    ],
    ids=["no token", "a local command", "no scheme", "no service"],
)
def test_a_failure_names_its_cause(laptop, settings, command, code, cause):
    laptop.env |= settings
    assert cause in laptop(*command.split(), code=code).stderr


@pytest.mark.long
def test_the_service_fits_a_cluster_unless_it_is_told_not_to(laptop):
    on, path = ("--on", "slurm@24.11"), laptop.write("partition.sh", "srun -p compute true")
    commands = [("ask", "srun -p compute true"), ("ask", "srun -p compute true", "--no-fit"), ("run", path, "--no-fit")]
    assert [laptop.json(*command, *on)["cells"][0]["exit_code"] for command in commands] == [0, 1, 1]
