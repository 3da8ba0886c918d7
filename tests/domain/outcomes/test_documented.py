from dataclasses import replace

import pytest

from crossver.domain.outcomes.documented import Accord, documented
from crossver.domain.outcomes.expectations import judge
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from tests.domain.reproducers.headers import read, refusal, script
from tests.support.samples import cluster, target

MANUAL = """
[params]
HOOK = ["init", "exit", "other"]

[[documented]]
source = "man spank"
says = "the node drains"
on = "slurm@24.11"
params = { HOOK = "init" }
drained = true

[[documented]]
source = "the FAQ"
says = "it has no word on exit"
params = { HOOK = "exit" }
"""


def against_manual(behaviour, hook="init", on="slurm@24.11.5", header=MANUAL):
    return documented(read(script(header)), {"HOOK": hook}, target(on), behaviour)


def test_an_outcome_agrees_with_the_manual_or_contradicts_it():
    assert against_manual(cluster(drained=True)).accord is Accord.AGREES
    found = against_manual(cluster())
    assert found.remark == "contradicts man spank: the node drains"
    assert found.differences == ("expected a drain, but no node is drained",)


def test_the_manual_is_silent_where_no_entry_applies_or_the_entry_checks_nothing():
    assert against_manual(cluster(), on="slurm@20.11.4").remark == "not covered by man spank"
    assert against_manual(cluster(), hook="other").accord is Accord.SILENT
    assert against_manual(cluster(), hook="exit").remark == "not covered by the FAQ: it has no word on exit"


def test_one_contradicted_entry_outweighs_those_that_agree():
    header = MANUAL + '[[documented]]\nsource = "the notes"\njobs = ["FAILED"]'
    assert against_manual(cluster(drained=True), header=header).remark == "contradicts the notes"


def test_what_did_not_compile_tests_the_manual_only_if_it_says_so():
    failed = Behaviour(Status.SETUP_FAILED, 1, "", "")
    assert against_manual(failed) is None
    assert (
        against_manual(failed, header='[[documented]]\nsource = "NEWS"\nstatus = "setup-failed"').accord
        is Accord.AGREES
    )


def test_a_header_that_cites_no_manual_gets_no_mark():
    assert against_manual(cluster(), header='title = "t"') is None


@pytest.mark.parametrize(
    ("seen", "fails"),
    [
        (cluster(job="FAILED"), True),
        (cluster(job="CANCELLED"), True),
        (replace(cluster(), jobs=()), True),
        (cluster(job="COMPLETED"), False),
        (cluster(job="PENDING"), False),
    ],
)
def test_a_job_fails_if_it_ends_badly_or_is_never_made(seen, fails):
    for claimed in (True, False):
        found = against_manual(seen, header=f'[[documented]]\nsource = "m"\njob_fails = {str(claimed).lower()}')
        assert found.accord is (Accord.AGREES if claimed == fails else Accord.CONTRADICTS)


def test_a_manual_changes_neither_the_revision_nor_the_verdict():
    reproducer = read(script(MANUAL))
    assert reproducer.script.revision == read(script("")).script.revision
    assert judge(reproducer, {"HOOK": "init"}, target("slurm@24.11.5"), cluster()) is None


@pytest.mark.parametrize(
    ("toml", "body", "message"),
    [
        ("[[documented]]\ndrained = true", "srun true", "job.sh:3: this [[documented]] entry names no manual"),
        ('[[documented]]\nsource = "m"\nsay = "x"', "srun true", 'job.sh:5: unknown key "say"; did you mean "says"?'),
        ('[[documented]]\nsource = "m"\njob_fails = true', "ls", 'job.sh:5: "job_fails"'),
        ('[[expect]]\nsource = "m"', "ls", 'job.sh:4: unknown key "source"'),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(toml, body, message):
    assert refusal(script(toml, body)).startswith(message)
