from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.outcomes.masks import DAYS, JOB, MEMORY
from crossver.domain.outcomes.normalise import Replacement, normalise, replacements_in, rules_digest
from crossver.domain.outcomes.observations import Cluster, Job, Limit, Node, Observation, Status
from crossver.domain.reproducers.model import Mask


def printed(stdout: bytes) -> Observation:
    return Observation(Status.COMPLETED, 0, stdout, b"")


def on_a_cluster(job: str, day: str, memory: str) -> Observation:
    node = Node("n1", "drained", f"Low RealMemory (reported:{memory})", drained=True)
    return Observation(
        Status.COMPLETED,
        0,
        f"Submitted batch job {job}\n".encode(),
        f"[{day}T01:02:03.456] error\n".encode(),
        cluster=Cluster((node,), (Job("FAILED", 1, 0, 0),), settled=True),
        volatile={JOB: (job,), DAYS: (day, day), MEMORY: (memory,)},
        evidence={"slurmctld.log": day.encode()},
    )


def test_bytes_that_are_not_utf_8_are_escaped_and_nul_stays():
    assert normalise(printed(b"\xff\x00\xc3\xa9\xc3")).behaviour.stdout == "\\xff\x00é\\xc3"


def test_two_attempts_that_differ_only_in_what_is_volatile_have_one_behaviour():
    first = normalise(on_a_cluster("730001", "2026-12-25", "7961"))
    assert first == normalise(on_a_cluster("730002", "2029-01-01", "64012"))
    assert first.behaviour.nodes == (Node("n1", "drained", "Low RealMemory (reported:<memory>)", drained=True),)
    assert first.behaviour.jobs == (Job("FAILED", 1, 0, 0),)
    assert first.settled is True


def test_a_cluster_that_was_not_read_is_not_one_without_a_drain():
    outcome = normalise(printed(b""))
    assert (outcome.behaviour.drained, outcome.behaviour.jobs, outcome.settled) == (None, None, None)


def test_limits_are_kept_but_not_compared():
    capped = normalise(replace(printed(b"y"), limits_hit=(Limit.OUTPUT,)))
    assert capped.limits_hit == (Limit.OUTPUT,)
    assert capped.behaviour == normalise(printed(b"y")).behaviour


def test_order_matters_unless_the_reproducer_says_otherwise():
    assert normalise(printed(b"b\na\n")).behaviour.stdout == "b\na\n"
    assert normalise(printed(b"b\na\n"), unordered=True).behaviour.stdout == "a\nb\n"


def test_replacements_say_what_was_replaced_and_where():
    assert replacements_in(on_a_cluster("730001", "2026-12-25", "7961"), [Mask("verb", "Submitted")]) == [
        Replacement("verb", "stdout", "Submitted"),
        Replacement("job", "stdout", "730001"),
        Replacement("time", "stderr", "2026-12-25T01:02:03.456"),
        Replacement("memory", "n1 reason", "7961"),
    ]


def test_other_rules_have_another_digest():
    digests = [rules_digest(), rules_digest((), True), rules_digest((Mask("a", "x"),)), rules_digest((Mask("a", "y"),))]
    assert len(set(digests)) == len(digests)


@given(st.binary(), st.booleans())
def test_normalising_what_is_normalised_changes_nothing(raw, unordered):
    own = [Mask("number", r"\d+")]
    once = normalise(printed(raw), own, unordered=unordered)
    assert normalise(printed(once.behaviour.stdout.encode()), own, unordered=unordered) == once


@given(st.lists(st.binary().map(lambda line: line + b"\n")), st.data())
def test_unordered_lines_have_one_behaviour_in_any_order(lines, data):
    shuffled = data.draw(st.permutations(lines))
    assert normalise(printed(b"".join(lines)), unordered=True) == normalise(printed(b"".join(shuffled)), unordered=True)
