"""A project in a cell: its checkout, its packages, its build, the reports of its checks, and the caps."""

import os
import subprocess
import uuid

import pytest

pytestmark = pytest.mark.real

GNU = ("--on", "gnu@9.7")
BUILDING = 'running "build"'


def unique():
    """The cache of builds outlasts a test."""
    return f": {uuid.uuid4()}"


def checks_of(cell):
    return {check["name"]: check["result"] for check in cell["checks"]}


@pytest.mark.smoke
def test_a_build_runs_once_for_each_target_and_again_only_when_what_went_into_it_changes(crossver):
    header = f"""checkout = true
        build = "{unique()}; echo compiling; cat link /proc/sys/kernel/random/uuid > made; rm source"
        [params]
        ROW = ["a", "b", "c"]"""
    path = crossver.write("built.sh", "cat made; ls; readlink link; echo mine >> made", header)
    (crossver.folder / "cases/source").write_text("one\n")
    os.symlink("source", crossver.folder / "cases/link")
    on = (*GNU, "--on", "busybox@1.37")

    def built(*more):
        times = crossver("run", path, *on, *more).stderr.count(BUILDING)
        return times, {(cell["target"], cell["stdout"]) for cell in crossver.json("show", path)["cells"]}

    times, first = built("--repeat", "2")
    assert (times, len(first), len({stdout for _, stdout in first})) == (2, 2, 2)
    assert all(stdout.startswith("one\n") and stdout.endswith("\nlink\nmade\nsource\n") for _, stdout in first)
    assert "compiling" in crossver("show", path, "--raw", *GNU, "--param", "ROW=a").stdout

    crossver.write("built.sh", "cat made; ls; readlink link # The script is no part of the build.", header)
    assert built() == (0, first)
    (crossver.folder / "cases/source").write_text("two\n")
    times, second = built()
    assert (times, {stdout[:4] for _, stdout in second}) == (2, {"two\n"})


def test_a_failed_build_is_a_finding_of_every_row_and_the_next_run_tries_it_again(crossver):
    path = crossver.write("a.sh", "echo ran", f'build = "{unique()}; ls --garbage"\n[params]\nROW = ["a", "b"]')
    assert [crossver("run", path, *GNU).stderr.count(BUILDING) for _ in range(2)] == [1, 1]
    cells = crossver.json("show", path)["cells"]
    assert [(cell["status"], cell["exit_code"], cell["stdout"]) for cell in cells] == [("setup-failed", 2, "")] * 2
    assert "unrecognized option" in cells[0]["stderr"]


def test_a_build_that_takes_too_long_says_which_key_to_raise(crossver):
    path = crossver.write("a.sh", "true", 'build = "sleep 60"\nsetup_timeout = 1')
    [cell] = crossver.json("run", path, *GNU)["cells"]
    assert (cell["status"], cell["limits_hit"]) == ("setup-failed", ["time"])
    assert 'raise "setup_timeout"' in cell["caveats"][0]["remedy"]


def test_a_shell_starts_in_what_the_build_left(crossver):
    path = crossver.write("a.sh", "cat made", 'build = "echo built > made"')
    assert "built" in crossver("shell", path, *GNU, input="./a.sh\n").stdout


@pytest.mark.parametrize("on", ["busybox@1.37", "slurm@24.11"])
def test_only_the_reports_that_the_script_wrote_count(crossver, on):
    body = (
        "mkdir -p out/deep; for name in out/new out/deep/deeper; do printf '1..1\\nok 1 %s\\n' $name > $name.tap; done"
    )
    path = crossver.write("a.sh", body, 'checkout = true\nchecks = "out/*.tap"')
    (crossver.folder / "cases/out").mkdir()
    (crossver.folder / "cases/out/old.tap").write_text("1..1\nok 1 old\n")
    [cell] = crossver.json("run", path, "--on", on)["cells"]
    [name] = checks_of(cell)
    assert name.endswith("out/new")


def test_a_suite_that_meets_a_cap_says_how_to_raise_it_and_the_raised_cap_is_recorded(crossver):
    body = "echo 1..1; head -c 600M /dev/zero > large && echo ok 1 fits || echo not ok 1 fits"
    path = crossver.write("a.sh", body, 'checks = "tap"')
    crossver.json("run", path, *GNU)
    [cell] = crossver.json("show", path)["cells"]
    assert checks_of(cell) == {"fits": "fail"}
    [remedy] = [each["remedy"] for each in cell["caveats"] if each["kind"] == "cap"]
    name, _, value = remedy.split()[-1].partition("=")
    crossver.env[name] = value
    [cell] = crossver.json("run", path, *GNU)["cells"]
    assert (checks_of(cell), cell["caveats"]) == ({"fits": "pass"}, [])
    assert "disk=4G" in crossver("show", path, "--raw").stdout


def test_the_pytest_starter_runs_a_checkouts_tests_with_a_python_that_is_not_the_suites(crossver):
    subprocess.run(["git", "init", "-q", crossver.folder], check=True)
    (crossver.folder / ".gitignore").write_text("/home\n")
    (crossver.folder / "test_it.py").write_text(
        "import subprocess, sys\n"
        "def test_python(): assert sys.version.startswith('3.12.')\n"
        "def test_words(): assert 'unrecognized option' in subprocess.getoutput('ls --garbage')\n"
    )
    crossver("new", "tests.sh", "--for", "pytest", "--subject", "coreutils")
    cells = crossver.json("run", "tests.sh", *GNU, "--on", "uutils@0.0.30")["cells"]
    assert [list(checks_of(cell).values()) for cell in cells] == [["pass", "pass"], ["pass", "fail"]]


def test_the_spank_starter_builds_its_plugin_and_meets_its_expectations(crossver):
    crossver("new", "plugin.sh", "--for", "spank")
    assert [cell["verdict"] for cell in crossver.json("run", "plugin.sh", "--on", "slurm@24.11")["cells"]] == [
        "pass"
    ] * 2


def test_a_header_cannot_have_a_package_from_pypi_run_while_it_is_installed(crossver):
    """docopt has no wheel, so pip would run its setup.py, with the network."""
    [cell] = crossver.json("run", crossver.write("a.sh", "true", 'pypi = "docopt==0.6.2"'), *GNU, code=3)["cells"]
    assert "takes only wheels" in cell["cause"]
    assert "docopt" in cell["cause"].partition("wheels")[2]
