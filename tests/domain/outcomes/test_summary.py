import pytest

from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Job, Node, Status
from crossver.domain.outcomes.summary import Summary, summary_of

IDLE = Node("n1", "idle", None, False)
DONE = Job("COMPLETED", 0, 0, 0)


@pytest.mark.parametrize(
    ("status", "code", "nodes", "jobs", "headline", "detail"),
    [
        ("completed", 0, [IDLE], [DONE, DONE], "no drain", "2 jobs COMPLETED"),
        ("completed", 1, [IDLE], [], "no drain", "exit 1"),
        ("completed", 0, [Node("n1", "inval", "Low", True)], [], "DRAINS", "n1 inval: Low"),
        ("completed", 0, [Node("n1", "idle*", None, False)], [], "no drain", "n1 idle* (not responding)"),
        (
            "completed",
            0,
            [Node("n1", "down", "x", False)],
            [Job("PENDING", 0, 0, 1)],
            "no drain",
            "job PENDING (requeued); n1 down: x",
        ),
        ("timed-out", None, [IDLE], [], "timed out", "no drain"),
        ("timed-out", None, [Node("n1", "drained", "x", True)], [], "DRAINS", "n1 drained: x; timed out"),
    ],
)
def test_a_slurm_summary_leads_with_the_drain(status, code, nodes, jobs, headline, detail):
    behaviour = Behaviour(Status(status), code, "", "", tuple(nodes), tuple(jobs))
    assert summary_of(behaviour, "slurm") == Summary(headline, detail)


def test_a_cluster_that_was_not_read_is_never_summarised_as_no_drain():
    assert summary_of(Behaviour(Status.COMPLETED, 0, "", ""), "slurm").headline == "cluster not read"


def test_a_cluster_that_failed_to_start_is_summarised_by_its_fatal_error():
    log = "error: SlurmdTimeout specified more than once, latest value used\nfatal: cannot load proctrack/cgroup\n"
    behaviour = Behaviour(Status.CLUSTER_FAILED, None, "", log)
    assert summary_of(behaviour, "slurm").detail == "fatal: cannot load proctrack/cgroup"
