"""`rehearse`, on this machine and against a service."""

import json
import shutil
from pathlib import Path

import pytest

from crossver.domain.reproducers.model import Reproducer
from crossver.store import blobs
from crossver.store.reads import records
from crossver.store.schema import open_store
from tests.support.commands import Crossver

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/site"
VERSIONS = ("--from", "slurm@22.05", "--to", "slurm@24.11")
SECRET = "s3cr3t-of-the-database"
SMALL = "ClusterName=small\nSlurmctldHost=head\nNodeName=n1\nPartitionName=work Nodes=n1 Default=YES\n"


@pytest.fixture(scope="module")
def blocked(tmp_path_factory):
    """The example site, with a second fatal setting that hides behind the first, and a password."""
    crossver = Crossver(tmp_path_factory.mktemp("blocked"))
    site = shutil.copytree(EXAMPLE, crossver.folder / "site")
    with (site / "slurm.conf").open("a", newline="\r\n") as conf:
        conf.write(f"AccountingStoragePass={SECRET}\nInclude /etc/slurm/more.conf\n")
    (site / "more.conf").write_text("\nSchedulerParameters=max_job_bf=3\n")
    return crossver, crossver.json("rehearse", "site", *VERSIONS, code=1)


@pytest.mark.real
def test_every_finding_comes_from_one_run_with_its_file_line_and_words(blocked):
    _, report = blocked
    found = {(each["target"], each["severity"], each["key"], each["file"], each["line"]) for each in report["findings"]}
    assert found == {
        ("slurm@22.05.8", "fatal", "SchedulerParameters", "more.conf", 2),
        ("slurm@24.11.5", "fatal", "SchedulerParameters", "more.conf", 2),
        ("slurm@24.11.5", "fatal", "SelectType", "slurm.conf", 6),
        ("slurm@24.11.5", "ignored", "JobCredentialPrivateKey", "slurm.conf", 8),
        # The cell replaces this one's value.
        ("slurm@24.11.5", "ignored", "CgroupAutomount", "cgroup.conf", 1),
    }
    words = {each["key"]: each["message"] for each in report["findings"]}
    assert "select/cons_res" in words["SelectType"]
    assert "defunct" in words["CgroupAutomount"]
    assert (report["from"], report["to"]) == ("slurm@22.05.8", "slurm@24.11.5")
    assert {"key": "StateSaveLocation", "line": 5, "was": "/srv/slurm/state"}.items() <= next(
        each for each in report["replaced"] if each["key"] == "StateSaveLocation"
    ).items()


@pytest.mark.real
def test_a_cluster_that_does_not_start_on_the_old_version_has_no_step_called_failed(blocked):
    _, report = blocked
    assert [step["ok"] for step in report["steps"]] == [None] * 4
    assert ["does not start on Slurm 22.05.8" in each["text"] for each in report["untried"]] == [True]
    assert not any("database held" in text for text in report["not_covered"])
    jump, old_fault, new_fault = report["blockers"]
    assert ("schema is too old" in jump["message"], "No version at hand" in jump["advice"]) == (True, True)
    assert ("the upgrade is not the cause" in old_fault["advice"], new_fault["advice"]) == (True, None)


@pytest.mark.real
def test_the_report_is_read_again_from_the_record_with_its_blockers_first(blocked):
    crossver, report = blocked
    for format in ("text", "markdown"):
        text = crossver("rehearse", "--report", report["run"], "--format", format, code=1).stdout
        places = [text.index(words) for words in ("3 blockers", "is fatal", "Settings", "step by step", "Not covered")]
        assert places == sorted(places)
        assert ("/srv/slurm/state" in text) == (format == "markdown")
    assert "/srv/slurm/state" in crossver("rehearse", "--report", report["run"], "--full", code=1).stdout
    assert crossver.json("list")["rows"] == []


@pytest.mark.real
def test_a_bundle_carries_the_report_and_the_record_has_no_password(blocked, tmp_path):
    crossver, report = blocked
    crossver("events", "export", "all.bundle")
    other = Crossver(tmp_path)
    other("events", "import", str(crossver.folder / "all.bundle"))
    assert other.json("rehearse", "--report", report["run"], code=1) == report
    assert SECRET not in json.dumps(report)
    with open_store(f"sqlite:///{tmp_path}/home/store.db").read() as tx:
        definitions = blobs.get_all(tx, records.run(tx, report["run"]).request.definitions, Reproducer).values()
    files = [file.content for each in definitions for file in each.script.includes]
    assert any(b"AccountingStoragePass=REDACTED" in content for content in files)
    assert not any(SECRET.encode() in content for content in files)


@pytest.mark.real
def test_the_page_leads_with_the_blockers_and_fits_a_phone(blocked, page):
    crossver, _ = blocked
    page.set_viewport_size({"width": 360, "height": 700})
    with crossver.serving() as address:
        page.goto(f"{address.rstrip('/')}/runs")
        page.get_by_role("link", name="a rehearsal of lab").click()
        assert page.get_by_role("status").inner_text() == "Do not upgrade yet: 3 blockers."
        assert page.locator("h2").first.inner_text() == "Blockers"
        page.get_by_text("What the test cluster has in place of your settings", exact=True).click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.get_by_role("link", name="Evidence").nth(2).click()
        assert "select/cons_res" in page.locator("main").inner_text()


def small_site(crossver, more=""):
    (crossver.folder / "site").mkdir()
    (crossver.folder / "site/slurm.conf").write_text(SMALL + more)


@pytest.mark.real
def test_a_service_measures_that_a_jump_is_too_long_and_names_the_version_between(crossver, tmp_path_factory):
    small_site(crossver)
    service = Crossver(tmp_path_factory.mktemp("service"), CROSSVER_TOKEN="t" * 32)
    with service.serving() as address:
        crossver.env |= {"CROSSVER_URL": address, "CROSSVER_TOKEN": "t" * 32}
        report = crossver.json("rehearse", "site", "--from", "slurm@20.11", "--to", "slurm@24.11", code=1)
    [blocker] = report["blockers"]
    assert "from Slurm 20.11.4 to Slurm 24.11.5 cannot be made in one step" in blocker["text"]
    assert "incompatible" in blocker["message"].lower()
    assert "Slurm 22.05" in blocker["advice"]
    assert [(step["step"], step["ok"]) for step in report["steps"]] == [
        ("controller", False),
        ("nodes", None),
        ("clients", None),
    ]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A site with much that a cell replaces, and a job that has no #SBATCH line."""
    crossver = Crossver(tmp_path_factory.mktemp("awkward"))
    small_site(
        crossver, "SwitchType=switch/cray_aries\nJobSubmitPlugins=our_own\nEpilog=/opt/clean\nNodeName=gpu_1 CPUs=2\n"
    )
    (crossver.folder / "where.sh").write_text("#!/bin/sh\nhostname\n")
    return crossver.json("rehearse", "site", *VERSIONS, "--job", "where.sh", code=1)


@pytest.mark.real
def test_a_plugin_that_the_cell_replaces_is_fatal_if_the_new_version_has_dropped_it(awkward):
    [finding] = awkward["findings"]
    assert (finding["target"], finding["severity"], finding["line"]) == (awkward["to"], "fatal", 5)
    assert "switch/cray_aries" in finding["message"]


@pytest.mark.real
def test_the_sites_own_code_that_a_cell_lacks_is_named_and_all_else_is_tried(awkward):
    not_covered = " ".join(awkward["not_covered"])
    assert "not loaded: JobSubmitPlugins (slurm.conf:6)" in not_covered
    assert "not run: Epilog (slurm.conf:7)" in not_covered
    assert awkward["untried"] == []


@pytest.mark.real
def test_a_job_without_options_is_submitted_too(awkward):
    assert {cell["stdout"] for cell in awkward["cells"] if cell["stage"] != "midway"} == {"n1\n"}


@pytest.mark.real
def test_a_downgrade_from_the_latest_version_gets_no_verdict(crossver):
    small_site(crossver)
    report = crossver.json("rehearse", "site", "--from", "slurm@latest", "--to", "slurm@20.11", code=3)
    assert ["cannot be downgraded" in each["text"] for each in report["untried"]] == [True]


@pytest.mark.real
def test_a_version_that_no_source_has_is_not_a_pass(crossver):
    small_site(crossver)
    report = crossver.json("rehearse", "site", "--from", "slurm@19.05", "--to", "slurm@21.08", code=3)
    assert {gap["selector"] for gap in report["gaps"]} == {"slurm@19.05", "slurm@21.08"}
    assert (report["blockers"], report["findings"], report["steps"]) == ([], [], [])


@pytest.mark.parametrize(
    ("more", "arguments", "message"),
    [
        ("", ("gone", *VERSIONS), "gone: no such folder"),
        ("", ("site/slurm.conf", *VERSIONS), "site/slurm.conf: not a folder"),
        ("", (".", *VERSIONS), "there is no slurm.conf"),
        ("Include slurm.conf\n", ("site", *VERSIONS), "site/slurm.conf:5: this Include is circular"),
        ("Include /etc/passwd\n", ("site", *VERSIONS), "site/slurm.conf:5:"),
        ("MaxJobCount={{ jobs }}\n", ("site", *VERSIONS), "site/slurm.conf:5: this is a template"),
        ("", ("site", *VERSIONS, "--job", "gone.sbatch"), "gone.sbatch: cannot be read"),
        ("", ("site", "--from", "slurm", "--to", "slurm@24.11"), "is not one version of Slurm"),
        ("", ("site", "--from", "gnu@9.1", "--to", "slurm@24.11"), "is not one version of Slurm"),
        ("", ("site", "--from", "slurm@24.11", "--to", "slurm@22.05"), "cannot be downgraded"),
        ("", ("site", "--from", "slurm@24.11", "--to", "slurm@24.11"), "to the same version"),
        ("", ("site", "--to", "slurm@24.11"), "give a folder and two versions"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(crossver, more, arguments, message):
    small_site(crossver, more)
    assert message in crossver("rehearse", *arguments, code=2).stderr
