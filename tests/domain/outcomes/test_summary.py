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


DEFUNCT = 'error: The CommunicationParameters option "NoAddrCache" is defunct, please remove it from slurm.conf.'
UNKNOWN_KEY = "error: _parse_next_key: Parsing error at unrecognized key: MemLimitEnforce"
NO_KEY = "fatal: auth/jwt: cannot stat '/etc/slurm/jwt.key': No such file or directory"
NO_PLUGIN = "error: cannot create select context for select/cons_res"
NO_SELECTION = "fatal: failed to initialize node selection plugin"


@pytest.mark.parametrize(
    ("lines", "detail"),
    [
        ([DEFUNCT, NO_KEY], NO_KEY),
        ([DEFUNCT, UNKNOWN_KEY, "fatal: Unable to process configuration file"], UNKNOWN_KEY),
        (
            ["error: SelectType 1 specified more than once", NO_PLUGIN, NO_SELECTION],
            f"{NO_SELECTION}, after {NO_PLUGIN}",
        ),
        ([DEFUNCT, NO_PLUGIN, "error: slurmd initialization failed"], NO_PLUGIN),
    ],
)
def test_a_cluster_that_failed_to_start_is_summarised_by_what_stopped_it(lines, detail):
    assert summary_of(Behaviour(Status.CLUSTER_FAILED, None, "", "\n".join(lines)), "slurm").detail == detail
