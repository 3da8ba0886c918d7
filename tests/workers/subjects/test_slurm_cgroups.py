"""Real cgroups, in a virtual machine. Without KVM a cell takes half a minute of CPU, so one cell answers for many."""

import pytest

pytestmark = pytest.mark.real

HEADER = """
    subject = "slurm"
    user = "root"
    [slurm]
    cgroups = true
    nodes = 2
    gpus = 2
    conf = { ReturnToService = "1" }
"""
BODY = """
cluster reboot n1 && sinfo -h -n n1 -o %E && scontrol update NodeName=n1 State=RESUME
cluster wait n1 idle
cat > task <<'END'
grep -o '^0::/[^/]*/[^/]*' /proc/self/cgroup
echo "$SLURMD_NODENAME: $(taskset -c 0,1 nproc) CPU, $(cat /dev/gpu0 /dev/gpu1 2>&1)"
[ "$SLURMD_NODENAME" = n1 ] || exec tail /dev/zero
END
srun --nodes=2 --gres=gpu:1 --mem=40M sh task | sort
"""


def test_each_node_confines_its_tasks_in_cgroups_of_its_own_also_after_a_reboot(crossver):
    [cell] = crossver.json("run", crossver.write("confined.sh", BODY, HEADER), "--on", "slurm@24.11")["cells"]
    assert cell["stdout"].splitlines() == [
        "Node unexpectedly rebooted",
        *(f"0::/system.slice/{node}_slurmstepd.scope" for node in ("n1", "n2")),
        *(f"{node}: 1 CPU, cat: /dev/gpu1: Operation not permitted" for node in ("n1", "n2")),
    ]
    assert "n2: task 1: Out Of Memory" in cell["stderr"]
    assert cell["caveats"] == []
