"""The rules of docs/catalogue.md, for every entry that ships."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from crossver.app.reproducers.catalogue_files import FOLDER
from crossver.app.reproducers.loading import catalogue, load, locate
from crossver.domain.targets.selectors import parse_selector
from tests.support.samples import target

PROJECT = Path(__file__).resolve().parents[2]

COREUTILS = (
    *("ls-garbage", "ls-permission", "ls-quoting-terminal", "ls-time-style-two-formats", "full-disk"),
    *("keeps-acl", "keeps-owner", "mv-exchange", "switch-link-gap", "install-stdin-twice", "date-reference-file"),
)
# A cluster takes seconds to try, so only some rows of each.
REPRESENTATIVE = [
    (COREUTILS, []),
    (["spank-missing-image"], ["HOOK=init_post_opt"]),
    (["epilog-fails", "low-memory", "sbatch-job-id", "unknown-job-id"], []),
    (["recreate-dynamic-nodes"], ["CLOUD_DNS=on", "NO_ADDR_CACHE=off"]),
    (["squeue-json-state", "job-submit-gpu-fields"], []),
]

every_entry = pytest.mark.parametrize("entry", catalogue(), ids=lambda entry: entry.id)


def test_every_script_is_an_entry_or_is_included_by_one():
    entries = locate(["catalogue"])
    included = {path.parent / include.path for path, entry in entries.items() for include in entry.script.includes}
    assert set(entries) == set(FOLDER.rglob("*.sh")) - included


def test_no_two_scripts_have_the_same_stem():
    stems = [path.stem for path in FOLDER.glob("*/*/*.sh")]
    assert stems
    assert [stem for stem in stems if stems.count(stem) > 1] == []


def test_an_entry_lies_under_its_subject_and_its_id_leaves_the_folders_out():
    for path, entry in locate(["catalogue"]).items():
        assert (entry.id, entry.script.subject) == (f"catalogue/{path.stem}", path.parent.parent.name)


@pytest.mark.parametrize("below", ["", "slurm", "slurm/hooks", "slurm/hooks/epilog-fails.sh"])
def test_entries_that_are_named_by_a_path_keep_their_ids_in_any_checkout(tmp_path, below):
    checkout = tmp_path / "crossver/catalogue"
    shutil.copytree(FOLDER / "slurm/hooks", checkout / "slurm/hooks")
    for folder in (FOLDER, checkout):
        entries = load([str(folder / below)])
        assert "catalogue/epilog-fails" in [entry.id for entry in entries]
        assert [entry.id for entry in entries if entry not in catalogue()] == []


@every_entry
def test_an_entry_asks_a_question_and_can_be_found(entry):
    assert entry.title.endswith("?")
    assert entry.tags
    assert [tag for tag in entry.tags if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", tag)] == []
    assert entry.label or not entry.params


@every_entry
def test_an_entry_expects_only_of_versions_that_it_names(entry):
    assert entry.expectations
    for expectation in entry.expectations:
        assert expectation.on
        assert [str(on) for on in map(parse_selector, expectation.on) if on.latest or not (on.low and on.high)] == []


@every_entry
def test_what_holds_only_of_condas_builds_is_not_expected_of_debians_next_version(entry):
    def covers(expectation, name):
        return any(parse_selector(on).select([target(name)]) for on in expectation.on)

    for each in entry.expectations:
        if covers(each, "gnu@9.5+conda-gnu-9.5") and not covers(each, "gnu@9.7+trixie"):
            assert not covers(each, "gnu@9.11+forky"), each.on


@every_entry
def test_an_entry_has_the_tag_vm_if_and_only_if_it_needs_one(entry):
    assert ("vm" in entry.tags) == entry.script.needs_vm


def test_no_two_entries_ask_the_same_question():
    titles = [entry.title for entry in catalogue()]
    assert [title for title in titles if titles.count(title) > 1] == []


@pytest.mark.real
@pytest.mark.parametrize(("names", "params"), REPRESENTATIVE, ids=[names[0] for names, _ in REPRESENTATIVE])
def test_a_representative_part_behaves_as_it_expects(crossver, names, params):
    cells = crossver.json("run", *names, *(f"--param={param}" for param in params))["cells"]
    assert {cell["reproducer"] for cell in cells} == {entry.id for entry in load(names)}
    assert [(cell["reproducer"], cell["params"], cell["target"]) for cell in cells if cell["verdict"] != "pass"] == []


@pytest.mark.real
@pytest.mark.parametrize(
    "entry", [["job-over-memory"], ["spank-mounts-image", "--param=IMAGE=sound"]], ids=["v1", "loop"]
)
def test_an_entry_that_needs_a_virtual_machine_behaves_as_it_expects(crossver, entry):
    """This version has only cgroup v1. Emulation is slow, so test_slurm_cgroups.py is all that tries v2."""
    [cell] = crossver.json("run", *entry, "--on", "slurm@20.11")["cells"]
    assert (cell["verdict"], cell["caveats"]) == ("pass", [])


@pytest.mark.parametrize(("rest", "table", "code"), [(0, 0, 0), (1, 0, 1), (0, 3, 3)])
def test_nightly_runs_each_part_and_fails_if_any_does(tmp_path, rest, table, code):
    (tmp_path / "scripts").mkdir()
    nightly = shutil.copy(PROJECT / "scripts/nightly.sh", tmp_path / "scripts")
    command = tmp_path / ".venv/bin/crossver"
    command.parent.mkdir(parents=True)
    command.write_text(f'#!/bin/sh\necho "$@"\n[ "$3" = --tag ] && exit {table}\nexit {rest}\n')
    command.chmod(0o755)
    done = subprocess.run([nightly, "--jobs", "2"], capture_output=True, text=True)
    assert done.returncode == code
    assert done.stdout.splitlines() == [
        f"run catalogue {part} --jobs 2"
        for part in ("--skip-tag spank-table --skip-tag vm", "--tag spank-table", "--tag vm")
    ]
    assert len(re.findall(r"after \d+ s", done.stderr)) == 3
