import hashlib

import pytest

from crossver.domain.reproducers.model import Include, substitute
from tests.domain.reproducers.headers import read, script
from tests.domain.reproducers.test_header import WHOLE


def revision(toml, body="srun true", **options):
    return read(script(toml, body), **options).script.revision


def test_a_revision_never_changes_its_encoding():
    """Stores keep revisions: another digest here would make every recorded outcome stale."""
    body = hashlib.sha256(b"ls\n").hexdigest()
    encoded = f'{{"body":"{body}","subject":"coreutils"}}'
    assert read("ls\n").script.revision == hashlib.sha256(encoded.encode()).hexdigest()
    assert revision(WHOLE) == "a3b248ad0d245e11fea40aead7b28f304e43b85bb2646d151117d990421ba07a"


@pytest.mark.parametrize(
    "toml",
    [
        'title = "x"\ntags = ["y"]\nname = "z"',
        'targets = "slurm@24.11"\nsetup_timeout = 5',
        '[params]\nA = ["1"]\n[[expect]]\ndrained = true',
        'unordered = true\n[[mask]]\nname = "a"\npattern = "b"',
        'subject = "slurm"\nuser = "tester"\ntimeout = 60\npackages = []\n[slurm]\nnodes = 1\nstarted = 1',
    ],
)
def test_what_does_not_run_leaves_the_revision_alone(toml):
    assert revision(toml) == read("#!/bin/sh\nsrun true\n").script.revision


def test_all_that_runs_is_in_the_revision():
    headers = ["", 'subject = "coreutils"', 'setup = "x"', 'user = "root"', "timeout = 5", 'include = "a"']
    headers += ['include = "b"', "slurm.nodes = 2", "slurm.started = 0", "slurm.conf.A = 1", 'slurm.plugstack = "x"']
    headers += ["terminal = true"]
    revisions = [*map(revision, headers), revision("", "srun false")]
    for other in (Include("a", b"other"), Include("a", b"data", executable=True)):
        revisions.append(revision('include = "a"', read_includes=lambda _, other=other: [other]))
    assert len(set(revisions)) == len(revisions)


def test_the_order_of_includes_and_settings_is_not_in_the_revision():
    one = revision('include = ["a", "b"]\nslurm.conf = { A = 1, B = 2 }')
    assert one == revision('include = ["./b", "a"]\nslurm.conf = { B = "2", A = "1" }')


def test_a_row_without_a_label_is_called_by_its_parameters():
    found = read(script('[params]\nB = ["1"]\nA = ["2"]'))
    assert found.label_of({"A": "2", "B": "1"}) == "B=1 A=2"


def test_a_value_is_substituted_once_and_as_it_is():
    assert substitute("${A} $A", {"A": r"${B}\1", "B": "no"}) == r"${B}\1 $A"
