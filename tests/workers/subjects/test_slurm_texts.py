"""What is written for Slurm and read from it, without a cluster."""

from datetime import date

import pytest

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import Job, Limit, Node
from crossver.domain.reproducers.cluster_layout import MUNGE_SOCKET
from crossver.domain.reproducers.model import ClusterSpec, Registration, Script
from crossver_workers.sandbox.interface import Capture
from crossver_workers.subjects.slurm import logs
from crossver_workers.subjects.slurm.configuration import cgroup_conf, for_row, plugstack_conf, slurm_conf
from crossver_workers.subjects.slurm.listings import parse_jobs, parse_nodes
from crossver_workers.subjects.slurm.reports import observe
from crossver_workers.subjects.slurm.sandbox_spec import is_submitted


def lines_of(key: str, **spec) -> list[str]:
    return [line for line in slurm_conf(ClusterSpec(**spec)).splitlines() if line.lower().startswith(key.lower())]


def test_a_key_replaces_its_default_in_any_case():
    assert lines_of("ReturnToService", conf={"returntoservice": "0"}) == ["ReturnToService=0"]


def test_an_empty_value_removes_a_default():
    assert lines_of("SelectTypeParameters", conf={"SelectTypeParameters": ""}) == []


def test_the_options_that_the_cluster_depends_on_stay_unless_named():
    assert lines_of("AuthInfo", conf={"AuthInfo": "cred_expire=5"}) == [f"AuthInfo=cred_expire=5,socket={MUNGE_SOCKET}"]
    (line,) = lines_of("SchedulerParameters", conf={"SchedulerParameters": "bf_interval=9"})
    assert (line.count("bf_interval"), "sched_interval=1" in line) == (1, True)


def test_lines_are_appended_as_written_and_may_redefine_the_partition():
    own = ("PartitionName=all Nodes=ALL MaxTime=1", "MinJobAge=9", "MinJobAge=10")
    assert slurm_conf(ClusterSpec(conf_lines=own)).endswith("".join(f"{line}\n" for line in own))
    assert lines_of("PartitionName", conf_lines=own) == [own[0]]


def test_a_count_of_cpus_replaces_the_default_shape():
    assert lines_of("NodeName", nodes=3, node_options="cpus=8") == ["NodeName=n[1-3] cpus=8"]
    assert "CPUs=2" in lines_of("NodeName", node_options="RealMemory=9")[0]


def test_cgroups_make_memory_a_limit_and_confine_only_to_cpus_that_are_there():
    plain, large = (for_row(ClusterSpec(cgroups=True, cpus=cpus), {}) for cpus in (2, 8))
    assert {"SelectTypeParameters=CR_CPU_Memory", "DefMemPerCPU=256"} <= set(slurm_conf(plain).splitlines())
    assert ["ConstrainCores" in cgroup_conf(spec) for spec in (plain, large)] == [True, False]
    assert ["task/affinity" in slurm_conf(spec) for spec in (plain, large)] == [True, False]
    assert slurm_conf(for_row(ClusterSpec(cgroups=True, node_options="RealMemory=9"), {})).count("RealMemory") == 1


def test_dynamic_nodes_are_not_declared():
    assert lines_of("NodeName", nodes=2, registration=Registration.DYNAMIC) == []


def test_parameters_fill_every_string():
    spec = ClusterSpec(node_options="Weight=${N}", conf={"A": "${N}"}, conf_lines=("B=${N}",), plugstack=("${N} ${M}",))
    filled = for_row(spec, {"N": "7"})
    assert all(text in slurm_conf(filled) for text in ("Weight=7", "\nA=7", "\nB=7"))
    assert plugstack_conf(filled) == "7 ${M}\n"


@pytest.mark.parametrize(
    ("body", "submitted"),
    [
        (b"#!/bin/sh\n\n# why\n#SBATCH -n1\ntrue\n", True),
        (b"#SBATCH -n1\n", True),
        (b"#!/bin/sh\ncat >job <<END\n#SBATCH -n1\nEND\n", False),
        (b"#!/bin/sh\n##SBATCH -n1\n", False),
    ],
)
def test_only_directives_before_the_first_command_make_a_job(body, submitted):
    assert is_submitted(Script(body, "slurm")) is submitted


def test_a_node_is_drained_by_its_flags_and_its_reason_loses_its_signature():
    listing = (
        "NodeName=n10 Arch=x86_64\n   State=IDLE ThreadsPerCore=1\n\n"
        "NodeName=n2 Arch=x86_64\n   State=IDLE+DRAIN+INVALID_REG\n   Reason=disk [sda] [root@2026-01-01T00:00:00]\n"
    )
    assert parse_nodes(listing, "n2 inval\n") == (
        Node("n2", "inval", "disk [sda]", drained=True),
        Node("n10", "idle", None, drained=False),
    )


def test_a_jobs_name_cannot_pass_for_its_state():
    listing = (
        "JobId=5 JobName=a JobState=COMPLETED\n   JobState=FAILED Reason=x\n   Requeue=1 Restarts=2 ExitCode=3:0\n"
    )
    assert [listed.job for listed in parse_jobs(listing)] == [Job("FAILED", 3, 0, 2)]


def test_a_long_log_keeps_the_line_that_explains_a_drain():
    noise = "".join(f"error: trouble {number}\n" for number in range(500))
    tailed = f"==> /logs/slurmctld.log <==\n{noise}drain_nodes: node n1 state set to DRAIN\n{noise}"
    kept = logs.split_logs(tailed)["slurmctld.log"].decode()
    assert "state set to DRAIN" in kept
    assert "lines left out]" in kept
    assert len(kept.splitlines()) < 130


@pytest.mark.parametrize(
    ("reports", "cause"),
    [
        ({"fault": b"cannot make a network"}, "cannot make a network"),
        ({"failed": b"slurmd-n1 silent", "failure": b"slurmd started"}, "slurmd-n1 was not ready in time"),
        ({"failed": b"slurmd-n1 ended", "failure": b"unshare: unshare failed: error"}, "unshare failed"),
        ({}, "cap on memory"),
    ],
)
def test_a_boot_that_fails_without_a_word_from_slurm_is_our_fault(reports, cause):
    with pytest.raises(SandboxError, match=cause):
        observe(Script(b"", "slurm"), Capture(None, b"", b"", reports, (Limit.MEMORY,)), date(2026, 1, 1))
