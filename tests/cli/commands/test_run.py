import os
import pty
import random
import signal

import pytest

from tests.support.commands import Crossver, processes_with
from tests.support.servers import wait_until

pytestmark = pytest.mark.real

CELL_KEYS = {
    *("reproducer", "revision", "params", "target", "source", "run", "measured_at", "status", "exit_code", "stdout"),
    *("stderr", "drained", "settled", "nodes", "jobs", "limits_hit", "behaviour", "verdict", "flaky", "stale"),
}


@pytest.mark.smoke
def test_ask_prints_each_behaviour_once_with_its_versions(crossver):
    printed = crossver("ask", "ls --garbage").stdout
    assert printed.count("Try 'ls --help' for more information.") == 1
    assert "on 16 targets" in printed.splitlines()[0]
    assert "gnu 8.31, 8.32, 9.1, 9.3, 9.4, 9.5, 9.7, " in printed.splitlines()[1]


@pytest.mark.smoke
def test_the_record_gives_the_answer_that_the_run_gave(tmp_path, database_url):
    crossver = Crossver(tmp_path, CROSSVER_DATABASE_URL=database_url)
    case = crossver.write("bytes.sh", r"printf 'a\0b\377'; ls missing")
    ran = crossver.json("run", case, "--on", "gnu@9.1", "--on", "busybox@1.37")
    assert [(cell["target"], cell["exit_code"], cell["stdout"]) for cell in ran["cells"]] == [
        ("gnu@9.1", 2, "a\0b\\xff"),
        ("busybox@1.37.0", 1, "a\0b\\xff"),
    ]
    assert all(cell.keys() >= CELL_KEYS and cell["drained"] is None for cell in ran["cells"])
    assert crossver.json("show", "bytes") == crossver.json("show", case) == ran
    crossver("events", "rebuild")
    assert crossver.json("show", "cases/bytes") == ran
    assert "all sound" in crossver("events", "verify").stdout


def test_a_failed_expectation_exits_1_even_beside_a_gap(crossver):
    case = crossver.write("wrong.sh", "ls missing", "[[expect]]\nexit_code = 0")
    printed = crossver("run", case, "--on", "gnu@9.1", "--on", "gnu@9.2", code=1).stdout
    assert "FAIL: expected exit code 0, but it is 2" in printed


def test_a_version_that_no_source_offers_is_a_gap(crossver):
    crossver("targets", "build", "gnu")
    answer = crossver.json("ask", "ls", "--on", "gnu@9.2", code=3)
    assert answer["cells"] == []
    [gap] = answer["gaps"]
    assert (gap["selector"], gap["reason"], gap["neighbours"]) == ("gnu@9.2", "not measured", ["gnu@9.1", "gnu@9.3"])
    assert gap["add"] == "crossver targets add gnu-9.2 --tree PATH"


def test_param_narrows_the_rows(crossver):
    case = crossver.write("rows.sh", 'echo "$A$B"', "[params]\nA = ['1', '2']\nB = ['x', 'y']")
    answer = crossver.json("run", case, "--on", "gnu@9.1", "--param", "A=2")
    assert [cell["stdout"] for cell in answer["cells"]] == ["2x\n", "2y\n"]
    assert 'A is never "3"; it is one of 1, 2' in crossver("run", case, "--param", "A=3", code=2).stderr


def test_one_bad_file_means_that_nothing_runs(crossver):
    crossver.write("good.sh", "ls")
    crossver.write("job.sh", "ls", "title = 'x'\ntimout = 5")
    assert 'cases/job.sh:3: unknown key "timout"; did you mean "timeout"?' in crossver("run", "cases", code=2).stderr
    crossver("show", "good", code=2)


def test_ask_says_when_the_shell_would_answer(crossver):
    assert 'ask "env printf' in crossver("ask", "printf %q a", "--on", "gnu@9.1").stderr
    assert "builtin" not in crossver("ask", "env printf %q a", "--on", "gnu@9.1").stderr


@pytest.mark.parametrize("format", ["text", "markdown", "json"])
def test_output_cannot_steer_the_terminal(crossver, format):
    printed = crossver("ask", r"env printf '\033]0;x\a\r\302\233\n'", "--on", "gnu@9.1", "--format", format).stdout
    assert "]0;x" in printed
    assert all(char.isprintable() or char == "\n" for char in printed)


def test_a_terminal_shows_a_progress_bar(crossver):
    ours, theirs = pty.openpty()
    crossver.env["TERM"] = "xterm"
    with crossver.started("ask", "sleep 50", "--on", "gnu", stderr=theirs):
        os.close(theirs)
        screen = b""
        while b"0 of 9 cells" not in screen:
            screen += os.read(ours, 4096)
    os.close(ours)
    assert "━".encode() in screen


def test_two_commands_write_to_a_new_store_at_once(crossver):
    cases = [crossver.write(f"{name}.sh", "ls", "[params]\nN = ['1', '2', '3', '4']") for name in "ab"]
    with crossver.started("run", cases[0]) as one, crossver.started("run", cases[1]) as other:
        assert [one.communicate()[1], other.communicate()[1], one.returncode, other.returncode] == ["", "", 0, 0]
    assert [len(crossver.json("show", name)["cells"]) for name in "ab"] == [64, 64]
    crossver("events", "verify")


@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_stopping_keeps_what_was_recorded_and_leaves_no_sandbox(crossver, how, code):
    long = f"50.{random.randrange(10**9)}"
    case = crossver.write("slow.sh", 'sleep "$SECONDS_"; :', f"[params]\nSECONDS_ = ['0', '{long}']")
    with crossver.started("run", case, "--on", "gnu@9.1", "--on", "gnu@9.7", "--jobs", "2") as command:
        wait_until(lambda: len(processes_with(long)) == 2, seconds=300)
        # A terminal signals the whole group; a `kill` only the command.
        (os.killpg if how == signal.SIGINT else os.kill)(command.pid, how)
        assert command.wait() == code
    wait_until(lambda: not processes_with(long), seconds=20)
    cells = crossver.json("show", "slow")["cells"]
    assert [(cell["params"]["SECONDS_"], cell["status"]) for cell in cells] == [("0", "completed")] * 2
    crossver("events", "verify")


def test_a_slurm_cell_has_one_behaviour_however_often_it_runs(crossver):
    body = """id=$(sbatch --parsable -o job.out --wrap 'touch started; sleep 60')
until [ -e started ]; do sleep 0.1; done
scancel "$id"; cluster settle; grep CANCELLED job.out"""
    case = crossver.write("cancel.sh", body, f"[params]\nTRY = {list(map(str, range(10)))}")
    cells = crossver.json("run", case, "--on", "slurm@24.11")["cells"]
    assert len(cells) == 10
    assert len({cell["behaviour"] for cell in cells}) == 1
    assert "CANCELLED AT <" in cells[0]["stdout"]


def test_ask_says_what_a_slip_probably_meant(crossver):
    assert "quote that: crossver ask 'ls --garbage'" in crossver("ask", "ls", "--garbage", code=2).stderr
    assert "there is nothing to ask" in crossver("ask", " ", code=2).stderr
    assert "a coreutils cell has no cluster" in crossver("ask", "srun true", "--on", "gnu@9.1").stderr
    assert "too little memory" in crossver("ask", "srun --mem=500M true", "--no-fit", "--on", "slurm@24.11").stdout


@pytest.mark.smoke
def test_an_edit_is_one_change_and_a_gate_can_fail_on_it(crossver):
    arguments = "run", "cases", "--on", "gnu@9.1", "--fail-on", "change"
    crossver.write("job.sh", "ls one")
    crossver(*arguments)
    crossver.write("job.sh", "ls two")
    assert "cause: the reproducer was edited" in crossver(*arguments, code=1).stdout
    crossver(*arguments)
    [change] = crossver.json("changes")["changes"]
    assert (change["target"], change["cause"], change["kind"]) == ("gnu@9.1", "edited", "wording")
    assert "two" in change["after"]["stderr"]
    assert [(run["state"], run["done"]) for run in crossver.json("runs", "list")["runs"]] == [
        ("finished", done) for done in (1, 2, 1)
    ]


def test_a_script_that_disagrees_with_itself_is_flaky_until_it_is_masked(crossver):
    case = crossver.write("chance.sh", "mktemp -u tmp.XXXXXXXX")
    assert [cell["flaky"] for cell in crossver.json("run", case, "--on", "gnu@9.1")["cells"]] == [False]
    crossver("run", case, "--on", "gnu@9.1", "--fail-on", "change")
    assert crossver.json("show", case)["cells"][0]["flaky"]

    crossver.write("chance.sh", "mktemp -u tmp.XXXXXXXX", "[[mask]]\nname = 'file'\npattern = 'tmp[.].*'")
    crossver("run", case, "--on", "gnu@9.1", "--repeat", "3", "--fail-on", "change")
    assert not crossver.json("show", case)["cells"][0]["flaky"]
    assert crossver.json("changes")["changes"] == []
