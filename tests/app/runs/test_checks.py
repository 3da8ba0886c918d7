"""Changes, flakiness, diffs, --fail-on and JUnit work on single checks. The suites' results are made up."""

import pytest
from click import unstyle
from junitparser import JUnitXml

from crossver.app.queries import diffs
from crossver.app.queries.changes import changes_of, news_of
from crossver.app.queries.questions import Diff, RunAnswer
from crossver.app.runs import junit_checks
from crossver.app.runs.reports import report_of
from crossver.app.schedules.message import message_of
from crossver.domain.outcomes.effects import effect_of
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.targets.selectors import parse_selector
from crossver.render.formats import FORMATS
from crossver.store.events import integrity
from crossver.web.exports import badge_of
from tests.support import samples, suites
from tests.support.stores import new_store
from tests.support.suites import suite

OLD, NEW = "gnu@9.1", "gnu@9.7"


@pytest.fixture
def record(tmp_path):
    store = new_store(tmp_path / "store.db")
    yield store
    store.close()


def night(store, does, *header, **options):
    return samples.run(store, does if isinstance(does, dict) else {OLD: does}, suites.reproducer(*header), **options)


def with_a_flaky_check(**results):
    return [suite(coin=side, **results) for side in ("fail", "pass")]


def changed(store, run):
    return [(each.name, each.before, each.after) for change in changes_of(store, run) for each in change.checks]


def printed(store, run, format="text", *fail_on):
    return FORMATS[RunAnswer].printed(report_of(store, run, fail_on), format)


def test_a_change_names_its_checks_with_those_that_break_first(record):
    night(record, suite(a="fail", b="pass", c="pass", d="pass"))
    run = night(record, suite(a="pass", b="fail", d="pass"))
    assert changed(record, run) == [("b", "pass", "fail"), ("c", "pass", "missing"), ("a", "fail", "pass")]
    assert "b: pass → fail, and 2 more checks" in message_of(news_of(record, run)).body


def test_a_check_that_is_always_flaky_neither_hides_nor_repeats_another_s_change(store):
    nights = [night(store, with_a_flaky_check(a=a), repeat=2) for a in ("pass", "pass", "fail", "fail", "pass")]
    assert [changed(store, run) for run in nights] == [[], [], [("a", "pass", "fail")], [], [("a", "fail", "pass")]]
    assert integrity.verify(store).faults == []


def test_a_check_that_was_seen_to_be_flaky_is_no_change_when_it_goes_one_way_twice(record):
    night(record, suite(coin="pass", a="pass"))
    assert changed(record, night(record, with_a_flaky_check(a="pass"))) == []
    assert changed(record, night(record, suite(coin="fail", a="pass"))) == []
    assert changed(record, night(record, suite(coin="fail", a="fail"))) == [("a", "pass", "fail")]


def test_a_suite_that_dies_by_chance_is_no_change_and_one_that_always_does_is(record):
    whole, dead = suite(a="pass", b="pass"), suite(2, a="pass")
    night(record, {OLD: whole, NEW: whole})
    [change] = changes_of(record, night(record, {OLD: [dead, whole], NEW: dead}))
    assert (str(change.targets[0]), change.effect) == (NEW, "now-fails")
    assert change.summary == "b: pass → suite error, b: missing"


def test_a_diff_sets_a_flaky_check_apart_from_a_steady_difference(record):
    night(record, {OLD: with_a_flaky_check(a="pass"), NEW: suite(coin="fail", a="fail")}, repeat=2)
    [category] = diffs.diff(record, parse_selector(OLD), parse_selector(NEW)).categories
    assert (category.name, category.cards[0].differences[0].summary) == ("now fails", "a: pass → fail")


@pytest.mark.parametrize(
    ("before", "after", "effect"),
    [
        (suite(a="fail", b="pass"), suite(a="pass", b="fail"), "now-fails"),
        (suite(a="fail"), suite(a="pass"), "now-works"),
        (suite(a="fail", b="pass"), suite(a="skip", b="pass"), "differs"),
        (suite(a="fail", b="pass"), suite(b="pass"), "differs"),
        (suite(2, a="pass"), suite(a="pass", b="fail"), "differs"),
        (suite(a="fail", b="pass"), suite(a="pass"), "differs"),
    ],
)
def test_a_failure_that_is_only_skipped_or_gone_is_not_called_mended(before, after, effect):
    assert effect_of(before, after) == effect


@pytest.mark.parametrize(
    ("does", "header", "code"),
    [
        (suite(a="pass", b="skip"), (), 0),
        (suite(a="fail"), (), 1),
        (with_a_flaky_check(), (), 1),
        (suite(2, a="pass"), (), 1),
        (Behaviour(Status.SETUP_FAILED, 1, "", "no"), (), 1),
        (suite(a="fail"), ("[[expect]]", 'checks.fail = "a"'), 0),
        (suite(a="fail", b="fail"), ("[[expect]]", 'checks.fail = "a"'), 1),
        (with_a_flaky_check(), ("[[expect]]", 'checks.flaky = "coin"'), 0),
    ],
)
def test_fail_on_check_fails_for_what_the_header_does_not_expect(record, does, header, code):
    run = night(record, does, *header, repeat=2)
    assert [printed(record, run, "text", *each).code for each in ((), ("check",))] == [0, code]


def test_fail_on_check_cannot_pass_a_run_that_has_no_checks(record):
    assert printed(record, samples.run(record, {OLD: samples.prints("")}), "text", "check").code == 3


def test_a_flaky_check_is_no_divergence(record):
    run = night(record, {OLD: with_a_flaky_check(a="pass"), NEW: suite(coin="fail", a="pass")}, repeat=2)
    answer = printed(record, run, "text", "divergence")
    assert answer.code == 0
    assert 'flaky: the check "coin" did not do the same each time' in answer.text


DIFFERENT = {
    OLD: suite(always="fail", gone="pass", good="pass", skips="skip", worse="pass"),
    NEW: suite(always="fail", good="pass", skips="skip", worse="fail"),
    "gnu@9.9": Behaviour(Status.SETUP_FAILED, 1, "", "no"),
}


def test_the_table_starts_with_what_fails_and_counts_what_passes_everywhere(record):
    assert (
        "gnu 9.1  gnu 9.7  gnu 9.9  check\n"
        "pass     fail     not run  worse\n"
        "fail     fail     not run  always\n"
        "pass     missing  not run  gone\n"
        "skip     skip     not run  skips\n"
        "1 other check passes wherever the suite ran\n"
    ) in unstyle(printed(record, night(record, DIFFERENT)).text)


def test_versions_that_fail_alike_are_not_only_called_the_same(record):
    run = night(record, dict.fromkeys((OLD, NEW), suite(2, a="fail")))
    summary = report_of(record, run).answer.sections[0].summary
    assert summary.startswith("the same on both targets, 1 failing check, the suite did not end properly in 2 cells")


def test_junit_has_a_case_for_each_check_of_each_cell(record, monkeypatch):
    run = night(record, DIFFERENT, "[[expect]]", 'on = "gnu@9.7"', 'checks.fail = "always"')

    def cases():
        xml = {each.name: each for each in JUnitXml.fromstring(printed(record, run, "junit").text.encode())}
        return [(case.name, *(each._tag for each in case.result)) for case in xml[f"sample/one {NEW}"]]

    listed = [("worse", "failure"), ("always", "skipped"), ("gone", "skipped"), ("skips", "skipped")]
    assert cases() == [*listed, ("good",)]
    monkeypatch.setattr(junit_checks, "MAX_CASES", 5)
    assert cases() == [*listed, ("the checks that pass on every target",)]


def test_a_name_that_varies_from_run_to_run_is_no_check_that_vanished(record):
    night(record, suite(a="pass", port1="pass"))
    assert changed(record, night(record, [suite(a="pass", port2="pass"), suite(a="pass", port3="pass")])) == []
    assert ("a", "pass", "missing") in changed(record, night(record, [suite(port4="pass"), suite(port5="pass")]))


@pytest.mark.parametrize(
    ("does", "badge", "heading"),
    [
        (suite(a="pass"), "the same on 2 versions (gnu 9.1, 9.7)", "2 passed"),
        (suite(a="fail"), "checks fail on 2 of 2 versions", "2 with failing checks"),
        (suite(2, a="pass"), "suite error on 2 of 2 versions", "2 unfinished"),
    ],
)
def test_versions_that_fail_alike_pass_neither_on_a_badge_nor_in_a_job_s_summary(record, does, badge, heading):
    run = night(record, dict.fromkeys((OLD, NEW), does))
    assert badge_of(report_of(record, run).answer).message == badge
    assert printed(record, run, "markdown", "divergence").text.partition("\n")[0].endswith(f"crossver: {heading}")


def test_junit_has_an_error_for_a_suite_that_died_in_an_earlier_repeat(record):
    run = night(record, [suite(2, a="pass"), suite(a="pass", b="pass")], repeat=2)
    assert JUnitXml.fromstring(printed(record, run, "junit").text.encode()).errors == 1


@pytest.mark.parametrize("format", ["text", "json"])
def test_a_diff_says_that_a_suite_died_alike_on_both_sides(record, format):
    night(record, dict.fromkeys((OLD, NEW), suite(2, a="pass")))
    found = diffs.diff(record, parse_selector(OLD), parse_selector(NEW))
    assert found.summary.startswith("1 cell compared (1 only up to a suite error on both sides), 0 different")
    assert "the suite died midway" in FORMATS[Diff].printed(found, format).text


def test_checks_are_not_said_to_pass_on_a_target_that_could_not_be_measured(record):
    run = night(record, {OLD: suite(a="pass"), NEW: suite(a="pass"), "gnu@9.9": None})
    assert "1 check passes wherever the suite ran" in printed(record, run).text


def test_adding_checks_to_a_header_is_not_called_a_failure():
    assert effect_of(samples.prints("1..1\nok - a\n"), suite(a="pass")) == "differs"
