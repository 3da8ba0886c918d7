import pytest

from crossver.app.reproducers.accepting import amended
from crossver.domain.outcomes.expectations import judge
from crossver.domain.outcomes.model import Outcome
from crossver.domain.reproducers.acceptance import Measured, amend
from tests.domain.reproducers.headers import read, refusal, script
from tests.support.samples import target
from tests.support.suites import suite

GNU, UUTILS = target("gnu@9.1"), target("uutils@0.0.17")


def with_entry(toml):
    return script(f'checks = "tap"\n[[expect]]\n{toml}', "ls")


def accepted(text, seen):
    cells = [Measured({}, on, Outcome(first), others) for on, (first, *others) in seen.items()]
    return amended(text.encode(), read(text), amend(read(text), cells), cells)[0].decode()


@pytest.mark.parametrize(
    ("entry", "seen", "failure"),
    [
        ('checks.pass = "a"', suite(a="pass", b="fail"), None),
        ('checks.pass = "a"', suite(b="pass"), 'expected the check "a" to pass, but it is missing'),
        ('checks.fail = "b"\nother_checks = "pass"', suite(a="pass", b="fail"), None),
        ('checks.fail = "b"', suite(b="pass"), 'expected the check "b" to fail, but it passes'),
        ('checks.flaky = "b"\nother_checks = "pass"', suite(a="pass", b="fail"), None),
        ('other_checks = "pass"', suite(a="skip"), 'expected the check "a" to pass, but it is skipped'),
        ("checks_at_least = 2", suite(a="pass"), "expected at least 2 checks, but found 1"),
        ('other_checks = "pass"', suite(2, a="pass"), "expected the suite to end properly, but: the suite died"),
        ("suite_error = true", suite(2, a="pass"), None),
        ("suite_error = true", suite(a="pass"), "expected a suite error"),
    ],
)
def test_an_entry_judges_single_checks(entry, seen, failure):
    failures = judge(read(with_entry(entry)), {}, GNU, seen).failures
    assert [each[: len(failure or "")] for each in failures] == ([failure] if failure else [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (with_entry("exit_code = 0"), 'job.sh:5: with "checks", "exit_code" is not compared'),
        (with_entry('checks.failed = "a"'), 'did you mean "fail"?'),
        (with_entry('checks = { pass = "a", fail = "a" }'), "named twice"),
        (with_entry('status = "setup-failed"\nother_checks = "pass"'), "no check runs"),
        (script('[[expect]]\nother_checks = "pass"', "ls"), "needs a script that reports checks"),
    ],
)
def test_an_entry_that_could_never_hold_is_refused(text, words):
    assert words in refusal(text)


def test_accepting_a_large_suite_names_only_the_exceptions_and_is_stable():
    passing = {f"check {number}": "pass" for number in range(5000)}
    odd = 'it\'s "odd" /// \x1b'
    seen = {
        GNU: [suite(**passing), suite(**passing | {"check 7": "fail"})],
        UUTILS: [suite(5002, **passing | {odd: "fail"})],
    }
    text = accepted(script('checks = "tap"', "ls"), seen)
    assert [(dict(e.checks), e.other_checks, e.checks_at_least, e.suite_error) for e in read(text).expectations] == [
        ({"flaky": ("check 7",)}, "pass", 5000, False),
        ({"fail": (odd,)}, "pass", 5001, True),
    ]
    assert accepted(text, seen) == text


def test_accepting_narrows_an_entry_that_one_check_contradicts():
    text = accepted(with_entry('other_checks = "pass"'), {GNU: [suite(a="pass")], UUTILS: [suite(a="fail")]})
    assert [(entry.on, dict(entry.checks)) for entry in read(text).expectations] == [
        (("gnu", "busybox"), {}),
        (("uutils@0.0.17",), {"fail": ("a",)}),
    ]
