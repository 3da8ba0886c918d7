from dataclasses import replace

import pytest

from crossver.domain.outcomes import expectations
from crossver.domain.outcomes.expectations import Verdict, expects_status, judge
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Job, Node, Status
from crossver.domain.targets.model import Target
from crossver.domain.targets.versions import Version
from tests.domain.reproducers.headers import read, script

TARGET = Target("slurm", Version("24.11.5"), "trixie")
SEEN = Behaviour(
    Status.COMPLETED, 0, "one\ntwo\n", "", (Node("n1", "drained", "Epilog error", True),), (Job("FAILED", 1, 0, 0),)
)


def expecting(*entries):
    return read(script('[params]\nA = ["x", "y"]\n' + "\n".join(f"[[expect]]\n{entry}" for entry in entries)))


def judged(*entries, seen=SEEN):
    return judge(expecting(*entries), {"A": "x"}, TARGET, seen)


def test_a_behaviour_that_meets_every_key_passes():
    entry = 'exit_code = 0\ndrained = true\nnodes.n1 = "drained"\njobs = "FAILED"\nstderr = ""\nstdout_has = "ne"'
    judgement = judged(entry, 'stdout_matches = "^two$"')
    assert (judgement.verdict, judgement.failures) == (Verdict.PASS, ())


@pytest.mark.parametrize(
    ("entry", "failure"),
    [
        ("drained = false", "expected no drain, but n1 is drained"),
        ("exit_code = 2", "expected exit code 2, but it is 0"),
        ('status = "timed-out"\nexit_code = 2', "expected status timed-out, but it is completed"),
        ('nodes.n1 = "idle"', "expected n1 to be idle, but it is drained"),
        ("jobs = []", "expected no job, but found job FAILED"),
        ('stdout = ""', 'expected stdout to be empty, but it starts with "one\\n"'),
        ('stdout = "two"', 'expected line 1 of stdout to be "two", but it is "one\\n"'),
        ('stdout = "one\\ntwo"', 'expected line 2 of stdout to be "two", but it is "two\\n"'),
        ('stdout = "one\\n"', 'expected stdout to end after line 1, but it goes on with "two\\n"'),
        ('stderr_has = "oops"', 'expected stderr to have "oops", but it is empty'),
        ('stdout_matches = "^wo"', 'expected stdout to match "^wo", but it is "one\\ntwo\\n"'),
    ],
)
def test_one_entry_that_does_not_hold_fails_the_cell_and_says_why(entry, failure):
    judgement = judged("exit_code = 0", entry)
    assert (judgement.verdict, judgement.failures) == (Verdict.FAIL, (failure,))


def test_there_is_no_verdict_where_no_entry_applies():
    assert judged() is None
    assert judged('on = "slurm@26.05"', 'params.A = "y"', 'on = "slurm@24.11+site"') is None
    assert judged('on = ["slurm@26.05", "slurm@..24.11"]\nparams.A = ["y", "x"]').verdict is Verdict.PASS


def test_a_script_that_never_ran_does_not_pass_for_no_drain():
    failed = Behaviour(Status.SETUP_FAILED, 1, "", "")
    assert judged("drained = false", seen=failed).failures == ("expected status completed, but it is setup-failed",)
    assert judged('status = "setup-failed"\ndrained = false', seen=failed).verdict is Verdict.FAIL


def test_our_own_error_has_no_verdict():
    assert judged("exit_code = 0", seen=replace(SEEN, status=Status.ERROR)) is None


def test_a_pattern_that_runs_away_fails_instead_of_hanging(monkeypatch):
    monkeypatch.setattr(expectations, "MATCH_SECONDS", 0.05)
    (failure,) = judged("stdout_matches = '^(a|aa)+$'", seen=replace(SEEN, stdout="a" * 80 + "b")).failures
    assert "took too long" in failure


def test_a_status_is_expected_only_where_its_entry_applies():
    reproducer = expecting('params.A = "x"\nstatus = "cluster-failed"')
    assert expects_status(reproducer, {"A": "x"}, TARGET, Status.CLUSTER_FAILED)
    assert not expects_status(reproducer, {"A": "x"}, TARGET, Status.COMPLETED)
    assert not expects_status(reproducer, {"A": "y"}, TARGET, Status.CLUSTER_FAILED)
