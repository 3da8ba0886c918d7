"""Real clusters. Each test runs on every Slurm version at once, since cells mostly wait."""

import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from crossver.domain.outcomes.normalise import normalise
from crossver.domain.outcomes.observations import Job, Limit, Node, Status
from crossver.domain.reproducers.model import ClusterSpec, Include, Registration, Script, User
from crossver.domain.targets.versions import Version
from crossver_workers.subjects.slurm import measure

pytestmark = pytest.mark.real

IDLE = Node("n1", "idle", None, drained=False)
COMPLETED, PENDING, REQUEUED = Job("COMPLETED", 0, 0, 0), Job("PENDING", 0, 0, 0), Job("PENDING", 0, 0, 1)
# With exec, because a shell that outlives its child by a moment reports the signal, and exits by itself.
START_A_JOB = (
    "job=$(sbatch --parsable -o out --wrap ': >started; exec sleep 300'); until [ -e started ]; do sleep .1; done\n"
)


@pytest.fixture
def observe(sandbox, roots):
    def observe(body, *, params=None, since="0", times=1, setup_timeout=60, **script):
        def one(target):
            whole = Script(body.encode(), "slurm", **script)
            stop = threading.Event()
            return measure(sandbox, roots[target], target, whole, params or {}, setup_timeout=setup_timeout, stop=stop)

        targets = [target for target in roots if target.subject == "slurm" and target.version >= Version(since)]
        assert targets
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(one, targets * times))

    return observe


@pytest.fixture
def outcome(observe):
    """The one outcome that all versions have."""

    def outcome(body, **options):
        first, *others = map(normalise, observe(body, **options))
        assert others == [first] * len(others)
        return first

    return outcome


def hook(key: str, body: str) -> dict:
    program = Include("hook", f"#!/bin/sh\n{body}\n".encode(), executable=True)
    return {"includes": (program,), "slurm": ClusterSpec(conf={key: "/case/hook"})}


@pytest.mark.smoke
def test_a_job_runs_on_a_node_with_a_name_and_a_network_of_its_own(outcome):
    seen = outcome("hostname; hostname -I; id -un; srun sh -c 'hostname; hostname -I; id -un'; sinfo -h -o %c; exit 5")
    assert seen.behaviour.stdout.split() == ["ctl", "<address>", "tester", "n1", "<address-b>", "tester", "2"]
    assert (seen.behaviour.status, seen.behaviour.exit_code, seen.behaviour.stderr) == (Status.COMPLETED, 5, "")
    assert (seen.behaviour.nodes, seen.behaviour.jobs, seen.settled) == ((IDLE,), (COMPLETED,), True)


def test_a_script_finds_its_own_jobs_by_the_name_in_user(outcome):
    seen = outcome('sbatch -Q -H --wrap true; squeue -h -u "$USER" -o %u; echo "$LOGNAME"')
    assert seen.behaviour.stdout == "tester\ntester\n"


@pytest.mark.smoke
def test_a_slow_epilog_drains_the_node_after_the_script_has_ended(observe):
    for seen in observe("srun true", **hook("Epilog", "sleep 2; exit 1")):
        assert seen.cluster.nodes == (Node("n1", "drained", "Epilog error", drained=True),)
        assert b"epilog failed" in seen.evidence["slurmd-n1.log"].lower()
        assert len(zlib.compress(b"".join(seen.evidence.values()))) < 2000


def test_a_failing_prolog_drains_the_node_and_requeues_the_job(outcome):
    seen = outcome("sbatch --wrap true", **hook("Prolog", "exit 1"))
    assert (seen.behaviour.drained, seen.behaviour.jobs, seen.settled) == (True, (REQUEUED,), True)


def test_a_node_with_too_little_memory_is_drained_whatever_sinfo_calls_it(observe):
    for seen in observe("true", params={"MB": "88888888"}, slurm=ClusterSpec(node_options="RealMemory=${MB}")):
        (node,) = normalise(seen).behaviour.nodes
        assert node.drained
        assert node.reason == "Low RealMemory" or "(reported:<memory> " in node.reason


@pytest.mark.smoke
def test_a_plugin_built_by_setup_is_loaded(outcome):
    source = b"""#include <slurm/spank.h>
        SPANK_PLUGIN(greet, 1);
        int slurm_spank_task_init(spank_t s, int n, char **v) { return spank_setenv(s, "GREETING", v[0], 1); }"""
    seen = outcome(
        "srun printenv GREETING",
        includes=(Include("greet.c", source),),
        setup="gcc -shared -fPIC -o greet.so greet.c",
        slurm=ClusterSpec(plugstack=("required /case/greet.so hello",)),
    )
    assert seen.behaviour.stdout == "hello\n"


def test_a_cancelled_job_has_one_behaviour_on_each_version_however_often_it_runs(observe):
    seen = [normalise(one).behaviour for one in observe(f"{START_A_JOB}scancel $job; cluster settle; cat out", times=4)]
    assert seen == seen[: len(seen) // 4] * 4
    assert all("JOB <job> ON n1 CANCELLED AT <time>" in one.stdout for one in seen)


def test_settling_waits_for_dependent_and_deferred_jobs_but_not_for_those_that_cannot_start(outcome):
    seen = outcome(
        """first=$(sbatch --parsable --wrap 'sleep 1; exit 3')
        sbatch -d afterany:$first --wrap true
        sbatch -d afterok:$first --wrap true
        sbatch --begin now+5 --wrap true
        sbatch --begin now+1day --wrap true
        sbatch --hold --wrap true"""
    )
    assert seen.behaviour.jobs == (Job("FAILED", 3, 0, 0), COMPLETED, PENDING, COMPLETED, PENDING, PENDING)
    assert seen.settled


def test_an_arrays_tasks_are_listed_in_their_own_order(outcome):
    seen = outcome("sbatch -a 1-3%1 --wrap 'exit $SLURM_ARRAY_TASK_ID'")
    assert [job.exit_code for job in seen.behaviour.jobs] == [1, 2, 3]


@pytest.mark.parametrize(
    ("close", "reopen"),
    [("partition=all state=down", "partition=all state=up"), ("node=n1 state=down reason=x", "node=n1 state=resume")],
)
def test_a_reason_to_wait_that_is_no_longer_true_is_not_believed(outcome, close, reopen):
    seen = outcome(
        f"scontrol update {close}; sbatch -Q --wrap true; cluster settle; squeue -h -o %T; scontrol update {reopen}",
        user=User.ROOT,
    )
    assert (seen.behaviour.stdout, seen.behaviour.jobs, seen.settled) == ("PENDING\n", (COMPLETED,), True)


def test_a_draining_node_is_read_once_its_job_has_ended(outcome):
    seen = outcome(
        """srun sh -c 'scontrol update node=n1 state=drain reason=x; : >started; sleep 2' &
        until [ -e started ]; do sleep .1; done""",
        user=User.ROOT,
    )
    assert (seen.behaviour.nodes, seen.behaviour.jobs) == ((Node("n1", "drained", "x", drained=True),), (COMPLETED,))


def test_a_requeued_job_beside_an_idle_node_leaves_the_cluster_unsettled(outcome):
    seen = outcome(f"{START_A_JOB}scontrol requeue $job")
    assert (seen.behaviour.nodes, seen.behaviour.jobs, seen.settled) == ((IDLE,), (REQUEUED,), False)


def test_a_script_that_is_stopped_for_a_while_has_not_ended(outcome):
    seen = outcome("(sleep 1; kill -CONT $$) & kill -STOP $$; sleep 1; echo woke; exit 4")
    assert (seen.behaviour.exit_code, seen.behaviour.stdout) == (4, "woke\n")


def test_a_script_that_overruns_keeps_its_output_and_its_cluster(outcome):
    seen = outcome(f"{START_A_JOB}echo so far; sleep 300", timeout=6)
    assert (seen.behaviour.status, seen.behaviour.exit_code) == (Status.TIMED_OUT, None)
    assert (seen.behaviour.stdout, seen.behaviour.jobs) == ("so far\n", (Job("RUNNING", 0, 0, 0),))
    assert (seen.settled, seen.limits_hit) == (False, (Limit.TIME,))


def test_a_cluster_without_its_controller_is_not_said_to_have_no_drain(outcome):
    seen = outcome("kill -9 $(cat /run/slurmctld.pid); while pgrep -x slurmctld; do :; done >/dev/null", user=User.ROOT)
    assert (seen.behaviour.status, seen.behaviour.drained) == (Status.COMPLETED, None)


def test_a_cluster_is_still_read_after_its_daemons_have_reconfigured(outcome):
    seen = outcome("scontrol reconfigure; srun -Q true", user=User.ROOT)
    assert (seen.behaviour.nodes, seen.behaviour.jobs, seen.settled) == ((IDLE,), (COMPLETED,), True)


def test_a_failed_setup_boots_nothing(outcome):
    seen = outcome("echo ran", setup="echo broken >&2; exit 4").behaviour
    assert (seen.status, seen.stdout, seen.stderr, seen.drained) == (Status.SETUP_FAILED, "", "broken\n", None)


@pytest.mark.parametrize(
    ("spec", "word"),
    [(ClusterSpec(conf={"NoSuchKey": "1"}), "NoSuchKey"), (ClusterSpec(plugstack=("required /absent.so",)), "absent")],
)
def test_a_daemons_refusal_is_kept_and_repeats(observe, spec, word):
    seen = [normalise(one).behaviour for one in observe("echo ran", slurm=spec, times=2)]
    assert seen == seen[: len(seen) // 2] * 2
    assert all(one.status is Status.CLUSTER_FAILED and word in one.stderr and one.drained is None for one in seen)


@pytest.mark.parametrize(
    ("body", "stdout", "stderr", "exit_code"),
    [
        ("#!/bin/sh\n#SBATCH -c2 -o /absent/log\nhostname; echo $WORD >&2; exit 3", "n1\n", "hello\n", 3),
        ("#SBATCH --array 1-3\necho $SLURM_ARRAY_TASK_ID", "1\n2\n3\n", "", 0),
        ("#SBATCH --hold\necho ran", "", "", None),
    ],
)
def test_a_script_that_opens_with_directives_is_the_job(outcome, body, stdout, stderr, exit_code):
    seen = outcome(body, params={"WORD": "hello"}).behaviour
    assert (seen.status, seen.stdout, seen.stderr, seen.exit_code) == (Status.COMPLETED, stdout, stderr, exit_code)


def test_a_job_that_sbatch_refuses_has_its_message(outcome):
    seen = outcome("#SBATCH -p absent\ntrue").behaviour
    assert (seen.exit_code, seen.jobs) == (1, ())
    assert "invalid partition" in seen.stderr


def test_parameters_reach_the_script_and_not_the_plumbing(outcome):
    params = {"STATE": "mine", "SQUEUE_STATES": "FAILED", "SINFO_STATES": "down", "BASH_ENV": "/absent"}
    seen = outcome("sbatch -Q -o out --wrap 'sleep 1; echo $STATE'; cluster settle; cat out", params=params)
    assert (seen.behaviour.stdout, seen.behaviour.nodes) == ("mine\n", (IDLE,))


def test_a_stopped_node_loses_its_jobs_and_its_name_and_comes_back_on_its_address(outcome):
    seen = outcome(
        f"""{START_A_JOB}getent hosts n1
        cluster stop n1; getent hosts n1 || echo no name; pgrep -x sleep || echo no job
        cluster start n1; getent hosts n1; scancel $job""",
    )
    assert seen.behaviour.stdout.split() == ["<address-b>", "n1", "no", "name", "no", "job", "<address-b>", "n1"]


def test_a_node_that_was_not_started_joins_when_told_to(outcome):
    seen = outcome(
        "cluster wait n3 idle 0; echo $?; cluster start n3; cluster wait n3 idle; echo $?; srun -N3 hostname | sort",
        slurm=ClusterSpec(nodes=3, started=2),
    )
    assert seen.behaviour.stdout.split() == ["1", "0", "n1", "n2", "n3"]


@pytest.mark.parametrize(("registration", "since"), [(Registration.FUTURE, "0"), (Registration.DYNAMIC, "22.05")])
def test_a_recreated_node_has_its_name_a_new_address_and_an_empty_spool(outcome, registration, since):
    seen = outcome(
        """touch /var/spool/slurm/n2/old; getent hosts n2
        cluster recreate n2; getent hosts n2; [ -e /var/spool/slurm/n2/old ] || echo empty""",
        user=User.ROOT,
        slurm=ClusterSpec(nodes=2, registration=registration),
        since=since,
    )
    assert seen.behaviour.stdout.split() == ["<address-c>", "n2", "<address-d>", "n2", "empty"]
    assert [node.name for node in seen.behaviour.nodes] == ["n1", "n2"]


def test_a_wrong_cluster_call_is_refused(outcome):
    seen = outcome(
        "for call in 'stop n2' stop 'wait n1 idle soon' halt 'reboot n1'; do cluster $call; echo $?; done"
    ).behaviour
    assert seen.stdout.split() == ["2"] * 5
    assert 'there is no node "n2"' in seen.stderr
    assert "put vm = true in the header" in seen.stderr
