"""The files in reports/ were written by bats 1.8, prove with Test::More, pytest 9 and ctest 3.25."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossver.domain.checks import reports, suites
from crossver.domain.checks.model import results_of
from crossver.domain.checks.suites import suite_of
from crossver.domain.outcomes.normalise import normalise
from crossver.domain.outcomes.observations import Cluster, Job, Limit, Node, Status
from crossver.domain.outcomes.summary import summary_of
from crossver.domain.reproducers.model import Mask
from crossver.store import blobs
from tests.support.suites import observed

REPORTS = Path(__file__).with_name("reports")
BATS = {"adds": "pass", "issue #12 fails": "fail", "skipped": "skip", "5 is a number": "pass"}


def written(name):
    return suite_of(observed((REPORTS / name).read_bytes(), exit_code=int(name != "prove-timer.tap")))


def results(text, *masks):
    return results_of(suite_of(observed(text), masks).checks)


@pytest.mark.parametrize(("file", "prefix"), [("bats.tap", ""), ("bats13.tap", ""), ("bats.xml", "a.bats::")])
def test_each_format_of_bats_gives_the_same_checks_without_timings(file, prefix):
    found = written(file)
    assert (results_of(found.checks), found.errors) == ({prefix + name: BATS[name] for name in BATS}, ())
    assert "hello" in found.messages[f"{prefix}issue #12 fails"]


def test_prove_gives_each_file_with_its_checks_and_subtests():
    found = written("prove.tap")
    of_a = {
        "first": "pass",
        "second # x": "fail",
        "check 3": "pass",
        "inner": "fail",
        "inner > one": "pass",
        "inner > two": "fail",
        "check 5": "skip",
        "todo fails": "skip",
        "todo passes": "pass",
    }
    files = dict(zip("abcdef", ("fail", "fail", "skip", "fail", "pass", "fail"), strict=True))
    assert results_of(found.checks) == {
        **{f"t/a.t: {name}": result for name, result in of_a.items()},
        **{f"t/{name}.t": result for name, result in files.items()},
        **dict.fromkeys(["t/b.t: first", "t/e.t: first", "t/f.t: fine"], "pass"),
    }
    assert found.errors == ("t/b.t: the suite died midway: it planned 3 checks, but reported 1",)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("prove-quiet.tap", {"t/a.t": "fail", "t/c.t": "skip", "t/e.t": "pass"}),
        ("prove-timer.tap", {"t/e.t": "pass", "t/e.t: first": "pass"}),
        ("ctest.xml", {"good": "pass", "bad": "fail", "absent": "error", "off": "skip", "skips": "skip"}),
    ],
)
def test_a_runner_s_own_verdicts_are_kept(file, expected):
    assert (results_of(written(file).checks), written(file).errors) == (expected, ())


def test_a_suite_that_pytest_could_not_collect_did_not_end_properly():
    found = written("pytest-collection.xml")
    assert results_of(found.checks) == {"test_b": "error"}
    assert found.errors[0].endswith("pytest could not collect every test")


def test_a_pytest_test_is_one_check_whichever_of_its_phases_fail():
    found = written("pytest.xml")
    expected = {"ok": "pass", "bad": "fail", "xfail": "skip", "xpass": "pass", "skip": "skip"}
    expected |= dict.fromkeys(["up", "down", "both"], "error")
    assert results_of(found.checks) == {f"test_a::test_{name}": result for name, result in expected.items()}
    assert all(words in found.messages["test_a::test_both"] for words in ("assert 0", "teardown"))


LAUGHS = '<!DOCTYPE a [<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;">]><testsuite><testcase name="&b;"/></testsuite>'
OUTSIDE = '<!DOCTYPE a [<!ENTITY x SYSTEM "missing-file">]><testsuite><testcase name="a">&x;</testcase></testsuite>'


@pytest.mark.parametrize(
    ("observation", "error"),
    [
        (observed("1..3\nok 1 a\n"), "died midway: it planned 3 checks, but reported 1"),
        (observed("1..1\nok 1 a\nok 2 b\n"), "planned 1 check, but reported 2"),
        (observed("ok 1 a\n"), "no plan"),
        (observed("ok 1 a\nok 1 b\n1..1\n"), "no plan"),
        (observed("1..3\nok 1 a\nok 2 b\nok 2 b\n"), "repeats or skips"),
        (observed("1..1\nok 1 a\nBail out! no database\n"), "bailed out"),
        (observed((REPORTS / "prove-bail.tap").read_bytes()), "bailed out"),
        (observed("t/a.t .. \n1..1\nok 1 a\n"), "prove gave no verdict"),
        (observed("1..0 # SKIP nothing\n"), "no checks"),
        (observed("okay\n1234 files\n"), "neither TAP nor JUnit"),
        (observed(""), "stdout is empty"),
        (observed("1..1\nok 1 a\n", exit_code=139), "exited with 139, although no check failed"),
        (observed("1..1\nok 1 a\n", limits_hit=(Limit.OUTPUT,)), "cut off after"),
        (observed({}), "no report"),
        (observed({"a.tap": "1..1\nok a", "b.tap": ""}), "b.tap: the file is empty"),
        (observed({"r.xml": "<testsuite/>"}), "no checks"),
        (observed({"r.xml": "<html><p/></html>"}), "neither TAP nor JUnit"),
        (observed({"r.xml": '<testsuite><testcase name="a"/><testcase na'}), "broken or cut off"),
        (observed({"r.xml": '<?xml version="1.0" encoding="nonsense"?><testsuite/>'}), "broken or cut off"),
        (observed({"r.xml": '<testsuite errors="1"><testcase name="a"/></testsuite>'}), "in no test case"),
        (observed({"r.xml": (REPORTS / "pytest-interrupted.xml").read_bytes()}), "died midway"),
        (observed({"r.xml": LAUGHS}), "DOCTYPE"),
        (observed({"r.xml": OUTSIDE}), "DOCTYPE"),
        (observed({"r.xml": "<a>" * 20_000}), "broken or cut off"),
    ],
)
def test_a_suite_that_did_not_end_properly_never_looks_like_a_pass(observation, error):
    seen = normalise(observation).behaviour
    assert any(error in each for each in seen.suite_errors), seen.suite_errors
    assert str(summary_of(seen, "coreutils")).startswith("suite error")


def test_a_suite_that_timed_out_keeps_the_checks_that_it_reported():
    seen = normalise(observed("1..2\nok 1 a\n", None, Status.TIMED_OUT)).behaviour
    assert (str(summary_of(seen, "coreutils")), seen.suite_ended) == ("timed out, 1 check passes", False)


def test_order_numbers_chatter_messages_and_the_exit_code_are_not_compared():
    one = observed("1..2\nok 1 a in 3ms\nnot ok 2 b in 4ms\n# at 12:00\n", exit_code=1)
    other = observed("starting\r\nnot ok 1 - b\r\n# at 13:00\r\nok 2 - a\r\n1..2\r\n", exit_code=2)
    assert normalise(one).behaviour == normalise(other).behaviour


def test_of_a_cluster_only_the_unusable_nodes_are_compared():
    def seen(state, *jobs):
        nodes = Node("n1", state, None, state == "drained"), Node("n2", "idle", None, False)
        cluster = Cluster(nodes, tuple(Job(job, 0, 0, 0) for job in jobs), True)
        return normalise(observed("1..1\nok a", cluster=cluster)).behaviour

    assert seen("idle", "COMPLETED") == seen("mixed", "CANCELLED", "RUNNING")
    assert [str(summary_of(seen(state), "slurm")) for state in ("idle", "drained")] == [
        "1 check passes (no drain)",
        "DRAINS (n1 drained; 1 check passes)",
    ]


def test_no_check_is_lost_to_another_of_the_same_name():
    assert results("1..3\nok a\nnot ok a\nok a (2)") == {"a": "pass", "a (3)": "fail", "a (2)": "pass"}
    assert results({"x": "1..2\nok a\nok b", "y": "1..1\nnot ok a"}) == {"x: a": "pass", "b": "pass", "y: a": "fail"}
    assert len(results(f"1..2\nok {'a' * 400}1\nok {'a' * 400}2")) == 2


def test_masks_apply_to_each_name_even_if_a_pattern_could_join_two():
    assert list(results("1..2\nok in /tmp/tmp.aB3dE5gH9j\nok port 80", Mask("n", r"\d+$"))) == [
        "in /tmp/tmp.<temporary>",
        "port <n>",
    ]
    assert list(results("1..2\nok a 1\nok b 2", Mask("n", r"\d\s*"))) == ["a <n>", "b <n>"]


def test_tap_that_a_message_quotes_is_no_check():
    text = "1..1\nnot ok 1 a\n  ---\n  output: |\n    ok 1 quoted\n    Bail out!\n  ...\n# ok 2 comment\n"
    assert (results(text), suite_of(observed(text)).errors) == ({"a": "fail"}, ())


def test_streams_that_follow_each_other_each_have_a_plan():
    found = suite_of(observed("1..1\nok 1 a\nok 1 b\n1..1\n1..1\nok 1 c\n"))
    assert (len(found.checks), found.errors) == (3, ())


def test_coloured_output_does_not_make_xml_unreadable():
    text = '<testsuite><testcase name="a"><failure>&#27;[31m\x1b[0m</failure></testcase></testsuite>'
    assert results({"r.xml": text}) == {"a": "fail"}


@pytest.mark.parametrize("text", ["ok\n" * 11, "<testsuite>" + '<testcase name="a"/>' * 11])
def test_reading_stops_at_the_limit_on_checks(text, monkeypatch):
    monkeypatch.setattr(suites, "MAX_CHECKS", 10)
    found = suite_of(observed({"a": text, "b": text}))
    assert len(found.checks) == 10 < reports.MAX_CHECKS
    assert [error.partition(";")[0] for error in found.errors] == ["a: reading stopped at the limit of 10 checks"]


PIECES = [
    *("ok", "not ok", " ", "    ", "\n", "1", "1..2", "9" * 5000, "#", "\\#", " # TODO", " # skip", "  ---", "  ..."),
    *("Bail out!", "# Subtest: ", "t/a.t .. ", "skipped: ", "\0", "٣", "\x0c", "<testsuite>", "<testcase>", "<error/>"),
    *('<testcase name=" ">', "</testcase>", "</testsuite>", "&#0;"),
]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([each.encode() for each in PIECES]) | st.binary(max_size=3), max_size=30))
def test_any_report_gives_a_behaviour_that_can_be_stored(pieces):
    seen = normalise(observed({"report": b"".join(pieces)})).behaviour
    names = [check.name for check in seen.checks]
    assert names or seen.suite_errors
    assert names == sorted(set(filter(None, names)))
    assert blobs.decode(seen.content, type(seen)) == seen
