"""Scripts with no header, on real clusters that are fitted to them."""

import pytest

pytestmark = [pytest.mark.real, pytest.mark.long]

ON = ("--on", "slurm@24.11")
JOB = """#!/bin/bash
#SBATCH --nodes=2 --cpus-per-task=6 --mem=100G --tmp=1T --sockets-per-node=2
#SBATCH --partition=compute --constraint=intel --licenses=matlab:2
#SBATCH --gres=gpu:a100:2,scratch:10 --nodelist=gpu[01-02]
srun hostname | sort
echo "$SLURM_JOB_PARTITION $SLURM_MEM_PER_NODE $CUDA_VISIBLE_DEVICES"
"""


def test_a_pasted_job_runs_on_every_version(crossver):
    cells = crossver.json("ask", JOB, "--jobs", "2")["cells"]
    expected = "gpu01\ngpu01\ngpu02\ngpu02\ncompute 102400 0,1\n"
    assert {(cell["stdout"], cell["drained"]) for cell in cells} == {(expected, False)}


def test_a_fitted_file_keeps_its_cluster_when_it_is_accepted_and_loses_it_with_no_fit(crossver):
    path = crossver.write("job.sh", "srun -p compute true")
    [plain] = crossver.json("run", path, "--no-fit", *ON)["cells"]
    assert "invalid partition specified: compute" in plain["stderr"]
    assert plain["fitting"] is None
    crossver("renormalise", path)
    assert crossver.json("run", "--recorded", "job", *ON)["cells"][0]["revision"] == plain["revision"]

    [fitted] = crossver.json("run", path, "--accept", *ON)["cells"]
    assert (fitted["exit_code"], fitted["verdict"]) == (0, "pass")
    assert (crossver.folder / path).read_text().startswith("# /// crossver\n# fit = true\n")
    assert fitted["fitting"]["header"] in crossver("show", path, "--full").stdout
    assert "its header says fit = true" in crossver("run", path, "--accept", "--no-fit", code=2).stderr
    assert "recorded with a fitted cluster" in crossver("run", "--recorded", "job", "--no-fit", code=2).stderr
    assert crossver("shell", path, "--no-fit", *ON, input="sinfo -h -o %R").stdout == "all\n"
