"""Neither the host's limits, nor its load, nor crossver's own cap is taken for a version's behaviour."""

import json
import resource

import pytest
from junitparser import JUnitXml

from tests.support.commands import processes_with
from tests.support.hosts import busy_core, in_small_steps, limit_cpu_time, on_one_core, pause_tree
from tests.support.servers import wait_until
from tests.workers.sandbox.processes import new_mark

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("default_images")]

GNU = ("--on", "gnu@9.1")
TWO = (*GNU, "--on", "busybox@1.35")


def cells(crossver, *arguments, **options):
    return json.loads(crossver(*arguments, "--format", "json", **options).stdout)["cells"]


def kinds(cell):
    return [caveat["kind"] for caveat in cell["caveats"]]


def test_an_inherited_limit_is_the_cause_of_a_change_and_a_caveat_where_it_shows(crossver):
    files = crossver.write("job.sh", "srun true"), crossver.write("quiet.sh", "sinfo -h")
    run = ("run", *files, "--on", "slurm@24.11")

    def soft_only():
        limit_cpu_time(hard=resource.RLIM_INFINITY)

    assert [(cell["stderr"], kinds(cell)) for cell in cells(crossver, *run, preexec_fn=soft_only)] == [("", [])] * 2
    job, quiet = cells(crossver, *run, preexec_fn=limit_cpu_time)
    assert (kinds(job), kinds(quiet)) == (["host-limit"], [])
    [change] = crossver.json("changes")["changes"]
    assert change["cause"] == "host"
    assert "cpu 3600 s" in change["why"]
    assert cells(crossver, "show", "quiet", "--raw")[0]["host"]["limits"]["cpu"] == 3600


def test_doctor_warns_of_an_inherited_limit(crossver):
    printed = crossver("doctor", "--timeout", "600", "--format", "json", preexec_fn=limit_cpu_time).stdout
    [check] = [check for check in json.loads(printed)["checks"] if check["name"] == "resource limits"]
    assert check["state"] == "warning"
    assert "cpu 3600 s" in check["detail"]


def test_a_first_measurement_that_is_paused_in_setup_is_made_again(crossver):
    mark = new_mark()
    path = crossver.write("paused.sh", "echo done", f'setup = "{in_small_steps(mark)}"\nsetup_timeout = 6')
    with crossver.started("run", path, *GNU, "--format", "json") as command:
        wait_until(lambda: processes_with(mark))
        pause_tree(command.pid, 6)
        [cell] = json.loads(command.communicate()[0])["cells"]
    assert (cell["status"], cell["stdout"]) == ("completed", "done\n")


def test_cells_that_starve_each_other_never_time_out(crossver):
    """Each needs 0.8 s of the one core. If the machine is busy too, one may end as an error."""
    work = 'until read -r ran _ </proc/$$/schedstat && [ "$ran" -gt 800000000 ]; do :; done'
    path = crossver.write("works.sh", work, 'timeout = 2\nparams.N = ["1", "2", "3", "4"]')
    with crossver.started("run", path, *GNU, "-j", "4", "--format", "json", preexec_fn=on_one_core) as command:
        found = json.loads(command.communicate()[0])["cells"]
    assert len(found) == 4
    assert all(cell["status"] == "completed" or "too busy" in cell["cause"] for cell in found)


def test_a_cell_that_is_starved_even_alone_is_an_error_and_no_change(crossver):
    crossver("run", crossver.write("spins.sh", "true", "timeout = 2"), *GNU)
    path = crossver.write("spins.sh", "while :; do :; done", "timeout = 2")
    with busy_core(3):
        [cell] = cells(crossver, "run", path, *GNU, "--fail-on", "change", code=3, preexec_fn=on_one_core)
    assert cell["status"] == "error"
    assert cell["cause"].startswith("the script timed out while the host was too busy or paused, even with no other")
    assert crossver.json("changes")["changes"] == []


def test_a_script_that_sleeps_times_out_on_any_host_and_is_no_junit_pass(crossver, tmp_path):
    path = crossver.write("sleeps.sh", "sleep 600", "timeout = 3")
    summary = tmp_path / "summary.md"
    [[case]] = JUnitXml.fromstring(
        crossver(
            "run", path, *GNU, "--format", "junit", "--fail-on", "divergence", "--summary", summary
        ).stdout.encode()
    )
    assert "crossver: 1 unfinished\n" in summary.read_text()
    assert case.name == "gnu@9.1"
    assert [(type(each).__name__, each.message) for each in case.result] == [
        ("Error", "timed out, and no expectation says that it should")
    ]


def test_output_past_the_cap_is_named_as_not_compared(crossver):
    path = crossver.write("long.sh", "seq 1 200000; ls --garbage 2>&1 | wc -l")
    done = crossver("run", path, *TWO, "--fail-on", "divergence", code=3)
    assert "alike on 2 targets in the first 1 MiB of output, and not compared past it" in done.stdout
    assert "stdout cut at 1 MiB, with a caveat" in done.stdout
    assert "--fail-on divergence: output past the first 1 MiB was not compared in 2 cells" in done.stderr
    assert [kinds(cell) for cell in cells(crossver, "show", "long")] == [["cut-output"]] * 2
    assert "1 cell compared (1 only in the first 1 MiB of output)" in crossver("diff", "gnu", "busybox").stdout
    [run] = crossver.json("runs", "list")["runs"]
    report = crossver("runs", "wait", run["id"], "--fail-on", "change", "--format", "junit", code=3).stdout
    assert JUnitXml.fromstring(report.encode()).errors == 2


def test_masked_text_that_moves_the_cut_is_no_difference(crossver):
    """The versions print numbers of different lengths, so the cut falls at different places."""
    header = "mask = [{ name = 'number', pattern = 'n=\\d+' }]"
    path = crossver.write(
        "moved.sh", "echo n=$(ls --help 2>&1 | wc -c)$(ls --version 2>&1 | wc -c); seq 200000", header
    )
    one, other = cells(crossver, "run", path, *TWO, "--fail-on", "divergence", code=3)
    assert one["behaviour"] != other["behaviour"]
    assert crossver.json("diff", "gnu", "busybox")["differences"] == []


def test_a_diff_does_not_call_a_line_past_the_cut_missing(crossver):
    script = "ls --version >/dev/null 2>&1 && seq 200000 || { seq 1000; echo end; }"
    crossver("run", crossver.write("lopsided.sh", script), *TWO)
    assert "stdout cut at 1 MiB → end" in crossver("diff", "gnu", "busybox").stdout


def test_a_long_log_is_no_cut_output(crossver):
    path = crossver.write("loud-setup.sh", "echo short", 'setup = "seq 200000"')
    found = cells(crossver, "run", path, *TWO, "--fail-on", "divergence")
    assert [(cell["limits_hit"], kinds(cell)) for cell in found] == [(["output"], [])] * 2


def test_asking_for_another_implementation_is_no_change(crossver):
    path = crossver.write("versions.sh", "sinfo --version 2>/dev/null | tr -d . ; ls --garbage")
    crossver("run", path, *GNU)
    old, new = cells(crossver, "run", path, "--on", "slurm@20.11", "--on", "slurm@24.11", "--fail-on", "change")
    assert old["behaviour"] != new["behaviour"]
