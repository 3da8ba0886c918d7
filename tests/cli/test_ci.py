"""The examples for other people's CI, and the options that they use."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from junitparser import JUnitXml

from tests.support.images import CACHE

EXAMPLES = Path(__file__).parents[2] / "examples"
ACTION = EXAMPLES.parent / "action.yml"


def gitlabs_command():
    [command] = yaml.safe_load((EXAMPLES / "ci/gitlab.yml").read_text())["crossver"]["script"]
    return command


def githubs_arguments():
    return yaml.safe_load((EXAMPLES / "ci/github.yml").read_text())["jobs"]["drains"]["steps"][-1]["with"]["run"]


def action_step(crossver, id, arguments=""):
    """Runs one step of action.yml as a runner does, and returns its exit code and its outputs."""
    [step] = [each for each in yaml.safe_load(ACTION.read_text())["runs"]["steps"] if each.get("id") == id]
    outputs = crossver.folder / "outputs"
    outputs.write_text("")
    env = crossver.env | {
        "PATH": f"{crossver.program.parent}:{crossver.env['PATH']}",
        "GITHUB_ACTION_PATH": str(ACTION.parent),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_STEP_SUMMARY": str(crossver.folder / "crossver.md"),
        "RUNNER_TEMP": str(crossver.folder),
        **{name: value.replace("${{ inputs.run }}", arguments) for name, value in step.get("env", {}).items()},
    }
    code = subprocess.run(["bash", "-ec", step["run"]], env=env, cwd=crossver.folder).returncode
    return code, dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def test_both_examples_run_the_manuals_command():
    assert gitlabs_command().startswith(f"crossver run {githubs_arguments()} --summary")
    assert f"\n{gitlabs_command()}\n" in (EXAMPLES.parent / "docs/guides/test-your-project.md").read_text()


@pytest.mark.real
def test_the_action_keeps_the_owners_of_images_and_saves_them_only_when_one_is_new(crossver):
    cache = crossver.folder / "crossver-cache"
    manifest = cache / "ids/recipe/1/image.json"
    manifest.parent.mkdir(parents=True)
    manifest.write_text("one")
    os.chown(manifest, 165536, 165536)
    _, first = action_step(crossver, "pack")
    shutil.rmtree(cache)

    assert action_step(crossver, "run", "'$(touch expanded) absent.sh'")[0] == 2
    assert not (crossver.folder / "expanded").exists()
    assert (manifest.read_text(), manifest.stat().st_uid) == ("one", 165536)
    assert action_step(crossver, "pack") == (0, {})
    manifest.write_text("another")
    assert action_step(crossver, "pack")[1]["contents"] != first["contents"]


@pytest.mark.real
def test_the_examples_fail_when_the_plugin_starts_to_drain(crossver, default_images):
    shutil.copytree(EXAMPLES / "plugin", crossver.folder, dirs_exist_ok=True)
    summary = crossver.folder / "crossver.md"
    (crossver.folder / "crossver-cache").symlink_to(CACHE)
    env = crossver.env | {"PATH": f"{crossver.program.parent}:{crossver.env['PATH']}"}

    def job(forge):
        shutil.rmtree(crossver.folder / "home", ignore_errors=True)
        if forge == "github":
            code, outputs = action_step(crossver, "run", f"{githubs_arguments()} --on 'slurm@24.11'")
        else:
            line, outputs = f"{gitlabs_command()} --on slurm@24.11", {"junit": crossver.folder / "crossver.xml"}
            code = subprocess.run(["bash", "-ec", line], env=env, cwd=crossver.folder).returncode
        [[case]] = JUnitXml.fromfile(str(outputs["junit"]))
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
