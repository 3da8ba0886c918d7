from crossver.app.queries.timelines import bars_of
from crossver.domain.outcomes.observations import Node, Timeline, Transition
from crossver_workers.subjects.slurm.timelines import parse_timeline


def changes(report, last=()):
    nodes = parse_timeline(report, 9000, last).nodes
    return {name: [(change.seconds, change.state) for change in each] for name, each in nodes.items()}


def test_a_node_has_only_its_own_changes_and_ends_as_it_was_read():
    last = [Node("n2", "drained", "why", drained=True), Node("n10", "idle", None, drained=False)]
    assert list(changes("10 n10=idle n2=idle n2=idle\n500 n10=idle* n2=idle\n", last).items()) == [
        ("n2", [(0.01, "idle"), (9, "drained")]),
        ("n10", [(0.01, "idle"), (0.5, "idle*"), (9, "idle")]),
    ]


def test_what_was_not_seen_is_not_taken_for_the_last_state():
    assert changes("0 \n1000 n1=idle\n2000 silent\n3000 n1=idle\n4000 capped\n5000 n1=cut sh") == {
        "n1": [(0, "not listed"), (1, "idle"), (2, "no answer"), (3, "idle"), (4, "not recorded")]
    }


def test_a_report_that_a_script_flooded_is_capped():
    found = changes("".join(f"{number} n1=s{number} x{number}=idle\n" for number in range(5000)))
    assert (len(found), len(found["n1"])) == (32, 201)


def test_a_bar_is_to_scale_but_has_room_for_a_state_that_was_seen_last():
    seen = (Transition(0.2, "idle"), Transition(2.5, "idle*"), Transition(10, "down*"))
    [bar] = bars_of(Timeline({"n1": seen}, 10))
    assert [(round(part.left), round(part.width), part.kind, part.responding) for part in bar.stretches] == [
        (0, 25, "idle", True),
        (25, 74, "idle", False),
        (99, 1, "out", False),
    ]
