from dataclasses import dataclass, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossver.app.queries.comparisons import Contrast
from crossver.domain.flakiness.variations import beyond_masks
from crossver.domain.outcomes.differences import contrast, differing_in, kinds_between
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Job, Node, Status
from crossver.domain.outcomes.parts import Kind

IDLE = Node("n1", "idle", None, False)
HEALTHY = Behaviour(Status.COMPLETED, 0, "", "", (IDLE,), (Job("COMPLETED", 0, 0, 0),))

texts, few = st.text("a \r\n", max_size=3), st.integers(0, 1)
nodes = st.builds(Node, st.just("n1"), st.sampled_from(["idle", "drained"]), st.none() | texts, st.booleans())
jobs = st.builds(Job, st.just("FAILED"), few, few, few)
behaviours = st.builds(
    Behaviour,
    st.sampled_from([status for status in Status if status.measured]),
    st.none() | few,
    texts,
    texts,
    *(st.none() | st.lists(each, max_size=2).map(tuple) for each in (nodes, jobs)),
)


@dataclass(frozen=True)
class LaterJob(Job):
    reason: str = ""


@dataclass(frozen=True)
class LaterBehaviour(Behaviour):
    signals: int = 0


@given(behaviours, behaviours, st.sampled_from(["status", "exit_code", "stdout", "stderr", "nodes", "jobs"]))
def test_behaviours_that_differ_in_any_one_field_read_differently(before, other, name):
    after = replace(before, **{name: getattr(other, name)})
    if after != before:
        assert Kind.OTHER not in kinds_between(before, after)
        for subject in ("slurm", "coreutils"):
            old, new = contrast(before, after, subject)
            assert old != new


def test_a_field_that_has_no_row_in_the_table_of_parts_is_still_described():
    before, after = (LaterBehaviour(Status.COMPLETED, 0, "", "", signals=count) for count in (0, 2))
    assert kinds_between(before, after) == [Kind.OTHER]
    assert contrast(before, after, "coreutils") == ("signals 0", "2")
    assert list(Contrast(before, after).texts) == ["signals"]
    assert [(each.where, each.values) for each in beyond_masks([before, after])] == [("signals", ("0", "2"))]


def test_a_field_of_a_job_that_the_wording_leaves_out_is_shown_raw():
    before, after = (replace(HEALTHY, jobs=(LaterJob("PENDING", 0, 0, 0, why),)) for why in ("", "Resources"))
    assert kinds_between(before, after) == [Kind.CLUSTER]
    assert len(set(contrast(before, after, "slurm"))) == 2
    assert "Resources" in "".join(piece.text for piece in Contrast(before, after).texts["cluster"])


def test_a_difference_that_only_a_newer_release_can_read_is_named_as_that():
    assert differing_in(HEALTHY, HEALTHY) == "something else"
    assert contrast(HEALTHY, HEALTHY, "slurm")[1] == "a difference that this release cannot read"


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"jobs": (Job("COMPLETED", 3, 9, 0),)}, ("job COMPLETED, no signal", "job COMPLETED, exit code 3, signal 9")),
        (
            {"nodes": (replace(IDLE, reason="why"),)},
            ("job COMPLETED, no node has a reason", "n1 idle: why (job COMPLETED)"),
        ),
    ],
)
def test_clusters_with_one_summary_are_told_apart_by_their_details(edit, words):
    assert contrast(HEALTHY, replace(HEALTHY, **edit), "slurm") == words


def test_a_line_that_was_added_is_not_taken_for_the_one_that_it_pushed_down():
    before, after = (replace(HEALTHY, stdout=text) for text in ("1.0~rc1\n1.0\n", "0.9\n1.0~rc1\n1.0\n"))
    assert contrast(before, after, "slurm") == ("not printed: 0.9", "0.9")


def test_what_is_true_of_both_sides_is_left_out():
    after = replace(HEALTHY, nodes=(Node("n1", "drained", "Epilog error", True),))
    assert contrast(HEALTHY, after, "slurm") == ("no drain", "DRAINS (n1 drained: Epilog error)")
