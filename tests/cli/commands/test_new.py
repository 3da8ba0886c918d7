import re

import pytest

from crossver.domain.targets.model import SUBJECTS
from tests.domain.reproducers.headers import read


@pytest.mark.real
def test_each_starter_runs_as_it_is(crossver):
    crossver("new")
    crossver("new", "ls.sh", "--subject", "coreutils")
    cells = crossver.json("run", "reproducer.sh", "ls.sh", "--on", "slurm@24.11", "--on", "gnu@9.7")["cells"]
    assert [(cell["exit_code"], cell["drained"]) for cell in cells] == [(0, False), (0, True), (2, None), (2, None)]


@pytest.mark.parametrize("subject", SUBJECTS)
def test_what_a_starter_has_commented_out_is_valid(crossver, subject):
    crossver("new", "a.sh", "--subject", subject)
    reproducer = read(re.sub(r"(?m)^# # (?=\w+ = |\[)", "# ", (crossver.folder / "a.sh").read_text()))
    assert reproducer.script.subject == subject
    assert reproducer.expectations
    assert reproducer.script.includes


@pytest.mark.parametrize(
    ("name", "cause"),
    [("mine.sh", "is there already"), ("link.sh", "is there already"), ("no/a.sh", "no folder no"), ("d/", "not name")],
)
def test_nothing_is_overwritten(crossver, name, cause):
    (crossver.folder / "mine.sh").write_text("mine")
    (crossver.folder / "link.sh").symlink_to("nowhere.sh")
    assert cause in crossver("new", name, code=2).stderr
    assert (crossver.folder / "mine.sh").read_text() == "mine"
    assert sorted(path.name for path in crossver.folder.iterdir()) == ["link.sh", "mine.sh"]
