"""What a cell makes of a site: the nodes that boot, the replacements, and the records."""

from dataclasses import replace

import pytest

from crossver.domain.outcomes.caveats.model import Measurement
from crossver.domain.outcomes.caveats.rules import caveats_of
from crossver.domain.sites import site_of
from tests.support import samples
from tests.support.sites import ACCOUNTING, HEAD, NODES, reproducer

KINDS = f"""{HEAD}NodeName=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=8000
NodeName=cn0000 State=DOWN
NodeName=cn[0001-9979]
NodeName=fat[1-9] RealMemory=900000
NodeName=v[1-9] Gres=gpu:v100:2
NodeName=a[1-2] Gres=gpu:a100:4 Feature=nvlink
NodeSet=fast Feature=nvlink
PartitionName=cpu Nodes=cn[0000-9979],fat[1-9] Default=YES
PartitionName=gpu Nodes=v[1-9],fast
"""


def site(*arguments, **options):
    return site_of(reproducer(*arguments, **options).script)


def test_a_few_nodes_of_each_kind_boot_and_the_others_are_absent():
    found = site(KINDS)
    assert [node.name for node in found.nodes] == ["cn0001", "cn0002", "fat1", "fat2", "v1", "v2", "a1", "a2"]
    assert found.declared_nodes == 10_000
    assert b"Nodes=cn[0001-0002],fat[1-2] Default=YES\nPartitionName=gpu Nodes=v[1-2],fast" in found.files["slurm.conf"]
    assert b"9979" not in found.files["slurm.conf"]
    assert b"NodeName=cn[03-40] State=FUTURE" in site().files["slurm.conf"]
    assert found.devices == [f"/dev/nvidia{number}" for number in range(4)]


@pytest.mark.parametrize(
    ("parts", "last"),
    [
        ({"body": "srun -w cn7777 true"}, "cn7777"),
        ({"body": "srun -N5 true"}, "cn0005"),
        ({"body": "srun -n 24 -c 2 true"}, "cn0006"),
        ({"body": "srun -N4 --mem=500G true"}, "fat4"),
        ({"body": "srun -p gpu --gpus=v100:10 true"}, "v5"),
        ({"slurm": 'versions = { v9 = "slurm@24.11" }'}, "v9"),
    ],
)
def test_the_nodes_that_a_job_or_a_version_needs_boot(parts, last):
    assert last in reproducer(KINDS, **parts).script.slurm.names


def test_each_replacement_has_its_line_and_reason_and_all_else_stays_on_its_line():
    conf = f"{HEAD}SlurmctldHost=spare\nSelectType = select/cons_res\nDefaultStoragePort=7\nEpilog=/usr/sbin/nhc\n"
    found = site(conf + NODES)
    own = [(each.line, each.key, each.was, each.now) for each in found.replacements if each.line]
    assert own == [
        (2, "SlurmctldHost", "head", "ctl"),
        (3, "SlurmctldHost", "spare", ""),
        (5, "DefaultStoragePort", "7", ""),
        (6, "Epilog", "/usr/sbin/nhc", "/bin/true"),
        (7, "NodeName", "cn[01-40]", "cn[01-02]"),
    ]
    line = "slurm.conf:6: Epilog /usr/sbin/nhc → /bin/true: the site's folder has no such script to read"
    assert line in found.listed_replacements
    assert found.files["slurm.conf"].split(b"\n")[3] == b"SelectType = select/cons_res"
    assert b"SelectType" not in site(conf + NODES, slurm='conf = { selecttype = "" }').files["slurm.conf"]


def test_a_line_for_each_node_does_not_make_the_list_as_long():
    found = site(HEAD + "".join(f"NodeName=n{number} NodeAddr=10.0.0.{number}\n" for number in range(200)))
    assert "slurm.conf:11: NodeAddr: and 192 more like that" in found.listed_replacements
    assert len(found.listed_replacements) < 40


def test_the_names_in_partitions_lua_and_jobs_are_created():
    conf = f"""{HEAD}{ACCOUNTING}JobSubmitPlugins=lua\nNodeName=a
PartitionName=p Nodes=a Default=YES AllowAccounts=Bio,chem AllowQos=short AllowGroups=hpc
PartitionName=q Nodes=a AllowAccounts=chem QOS=part"""
    found = reproducer(conf, {"job_submit.lua": 'job.qos = "debug"'}, body="sbatch -A physics -q long x")
    records = site_of(found.script).records
    assert (found.script.slurm.accounts, found.script.slurm.qos) == (("physics",), ("long",))
    assert (records.accounts, records.qos) == (["bio", "chem"], ["short", "part", "debug"])
    assert (records.default_account, records.default_qos) == ("chem", "short")
    assert site_of(found.script).groups == ["hpc"]


def test_a_refusal_gets_a_caveat_only_if_the_cell_may_be_its_cause():
    def kinds(conf, error):
        behaviour = replace(samples.cluster(), stderr=f"srun: error: {error}", exit_code=1)
        cell = Measurement(reproducer(HEAD + conf), {}, samples.target("slurm@1"), behaviour)
        return [caveat.kind for caveat in caveats_of(cell)]

    assert kinds(NODES, "Requested node configuration is not available") == ["site"]
    assert kinds("NodeName=a", "Requested node configuration is not available") == []
    assert kinds(NODES, "invalid partition specified: gpu") == []
    assert kinds(ACCOUNTING + NODES, "Invalid qos specification") == ["site"]


@pytest.mark.parametrize(
    ("cpus", "replaced"), [(2, {}), (4, {"TaskPlugin": "task/cgroup", "ConstrainCores": "no"})], ids=["few", "many"]
)
def test_with_cgroups_a_site_keeps_its_own_settings_but_for_cpus_that_the_cell_lacks(cpus, replaced):
    plugins = "ProctrackType=proctrack/cgroup\nTaskPlugin=task/cgroup,task/affinity\nJobAcctGatherType=cgroup\n"
    files = {"cgroup.conf": "CgroupPlugin=cgroup/v1\nConstrainCores=yes\nConstrainRAMSpace=yes\n"}
    found = site(f"{HEAD}{plugins}NodeName=cn1 CPUs={cpus}\n", files, slurm="cgroups = true")
    changed = (each for each in found.replacements if "cgroup" in f"{each.file}{each.was}{each.why}")
    assert {each.key: each.now for each in changed} == replaced
    assert found.names_cgroup_v1
