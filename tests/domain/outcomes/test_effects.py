from dataclasses import replace

import pytest

from crossver.domain.outcomes.effects import Effect, effect_of, new_error
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from tests.support.samples import cluster, prints

NO_BUILD = Behaviour(Status.SETUP_FAILED, 1, "", "p.c:1:2: error: ‘X’ undeclared (first use in this function)\n")
NO_CLUSTER = Behaviour(Status.CLUSTER_FAILED, None, "", "slurmctld: fatal: Old has been removed\n")
UNREAD = replace(cluster(), nodes=None, jobs=None)


def job(state, stdout="", **more):
    return replace(cluster(job=state), stdout=stdout, **more)


@pytest.mark.parametrize(
    ("good", "bad", "error"),
    [
        (cluster(), cluster(True), None),
        (prints("ok\n"), prints("", 2, "x: no way\n"), "x: no way"),
        (prints("rc=0\n"), prints("rc=1\n", 0, "mv: invalid option -- x\n"), "mv: invalid option -- x"),
        (prints("a\n1\n"), prints("a\nx: unrecognized option '--y'\n"), "x: unrecognized option '--y'"),
        (job("COMPLETED", "ran\n"), job("FAILED", "begun\nsrun: fatal: no\n"), "srun: fatal: no"),
        (job("FAILED", "state\n"), job("FAILED", exit_code=1, stderr="sacct: error: no\n"), "sacct: error: no"),
        (prints(""), replace(prints(""), status=Status.TIMED_OUT, exit_code=None), None),
    ],
)
def test_a_failure_on_one_side_now_fails_one_way_and_now_works_the_other(good, bad, error):
    assert (effect_of(good, bad), new_error(good, bad)) == (Effect.NOW_FAILS, error)
    assert (effect_of(bad, good), new_error(bad, good)) == (Effect.NOW_WORKS, None)


@pytest.mark.parametrize(
    ("quiet", "failing"),
    [(prints(""), prints("", 1, "head: write error\n")), (prints("srun exits 0\n"), prints("srun exits 1\n"))],
)
def test_a_failure_that_goes_with_nothing_to_show_for_it_may_only_be_hidden(quiet, failing):
    assert (effect_of(quiet, failing), effect_of(failing, quiet)) == (Effect.NOW_FAILS, Effect.DIFFERS)


UNSURE = {
    "an error with exit 0": (prints("", 1, "date: invalid date\n"), prints("", 0, "date: invalid date\n")),
    "other output": (prints("755\n"), prints("700\n")),
    "both fail": (prints("", 1, "x: no\n"), prints("", 2, "x: no\n")),
    "one error for another": (prints("A is known\nx: error: B\n"), prints("x: error: A\nB is known\n")),
    "a failure is only reported": (prints("x: error: down\nping exits 0\n"), prints("x: error: down\nping exits 1\n")),
    "a failed job gets an exit code": (job("FAILED", "never ran\n"), job("FAILED", "never ran\n", exit_code=1)),
    "a silent failure is reported": (job("COMPLETED", "never ran\n"), job("FAILED", "never ran\n", exit_code=1)),
    "an error beside the same result": (prints("ok\n"), prints("ok\n", 0, "x: error: harmless\n")),
    "a new warning": (prints("ok\n"), prints("ok\n", 0, "x: warning: old\n")),
    "an error in other words": (prints("No such job\n"), prints("x: error: bad job\n")),
    "cancelled for failed": (job("FAILED"), job("CANCELLED")),
    "mixed signs": (job("FAILED", "a\n"), job("COMPLETED", "b\n", exit_code=1)),
    "two compile errors": (NO_BUILD, replace(NO_BUILD, exit_code=2)),
    "a cluster that was not read": (UNREAD, cluster(True)),
    "the order of lines": (prints("a\nb\n"), prints("b\na\n")),
}


@pytest.mark.parametrize(("one", "other"), UNSURE.values(), ids=UNSURE)
def test_what_is_not_plainly_better_or_worse_only_differs(one, other):
    assert effect_of(one, other) is effect_of(other, one) is Effect.DIFFERS


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (prints("", 2, "ls: invalid option\n"), prints("", 2, "what?\n\nUsage: ls\n")),
        (prints("x error: Invalid id\n"), prints("x error:Invalid id\n")),
        (prints("1\n", 0, "Warning: a\n"), prints("1\n", 0, "warning: a\n")),
    ],
)
def test_a_message_in_other_words_is_only_wording(one, other):
    assert effect_of(one, other) is effect_of(other, one) is Effect.ONLY_WORDING


@pytest.mark.parametrize(
    ("broken", "error"), [(NO_BUILD, "error: 'X' undeclared"), (NO_CLUSTER, "fatal: Old has been removed")]
)
def test_a_side_that_never_ran_is_not_compared_even_with_a_drain(broken, error):
    assert effect_of(broken, cluster(True)) is Effect.COULD_NOT_RUN_BEFORE
    assert (effect_of(cluster(), broken), new_error(cluster(), broken)) == (Effect.CANNOT_RUN_NOW, error)


def test_a_new_drain_now_fails_whatever_else_gets_better():
    assert effect_of(job("FAILED", exit_code=1), cluster(True)) is Effect.NOW_FAILS
