"""Real clusters with what sites have. Each test asks many things of one cluster, since each boot takes seconds."""

import re
from textwrap import dedent

import pytest

pytestmark = pytest.mark.real


@pytest.fixture
def cells(crossver):
    def cells(header, body, on="slurm"):
        path = crossver.write("site.sh", dedent(body), f'subject = "slurm"\ntimeout = 120\n{header.strip()}')
        crossver.json("run", path, "--on", on)
        found = crossver.json("show", path, "--raw")["cells"]
        assert found
        return found

    return cells


def logs_of(cell):
    return {log["name"]: "\n".join(log["lines"]) for log in cell["logs"]}


def test_nodes_have_the_names_and_the_hardware_that_the_header_asks_for(cells):
    header = """
        [slurm]
        names = ["a-name-too-long-for-a-network-link", "gpu01"]
        cpus = 48
        memory = "2T"
        gpus = "a100:2,v100:1"
    """
    body = """
        sinfo -h -N -o '%N %c %m %G %T'
        cluster recreate gpu01
        srun -w gpu01 -c 48 --mem=1500G --gres=gpu:v100:1 sh -c 'echo "$(hostname) $CUDA_VISIBLE_DEVICES"'
        srun --mem=3T true 2>/dev/null || echo too much
        cluster stop n1 2>&1
    """
    for cell in cells(header, body):
        assert cell["stdout"].splitlines() == [
            "a-name-too-long-for-a-network-link 48 2097152 gpu:a100:2,gpu:v100:1 idle",
            "gpu01 48 2097152 gpu:a100:2,gpu:v100:1 idle",
            "gpu01 2",
            "too much",
            'cluster: there is no node "n1"; this cluster has a-name-too-long-for-a-network-link gpu01, '
            "as set under [slurm]",
        ]
        assert (cell["drained"], cell["settled"]) == (False, True)


def test_users_submit_as_themselves_through_job_submit_and_are_bound_to_their_cpus(cells):
    header = """
        setup = '''cat >rules.lua <<END
        function slurm_job_submit(job, partitions, uid) job.comment = "by " .. math.floor(uid) return slurm.SUCCESS end
        function slurm_job_modify(job, record, partitions, uid) return slurm.SUCCESS end
        END'''
        [slurm]
        users = ["alice", "bob"]
        job_submit = "rules.lua"
        conf = { TaskPlugin = "task/affinity" }
    """
    body = """
        job=$(echo '#!/bin/sh' | cluster as alice sbatch --parsable --hold)
        squeue -h -o '%u %k'
        cluster as bob scancel "$job" 2>/dev/null
        squeue -h -o %T
        cluster as bob sh -c 'echo "$USER $HOME"; grep CapEff /proc/self/status; exit 7'; echo "rc=$?"
        cluster as root id -un
        cluster as carol true 2>&1
        srun --cpu-bind=cores echo bound
        srun sh -c 'cluster as bob true 2>&1' 2>/dev/null
    """
    for cell in cells(header, body):
        assert cell["stdout"].splitlines() == [
            *("alice by 1001", "PENDING", "bob /home/bob", "CapEff:\t0000000000000000", "rc=7", "root"),
            'cluster: there is no user "carol"; add it to users under [slurm]',
            "bound",
            "cluster: as works in the script itself, and not in a job or under another as",
        ]


def test_accounting_records_and_enforces_and_rest_answers_with_the_token(cells):
    header = """
        [slurm]
        users = ["alice"]
        accounts = ["Physics", "test"]
        qos = ["long", "normal"]
        rest = true
        conf = { AccountingStorageEnforce = "associations,limits,qos" }
    """
    body = """
        for version in $(seq 35 70); do
            curl -sf -o /dev/null -H "X-SLURM-USER-NAME: $USER" -H "X-SLURM-USER-TOKEN: $SLURM_JWT" \\
                "$SLURMRESTD_URL/slurm/v0.0.$version/ping" && echo answers && break
        done
        curl -sf -o /dev/null "$SLURMRESTD_URL/slurm/v0.0.$version/ping" || echo needs the token
        unset SLURM_JWT
        cluster as root sacctmgr -iQ modify qos long set MaxWall=5 Flags=DenyOnLimit >/dev/null
        cluster settle
        for options in '-q long -t 6' '-q nosuch' '-A nosuch'; do
            sbatch $options --wrap true 2>/dev/null || echo refused
        done
        cluster as alice sbatch -Q -A physics -q long -t 4 -o /dev/null --wrap 'exit 3'
        sbatch -Q -o /dev/null --wrap true
        cluster settle
        sacct -anPX -o User,Account,QOS,State,ExitCode
    """
    for cell in cells(header, body):
        assert cell["stdout"].splitlines() == [
            *("answers", "needs the token", "refused", "refused", "refused"),
            *("alice|physics|long|FAILED|3:0", "tester|test|normal|COMPLETED|0:0"),
        ]
        assert (cell["stderr"], cell["settled"]) == ("", True)
        assert "started" in logs_of(cell)["slurmdbd.log"]
        assert any(name.startswith("mariadb-server") for name in cell["packages"])


def test_a_setting_that_stops_slurm_is_the_versions_failure_with_accounting_too(cells):
    for cell in cells("[slurm]\naccounting = true\nconf = { NoSuchKey = 1 }", "sacct", "slurm@latest"):
        assert (cell["status"], "NoSuchKey" in cell["stderr"]) == ("cluster-failed", True)


def test_setup_can_remove_cgroup_conf(cells):
    body = "test -e /etc/slurm/cgroup.conf || echo gone"
    header = "setup = 'rm /etc/slurm/cgroup.conf'\n[slurm]\nstarted = 0"
    assert [cell["stdout"] for cell in cells(header, body, "slurm@24.11")] == ["gone\n"]


def test_a_daemons_word_on_an_obsolete_setting_is_kept_though_the_cluster_boots(cells):
    [cell] = cells("[slurm]\nconf = { CommunicationParameters = 'NoAddrCache' }", "true", "slurm@24.11")
    assert cell["status"] == "completed"
    assert re.fullmatch(r".*NoAddrCache.*defunct.*", logs_of(cell)["settings.log"].strip())


def test_settling_waits_for_the_records_of_all_jobs_even_those_that_never_ran(cells):
    body = """
        gone=$(sbatch --parsable --hold --wrap true) && scancel "$gone"
        tasks=$(sbatch --parsable --hold --array=1-3 --wrap true) && scancel "${tasks}_2"
        sbatch -Q --array=1-2 -o /dev/null --wrap true
        held=$(sbatch --parsable --hold --wrap true)
        cluster settle
        sacct -nPX -j "$gone,$held" -o State | cut -d ' ' -f 1
        sbatch -Q -J late -o /dev/null --wrap true
        cluster settle
        sacct -nPX --name late -o State
    """
    for cell in cells("[slurm]\naccounting = true", body):
        assert (cell["stdout"], cell["settled"]) == ("CANCELLED\nPENDING\nCOMPLETED\n", True), cell["target"]
