from dataclasses import replace

import pytest

from tests.domain.outcomes.test_caveats import job, kinds, tool

CGROUPS = "[slurm]\ncgroups = true"


def exiting(code, cell):
    return replace(cell, behaviour=replace(cell.behaviour, exit_code=code))


def emulated(cell):
    return replace(cell, ran_in_vm=True, was_emulated=True)


@pytest.mark.parametrize(
    "cell",
    [
        exiting(124, tool("timeout -s KILL 1 sort large")),
        tool("./program", "Illegal instruction\n"),
        job("srun true", "srun: error: Socket timed out on send/recv operation\n"),
    ],
)
def test_what_emulation_may_have_caused_has_a_caveat_only_under_emulation(cell):
    assert (kinds(emulated(cell)), kinds(replace(cell, ran_in_vm=True)), kinds(cell)) == (["vm"], [], [])


@pytest.mark.parametrize(
    "cell",
    [
        tool("setfattr -n user.a f", "setfattr: f: Operation not supported\n"),
        tool("squashfuse a b", "fusermount3: mount failed: Operation not permitted\n"),
        job("srun ./large", header=CGROUPS, state="OUT_OF_MEMORY"),
    ],
)
def test_what_any_virtual_machine_lacks_has_a_caveat(cell):
    assert kinds(replace(cell, ran_in_vm=True)) == ["vm"]


@pytest.mark.parametrize(
    "cell",
    [
        exiting(124, tool("timeout 1 sleep 5")),
        job("srun --mem=40M tail /dev/zero", header=CGROUPS, state="OUT_OF_MEMORY"),
    ],
)
def test_a_limit_that_the_script_meant_to_reach_has_no_caveat(cell):
    assert kinds(emulated(cell)) == []
