"""The SPANK table and the plugin guide, on real Slurm."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from crossver.app.reproducers.loading import catalogue
from crossver.domain.outcomes.expectations import applying
from crossver.domain.outcomes.observations import Status
from crossver.domain.targets.sources import DEFAULT_SOURCES

ROOT = Path(__file__).resolve().parents[2]
TABLE = [reproducer for reproducer in catalogue() if "spank-table" in reproducer.tags]


def test_every_cell_of_the_table_expects_proof_that_its_callback_ran():
    targets = [target for source in DEFAULT_SOURCES for target in source.expected if target.subject == "slurm"]
    cells = [(reproducer, row, target) for reproducer in TABLE for row in reproducer.rows for target in targets]
    assert len(cells) > 1000
    for cell in cells:
        entries = applying(*cell)
        texts = [text or "" for entry in entries for text in (entry.stdout, *entry.stdout_has, *entry.stderr_has)]
        assert "callback ran" in "".join(texts) or {e.status for e in entries} == {Status.SETUP_FAILED}, cell[1:]


@pytest.mark.real
def test_a_part_of_the_table_does_what_it_expects(crossver):
    names = [reproducer.id for reproducer in TABLE]
    chosen = {
        "HOOK": ("init", "job_epilog", "slurmd_exit"),
        "LAUNCHER": ("sbatch",),
        "RESULT": ("-ESPANK_ERROR", "ESPANK_ERROR"),
        "CONTEXT": ("remote",),
        "MODE": ("ESPANK_JOB_FAILURE",),
    }
    narrowed = [f"--param={name}={value}" for name, values in chosen.items() for value in values]
    cells = crossver.json("run", *names, *narrowed, "--on", "slurm@24.11")["cells"]
    assert {cell["reproducer"] for cell in cells} == set(names)
    assert {cell["verdict"] for cell in cells} == {"pass"}
    remote, optional = crossver.json("table", "spank-remote", "spank-optional")["tables"]
    shown = [cell for table in (remote, optional) for row in table["rows"] for cell in row["cells"]]
    assert [(cell["headline"], cell["documented"]) for cell in shown] == [
        ("DRAINS", "silent"),
        ("no drain", "silent"),
        ("no drain", "agrees"),
    ]
    assert optional["common_output"] == ["callback ran", "task ran"]


@pytest.mark.real
def test_a_callback_that_never_runs_is_not_a_bare_no_drain(crossver):
    shutil.copytree(ROOT / "service/crossver/catalogue/slurm/spank/spank", crossver.folder / "cases/spank")
    header = """
        subject = "slurm"
        include = ["spank"]
        setup = "HOOK=task_init RESULT=-1 sh spank/build.sh local"
        [slurm]
        plugstack = ["required /case/plugin.so"]
    """
    path = crossver.write("never.sh", "LAUNCHER=srun sh spank/launch.sh", header)
    crossver("run", path, "--on", "slurm@24.11")
    assert "CALLBACK NEVER RAN" in crossver("table", path).stdout


@pytest.mark.real
def test_the_plugin_guide_works_as_written(crossver, forky_has_moved):
    shutil.copytree(ROOT / "examples/plugin", crossver.folder, dirs_exist_ok=True)
    commands = re.findall(r"^\$ crossver (.+)", (ROOT / "docs/guides/test-a-plugin.md").read_text(), re.MULTILINE)
    assert len(commands) == 4
    for command in commands:
        crossver(*shlex.split(command))
    [survey] = crossver.json("table", "survey.sh")["tables"]
    assert survey["common_output"] == ["not a folder"]
    in_the_guide = [["DRAINS"] * 4, ["does not compile"] * 3 + ["no drain"], ["no drain"] * 4]
    measured = [[cell["headline"] for cell in row["cells"]] for row in survey["rows"]]
    assert measured == [row[:3] if forky_has_moved else row for row in in_the_guide]

    source = crossver.folder / "scratch/scratch.cpp"
    source.write_text(source.read_text().replace("slurm_spank_task_init", "slurm_spank_init_post_opt"))
    crossver(*shlex.split(commands[-1]), "--on", "slurm@24.11", code=1)
