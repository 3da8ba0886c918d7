"""A site's own configuration as a real cluster. One site has all that is awkward, since each boot takes seconds."""

import zlib

import pytest

from tests.store.bundles.forging import lines_of
from tests.support import sites

pytestmark = pytest.mark.real

FILES = {
    "slurm.conf": """clustername = Lab
ControlMachine=head.invalid
BackupController=spare.invalid
SlurmUser=slurm
PluginDir=/opt/slurm/lib
StateSaveLocation=/shared/state
AuthInfo=/var/run/munge/other.socket
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup,task/affinity
AcctGatherEnergyType=acct_gather_energy/rapl
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
GresTypes=gpu
TopologyPlugin=topology/tree
JobSubmitPlugins=lua
Prolog=/opt/slurm/etc/prolog.sh
HealthCheckProgram=/usr/sbin/nhc
AccountingStorageType=accounting_storage/slurmdbd
AccountingStoragePort=7031
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
Include /opt/slurm/etc/nodes.conf
""",
    "nodes.conf": """NodeName=DEFAULT Sockets=2 CoresPerSocket=8 RealMemory=900000
NodeName=cn[0001-9999]
NodeName=gpu_1 NodeAddr=gpu.invalid Gres=gpu:a100:2 State=CLOUD
PartitionName=batch Nodes=cn[0001-9999] Default=YES AllowQos=short
PartitionName=gpu Nodes=gpu_1 AllowGroups=gpuusers AllocNodes=login
""",
    "topology.conf": """SwitchName=a Nodes=cn[0001-5000],gpu_1
SwitchName=b Nodes=cn[5001-9999]
SwitchName=c Switches=a,b
""",
    "gres.conf": "AutoDetect=nvml\n",
    "cgroup.conf": "CgroupPlugin=cgroup/v2\nConstrainCores=yes\n",
    "plugstack.conf": "required /opt/pyxis.so\n",
    "slurmdbd.conf": "DbdHost=db.invalid\nDbdPort=7031\nStoragePass=hunter2\n",
    "munge.key": "hunter2",
    "prolog.sh": "#!/bin/sh\r\nAPI_TOKEN=hunter2\r\n/opt/slurm/etc/prolog.d/mark\r\n",
    "prolog.d/mark": "#!/bin/sh\ntouch /tmp/prolog-ran\n",
    "job_submit.lua": """function slurm_job_submit(job) job.comment = "lua" return slurm.SUCCESS end
function slurm_job_modify() return slurm.SUCCESS end
""",
    "lab.cfg": "Cluster - 'lab'\nParent - 'root'\nAccount - 'physics':GrpTRES=gres/gpu=4\n",
}
SCRIPT = """
sinfo -h -N -o '%N %P %c %m %T'
srun -N2 -A physics printenv SLURM_JOB_QOS
sbatch -QW -o gpu.out -p gpu -A vision --gres=gpu:a100:2 --wrap 'echo $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES'
cat gpu.out
squeue -h -t all -o %k
sacctmgr -nP show association account=physics user= format=GrpTRES | head -1
ls /tmp/prolog-ran
grep -rls 'hunte[r]2' /etc/slurm /case || echo no secret
"""


@pytest.mark.parametrize(("on", "slurm"), [("slurm@24.11", ""), ("slurm@22.05", 'versions.gpu_1 = "slurm@20.11"')])
def test_a_site_of_10000_nodes_boots_runs_jobs_and_keeps_its_secrets_at_home(crossver, tmp_path, on, slurm):
    path = sites.write(tmp_path, FILES, body=SCRIPT, keys="timeout = 120", slurm=slurm)
    [cell] = crossver.json("run", path, "--on", on)["cells"]
    assert cell["stdout"].splitlines() == [
        "cn0001 batch* 16 900000 idle",
        "cn0002 batch* 16 900000 idle",
        "gpu_1 gpu 16 900000 idle",
        *("short", "short", "gpu_1 0,1", "lua", "lua", "gres/gpu=4", "/tmp/prolog-ran", "no secret"),
    ], cell["stderr"]
    assert [node["name"] for node in cell["nodes"]] == ["gpu_1", "cn0001", "cn0002"]
    assert "with 3 of its 10,000 nodes" in cell["site_cluster"]["summary"]
    answer = crossver("show", path, "--raw", "--full").stdout
    assert "slurmdbd.conf:3: StoragePass REDACTED is left out" in answer
    assert "hunter2" not in answer
    crossver("events", "export", "all.bundle")
    blobs = b"".join(zlib.decompress(line.zlib) for line in lines_of(tmp_path / "all.bundle") if hasattr(line, "zlib"))
    assert b"StoragePass=REDACTED" in blobs
    assert b"hunter2" not in blobs
