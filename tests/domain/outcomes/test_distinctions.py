import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.checks.model import Check, CheckResult
from crossver.domain.outcomes.distinctions import HEADLINE_WIDTH, distinguishing_summaries
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Job, Node, Status

IDLE = Node("n1", "idle", None, False)
DONE, FAILED = Job("COMPLETED", 0, 0, 0), Job("FAILED", 1, 0, 0)
LONG = "the quick brown fox jumps over the lazy dog " * 40


def plain(stdout="", stderr="", code=0):
    return Behaviour(Status.COMPLETED, code, stdout, stderr)


def slurm(stdout="", stderr="", code=0, node=IDLE, jobs=(DONE,)):
    return Behaviour(Status.COMPLETED, code, stdout, stderr, (node,), jobs)


def headlines(*behaviours):
    subject = "slurm" if any(behaviour.nodes for behaviour in behaviours) else "coreutils"
    return [summary.headline for summary in distinguishing_summaries(behaviours, subject)]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ([plain("on tmpfs\nrc=0\nold\n"), plain("on tmpfs\nrc=1\nold\n")], ["rc=0", "rc=1"]),
        ([slurm(), slurm(jobs=(FAILED,))], ["job COMPLETED", "job FAILED"]),
        (
            [slurm("Submitted\n"), slurm("", "sbatch: option '--x' doesn't allow an argument\nTry --help\n", 255)],
            ["Submitted", "refused: option '--x' doesn't allow an argument"],
        ),
        ([plain(), plain("", "head: write error\n", 1)], ["exit 0", "exit 1: write error"]),
        (
            [plain("a: no\nb: no\n"), plain("a: yes\nb: no\n"), plain("a: yes\nb: yes\n")],
            ["a: no", "a: yes, b: no", "b: yes"],
        ),
        ([plain("A=1\n"), plain("A=1\nB=2\n")], ["not printed: B=2", "B=2"]),
        ([plain("a\n"), plain("a")], ["final newline", "no final newline"]),
        ([plain("a b\n"), plain("a  b\n"), plain("a\tb\n")], ["spacing: a b", "spacing: a··b", "spacing: a→b"]),
        (
            [plain("n1\nn2\n"), plain("n2\nn1\n")],
            ["only the order of lines differs: line 1 is n1", "only the order of lines differs: line 1 is n2"],
        ),
        (
            [plain("a\nb\n"), plain("b\na\n"), plain("c\n")],
            ["a, order differs: line 1 is a", "b, order differs: line 1 is b", "c"],
        ),
        ([plain("ok\n"), plain("ok\n", "ln: could not update\n")], ["ok, no error text", "could not update"]),
        (
            [plain("", "ls: invalid option -- 'y'\n", code) for code in (1, 2)],
            ["exit 1: invalid option -- 'y'", "exit 2: invalid option -- 'y'"],
        ),
        (
            [slurm(node=Node("n1", *state, True)) for state in (("drained", "a"), ("drained", "b"), ("inval", "b"))],
            ["DRAINS, n1 drained: a", "DRAINS, n1 drained: b", "DRAINS, n1 inval"],
        ),
        ([plain("never ran\n"), plain("never ran\n", code=1)], ["exit 0, never ran", "exit 1, never ran"]),
        (
            [slurm(jobs=(Job("NODE_FAIL", 0, signal, 0),)) for signal in (0, 1)],
            ["job NODE_FAIL, no signal", "job NODE_FAIL, signal 1"],
        ),
        ([plain("a\n\na\n"), plain("a\n\nb\n")], ["line 3 is a", "b"]),
        ([plain("ok\n"), plain("no install\n", code=127)], ["ok", "exit 127, no install"]),
        ([plain("a\n"), plain("a\na\n")], ["1 × a", "2 × a"]),
        (
            [slurm(jobs=(FAILED,)), slurm(jobs=(Job("FAILED", 0, 9, 0),))],
            ["job FAILED, exit code 1", "job FAILED, signal 9"],
        ),
    ],
)
def test_a_headline_says_what_sets_a_behaviour_apart(row, expected):
    assert headlines(*row) == expected


def test_drains_are_mentioned_only_where_the_row_has_one():
    assert headlines(slurm(), slurm(node=Node("n1", "drained", "Prolog error", True))) == ["no drain", "DRAINS"]
    assert headlines(slurm()) == ["job COMPLETED"]
    assert headlines(slurm("on tmpfs\n750\n")) == ["on tmpfs, 750"]


def test_a_long_line_is_cut_at_word_borders_around_the_difference():
    for word, headline in zip(
        ("cat", "cow"), headlines(plain(f"{LONG}cat {LONG}"), plain(f"{LONG}cow {LONG}")), strict=True
    ):
        assert f"lazy dog {word} the quick" in headline
        assert set(headline.strip("…").split()) <= {word, *LONG.split()}


def test_a_difference_beyond_the_lines_that_are_weighed_is_still_quoted():
    lines = "".join(f"{number}\n" for number in range(2000))
    found = headlines(plain(f"{lines}cat\n"), plain(f"{lines}cow\n"), plain(f"{lines}cow\nmore\n"), plain("other\n"))
    assert found == [
        "0, line 2,001 is cat",
        "0, line 2,001 is cow, 2,001 lines",
        "0, 2,002 lines",
        "other",
    ]


def test_the_same_behaviour_given_twice_gets_the_same_text():
    assert headlines(plain("a\n"), plain("b\n"), plain("a\n")) == ["a", "b", "a"]


PIECES = ["a", "b", " ", "\t", "\n", "\n", "\r", "\x1b", "\xa0", "…", "ls: ", "exit 1", ", variant 1", LONG, "x" * 300]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
NODES = st.builds(
    Node, st.sampled_from(["n1", "n2"]), st.sampled_from(["idle", "down"]), st.none() | TEXTS, st.booleans()
)
JOBS = st.builds(Job, st.sampled_from(["FAILED", "PENDING"]), *[st.integers(0, 2)] * 3)
FIELDS = {
    "status": st.sampled_from([status for status in Status if status.measured]),
    "exit_code": st.sampled_from([0, 1, 2, None]),
    "stdout": TEXTS,
    "stderr": TEXTS,
    "nodes": st.none() | st.lists(NODES, max_size=2).map(tuple),
    "jobs": st.none() | st.lists(JOBS, max_size=2).map(tuple),
}


@st.composite
def rows(draw):
    """Draws behaviours that each differ from the one before in one field, often by very little."""
    row = [{name: draw(values) for name, values in FIELDS.items()}]
    if draw(st.booleans()):
        row[0] |= {"status": Status.COMPLETED, "exit_code": 0}
    for name in draw(st.lists(st.sampled_from(list(FIELDS)), min_size=1, max_size=6)):
        values = FIELDS[name]
        if isinstance(text := row[-1][name], str) and name != "status":
            edits = [text + "\n", text + " ", text + "z", text[:-1], text.replace(" ", "  ", 1)]
            values |= st.sampled_from(edits) | st.permutations(text.split("\n")).map("\n".join)
        row.append(row[-1] | {name: draw(values)})
    return list(dict.fromkeys(Behaviour(**fields) for fields in row))


@given(rows(), st.sampled_from(["slurm", "coreutils"]))
def test_different_behaviours_never_get_the_same_headline(row, subject):
    found = [summary.headline for summary in distinguishing_summaries(row, subject)]
    assert len({" ".join(headline.split()) for headline in found}) == len(row)
    assert all(headline.isprintable() and 0 < len(headline) <= HEADLINE_WIDTH for headline in found)


@pytest.mark.parametrize(
    ("texts", "cut", "expected"),
    [
        (["10\n11\n1"], [True], ["stdout cut at 1 MiB"]),
        (["10\n11\n1", "10\n11\n12\n13"], [True, True], ["stdout cut at 1 MiB"] * 2),
        (["10\n11\n1", "10\n11\n12\n"], [True, False], ["stdout cut at 1 MiB", "12"]),
        (["old\n11\n1", "new\n11\n12\n1"], [True, True], ["old", "new"]),
    ],
)
def test_no_headline_quotes_a_half_line_or_misses_one_that_lies_past_the_cut(texts, cut, expected):
    cuts = [("stdout",) * each for each in cut]
    assert [each.headline for each in distinguishing_summaries(list(map(plain, texts)), "coreutils", cuts)] == expected


def test_suites_with_the_same_counts_name_a_check_that_differs():
    def suite(*results):
        return Behaviour(Status.COMPLETED, None, "", "", checks=tuple(map(Check, "ab", results)))

    suites = suite(CheckResult.FAIL, CheckResult.PASS), suite(CheckResult.PASS, CheckResult.FAIL)
    assert [(each.headline, each.detail) for each in distinguishing_summaries(suites, "coreutils")] == [
        ("1 check fails, 1 passes, failing here: a", ""),
        ("1 check fails, 1 passes, failing here: b", ""),
    ]
