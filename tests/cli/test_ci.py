"""The examples for other people's CI, and the options that they use."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from junitparser import JUnitXml

EXAMPLES = Path(__file__).parents[2] / "examples"


def command_of(forge):
    job = yaml.safe_load((EXAMPLES / f"ci/{forge}.yml").read_text())
    lines = (
        job["crossver"]["script"] if forge == "gitlab" else [s.get("run", "") for s in job["jobs"]["drains"]["steps"]]
    )
    [command] = [line for line in lines if line.startswith("crossver run ")]
    return command


def test_both_examples_run_the_manuals_command():
    assert command_of("github").replace('"$GITHUB_STEP_SUMMARY"', "crossver.md") == command_of("gitlab")
    assert f"\n{command_of('gitlab')}\n" in (EXAMPLES.parent / "docs/guides/test-a-plugin.md").read_text()


@pytest.mark.real
def test_the_examples_fail_when_the_plugin_starts_to_drain(crossver):
    shutil.copytree(EXAMPLES / "plugin", crossver.folder, dirs_exist_ok=True)
    summary = crossver.folder / "crossver.md"
    env = crossver.env | {
        "PATH": f"{crossver.program.parent}:{crossver.env['PATH']}",
        "GITHUB_STEP_SUMMARY": str(summary),
    }

    def job(forge):
        shutil.rmtree(crossver.folder / "home", ignore_errors=True)
        line = f"{command_of(forge)} --on slurm@24.11"
        code = subprocess.run(["bash", "-ec", line], env=env, cwd=crossver.folder).returncode
        [[case]] = JUnitXml.fromfile(str(crossver.folder / "crossver.xml"))
        return code, case

    code, case = job("gitlab")
    assert (code, case.name, case.is_passed) == (0, "slurm@24.11.5", True)
    assert case.time > 0
    passed = summary.read_text()
    assert passed.startswith("# crossver: 1 passed\n")

    source = crossver.folder / "scratch/scratch.cpp"
    source.write_text(source.read_text().replace("slurm_spank_task_init", "slurm_spank_init_post_opt"))
    code, case = job("github")
    assert (code, case.is_failure) == (1, True)
    assert "--fail-on drain: DRAINS" in case.result[0].text
    assert summary.read_text().startswith(f"{passed}\n# crossver: 1 failed\n")

    [run] = crossver.json("runs", "list")["runs"]
    assert run["total"] == 1
    waited = crossver("runs", "wait", run["id"], "--fail-on=drain", "--format=junit", "--summary=again.md", code=1)
    assert waited.stdout == (crossver.folder / "crossver.xml").read_text()
    assert summary.read_text() == f"{passed}\n{(crossver.folder / 'again.md').read_text()}"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--summary absent/summary.md", '--summary "absent/summary.md" cannot be written (No such file or directory)'),
        ("--detach --format junit", 'give --format junit to "crossver runs wait"'),
        ("--detach --summary summary.md", 'give --summary to "crossver runs wait"'),
        ("--accept --summary summary.md", "a summary would check nothing"),
    ],
)
def test_a_report_that_could_not_be_given_is_refused_before_anything_runs(crossver, options, message):
    assert message in crossver("run", "ls-garbage", *options.split(), code=2).stderr
    assert list(crossver.folder.iterdir()) == []
