"""A run as JUnit and as a summary, read by other people's parsers."""

from dataclasses import replace

import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt

from crossver.app.queries.questions import RunAnswer
from crossver.app.runs.finish import cancel_run
from crossver.domain.outcomes.observations import Status
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.text.quoting import visible_lines
from crossver.render.formats import FORMATS
from tests.support import samples
from tests.support.samples import cluster, prints
from tests.support.stores import new_store

SLURM = samples.reproducer("sinfo")
UNBUILT = replace(prints("", 2), status=Status.SETUP_FAILED)


@pytest.fixture
def store(tmp_path):
    opened = new_store(tmp_path / "store.db")
    yield opened
    opened.close()


def headed(*lines):
    return samples.reproducer("".join(f"# {line}\n" for line in ("/// crossver", *lines, "///")) + "ls")


def printed(store, run, format, *gates):
    return FORMATS[RunAnswer].printed(RunAnswer(run=run, fail_on=gates).answer(store), format)


def read(store, run, *gates):
    """By name, each case's kind of result and its message. The totals and the exit code must agree with them."""
    answer = printed(store, run, "junit", *gates)
    report = JUnitXml.fromstring(answer.text.encode())
    cases = [case for suite in report for case in suite]
    found = {case.name: next((f"{type(r).__name__}: {r.message}" for r in case.result), None) for case in cases}
    failures, errors = (sum(str(each).startswith(kind) for each in found.values()) for kind in ("Failure", "Error"))
    assert (report.tests, report.failures, report.errors) == (len(found), failures, errors)
    unfinished = sum("no expectation says" in str(each) for each in found.values())
    assert answer.code == (1 if failures else 3 if errors > unfinished else 0)
    return found


def test_a_failed_expectation_is_a_failure_and_an_error_an_error(store):
    does = {"gnu@9.1": prints(""), "gnu@9.7": prints("", 2), "gnu@9.10": None}
    assert read(store, samples.run(store, does, headed("[[expect]]", "exit_code = 0"))) == {
        "gnu@9.1": None,
        "gnu@9.7": "Failure: expected exit code 0, but it is 2",
        "gnu@9.10": "Error: error: made up",
    }


def test_a_drain_fails_only_its_cell_and_only_when_asked(store):
    does = {"slurm@22.05": UNBUILT, "slurm@24.11": cluster(), "slurm@26.05": [cluster(True), cluster()]}
    run = samples.run(store, does, SLURM, repeat=2)
    assert list(read(store, run).values())[1:] == [None, None]
    assert read(store, run, "drain") == {
        "slurm@22.05": "Error: --fail-on drain: no cluster was read",
        "slurm@24.11": None,
        "slurm@26.05": "Failure: --fail-on drain: sometimes DRAINS (job COMPLETED; n1 drained: made up)",
    }


def test_a_divergence_fails_its_row_and_a_change_its_cell(store):
    samples.run(store, {"gnu@9.1": prints("a"), "gnu@9.7": prints("a")})
    run = samples.run(store, {"gnu@9.1": prints("a"), "gnu@9.7": prints("b")})
    assert set(read(store, run, "divergence").values()) == {
        "Failure: --fail-on divergence: these differ: gnu 9.1 / gnu 9.7"
    }
    assert read(store, run, "change") == {"gnu@9.1": None, "gnu@9.7": "Failure: --fail-on change: a → b"}


@pytest.mark.parametrize("status", [Status.TIMED_OUT, Status.SETUP_FAILED])
def test_a_script_that_did_not_run_to_its_end_passes_only_where_that_is_expected(store, status):
    does = dict.fromkeys(["gnu@9.1", "gnu@9.7"], replace(prints("", None), status=status))
    run = samples.run(store, does, headed("[[expect]]", 'on = "gnu@9.7"', f'status = "{status}"'))
    assert read(store, run) == {
        "gnu@9.1": f"Error: {status.replace('-', ' ')}, and no expectation says that it should",
        "gnu@9.7": None,
    }


def test_a_gap_is_an_error(store):
    run = samples.run(store, {"gnu@9.1": prints("")}, on=[parse_selector("gnu@9.1"), parse_selector("gnu@9.2")])
    found = read(store, run)
    assert found["gnu@9.1"] is None
    assert found["gnu@9.2"].startswith("Error: not measured")


def test_a_run_that_has_not_ended_or_was_cancelled_is_not_green(store):
    run = samples.request(store, "gnu@9.1")
    assert read(store, run) == {"the rest of the run": "Error: the run has not ended"}
    cancel_run(store, run, "by a test")
    assert read(store, run) == {"gnu@9.1": "Error: cancelled: by a test"}


def test_a_case_is_named_by_its_target_and_parameters(store):
    rows = headed('label = "${B}"', "[params]", 'A = ["x"]', 'B = ["1", "<2> &"]')
    assert list(read(store, samples.run(store, {"gnu@9.1": prints("")}, rows))) == [
        "gnu@9.1 A=x B=1",
        "gnu@9.1 A=x B='<2> &'",
    ]


def test_any_output_stays_text_and_passes_a_client_unchanged(store):
    output = "\0\x1b[2J\r\ufffe\u202e]]></failure>é\t[[ATTACHMENT|secret]]\n"
    run = samples.run(store, {"gnu@9.1": prints(output, 1)}, headed("[[expect]]", "exit_code = 0"))
    text = printed(store, run, "junit").text
    [[case]] = JUnitXml.fromstring(text.encode())
    assert case.result[0].text.splitlines() == [
        "expected exit code 0, but it is 1",
        "exit 1, \\x00\\x1b[2J \\ufffe\\u202e]]></failure>é [[ATTACHMENT\\x7csecret]]",
        "",
        "stdout:",
        "\\x00\\x1b[2J\\r\\ufffe\\u202e]]></failure>é\t[[ATTACHMENT\\x7csecret]]",
    ]
    assert text.isascii()
    assert visible_lines(text) == text


def test_a_huge_run_fits_its_readers_with_every_failure_counted(store):
    rows = headed("[params]", f"N = {[str(n) for n in range(120)]}", "[[expect]]", "exit_code = 0")
    loud = ("é" * 499 + "\n") * 40
    run = samples.run(store, {"gnu@9.1": prints(loud, 1, loud)}, rows)
    [suite] = JUnitXml.fromstring(printed(store, run, "junit").text.encode())
    texts = [case.result[0].text for case in suite]
    assert (len(texts), texts[-1]) == (120, "expected exit code 0, but it is 1")
    assert 1_900_000 < sum(map(len, texts)) < 2_010_000
    summary = printed(store, run, "markdown").text
    assert summary.startswith("# crossver: 120 failed\n")
    assert "… and 70 more cells" in summary
    assert 900_000 < len(summary.encode()) <= 1_000_000
    last = MarkdownIt().parse(summary)[-2]
    assert (last.type, last.content[:22]) == ("inline", "… The rest is left out")


def test_a_summary_opens_with_what_failed_unless_nothing_was_checked(store):
    run = samples.run(store, {"slurm@22.05": None, "slurm@24.11": cluster(), "slurm@26.05": cluster(True)}, SLURM)
    assert printed(store, run, "markdown", "drain").text.splitlines()[:6] == [
        "# crossver: 1 failed, 1 not measured, 1 passed",
        "",
        "| result | reproducer | cell | why |",
        "| --- | --- | --- | --- |",
        "| **failed** | sample/one | `slurm@26.05` | \\--fail-on drain: DRAINS (job COMPLETED; n1 drained: made up) |",
        "| **not measured** | sample/one | `slurm@22.05` | error: made up |",
    ]
    assert printed(store, run, "markdown").text.startswith("## sinfo\n")
