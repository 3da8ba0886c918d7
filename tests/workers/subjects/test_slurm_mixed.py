"""Real clusters whose roles start on other versions. Each test asks many things, since each boot takes seconds."""

from textwrap import dedent
from urllib.request import urlopen

import pytest

from tests.support.commands import Crossver

pytestmark = pytest.mark.real

OLD, NEW = "slurm@20.11", "slurm@22.05"


def write(crossver, header, body):
    return crossver.write("mixed.sh", dedent(body), f'subject = "slurm"\ntimeout = 180\n{header.strip()}')


def test_each_role_is_upgraded_in_turn_and_the_jobs_and_their_records_survive(crossver):
    header = f"""
        [slurm]
        nodes = 2
        accounting = true
        versions = {{ accounting = "{OLD}", controller = "{OLD}", nodes = "{OLD}", clients = "{OLD}" }}
    """
    body = """
        versions() {
            { scontrol show config | grep SLURM_VERSION; srun -w n2 /usr/sbin/slurmd -V; sinfo -V; } |
                grep -o '2[02].[01][15]'
        }
        mkfifo started go
        held=$(sbatch --parsable --hold -J held --wrap true)
        sbatch --quiet -J running -w n1 --wrap 'echo >started; cat go'
        read -r _ <started
        for role in accounting controller n2 nodes clients; do
            cluster upgrade $role && echo $role $(versions)
        done
        : >go; scontrol release "$held"; cluster settle
        sacct -X -n -P --name held,running -o jobname,state
        cluster upgrade n3 2>&1
    """
    [cell] = crossver.json("run", write(crossver, header, body), "--on", NEW)["cells"]
    assert cell["stdout"].splitlines() == [
        "accounting 20.11 20.11 20.11",
        "controller 22.05 20.11 20.11",
        "n2 22.05 22.05 20.11",
        "nodes 22.05 22.05 20.11",
        "clients 22.05 22.05 22.05",
        "held|COMPLETED",
        "running|COMPLETED",
        'cluster: "n3" is not accounting, controller, nodes, clients or one of the nodes, which are n1 n2',
    ], cell
    assert (cell["drained"], cell["settled"]) == (False, True)


def test_a_controller_that_cannot_read_the_old_state_fails_the_upgrade_in_its_own_words(crossver):
    header = f'slurm.versions = {{ controller = "{OLD}", nodes = "{OLD}", clients = "{OLD}" }}'
    path = write(crossver, header, "sbatch --quiet --hold --wrap true; cluster upgrade controller nodes")
    [cell] = crossver.json("run", path, "--on", "slurm@24.11")["cells"]
    assert (cell["exit_code"], cell["drained"]) == (1, None)
    assert cell["stderr"].startswith("cluster upgrade controller nodes: slurmctld did not start\n")
    assert "incompatible version" in cell["stderr"]


def test_nodes_that_are_too_old_fail_the_cluster_in_the_same_words_each_time(crossver):
    path = write(crossver, f'slurm.versions.nodes = "{OLD}"', "true")
    [cell] = crossver.json("run", path, "--on", "slurm@24.11")["cells"]
    assert cell["status"] == "cluster-failed"
    assert cell["stderr"].splitlines()[1:] == [
        "slurmd: error: slurm_unpack_received_msg: Incompatible versions of client and server code",
        "slurmd: error: Unable to register: Unspecified error",
    ]


def test_every_answer_names_the_roles_and_a_version_that_is_not_offered_is_a_gap(crossver, tmp_path_factory):
    header = f"""
        params.N2 = ["{OLD}", "slurm@19.05"]
        slurm.nodes = 2
        slurm.versions.n2 = "${{N2}}"
    """
    path = write(crossver, header, "sinfo -h -N -o '%N %v'")
    answer = crossver.json("run", path, "--on", NEW, code=3)
    [cell], [gap] = answer["cells"], answer["gaps"]
    assert (gap["selector"], gap["reason"]) == (
        "slurm@19.05",
        'not measured: "versions" asks for it, but no source offers it',
    )
    roles = {each["role"]: each["target"] for each in cell["roles"]}
    assert roles == {**dict.fromkeys(("controller", "nodes", "clients"), cell["target"]), "n2": roles["n2"]}
    assert roles["n2"].startswith(OLD)
    assert cell["stdout"] == f"n1 {cell['target'].partition('@')[2]}\nn2 {roles['n2'].partition('@')[2]}\n"

    words = f"n2 on {roles['n2']}; controller, other nodes, clients on the target"
    for question in (["show", path], ["show", path, "--format", "markdown"], ["table", path], ["list"]):
        assert words in " ".join(crossver(*question).stdout.replace("<!-- -->", "").split())
    with crossver.serving() as address, urlopen(f"{address.rstrip('/')}/outcomes/{cell['outcome']}") as response:
        page = response.read().decode()
    assert words in page
    assert cell["roles"][-1]["image"] in page

    other = Crossver(tmp_path_factory.mktemp("other"))
    crossver("events", "export", other.folder / "bundle")
    other("events", "import", "bundle")
    assert other.json("show", "cases/mixed")["cells"][0]["roles"] == cell["roles"]


def test_a_shell_has_the_mixed_cluster_too(crossver):
    path = write(crossver, f'slurm.versions.clients = "{OLD}"', "true")
    assert crossver("shell", path, "--on", NEW, input="sinfo -V").stdout.startswith("slurm-wlm 20.11.")
