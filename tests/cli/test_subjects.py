"""A subject that only crossver.toml defines."""

import re
import shutil
from pathlib import Path

import pytest

from tests.domain.reproducers.headers import read
from tests.support.commands import Crossver

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def declared(tmp_path):
    shutil.copytree(EXAMPLES / "bash", tmp_path / "bash")
    return Crossver(tmp_path, CROSSVER_CONFIG=str(tmp_path / "bash/crossver.toml"))


@pytest.mark.parametrize("command", ["worker --on bsah", "diff bash bsah", "list --subject bsah", "run typo.sh"])
def test_a_typo_is_a_wrong_call(declared, command):
    (declared.folder / "typo.sh").write_text('# /// crossver\n# subject = "bsah"\n# ///\ntrue\n')
    said = declared(*command.split(), code=2).stderr
    assert 'did you mean "bash"?' in said
    assert said.startswith("typo.sh:2: ") == ("typo.sh" in command)


def test_a_starter_is_written_for_it(declared):
    declared("new", "a.sh", "--subject", "bash")
    reproducer = read(re.sub(r"(?m)^# # (?=\w+ = |\[)", "# ", (declared.folder / "a.sh").read_text()))
    assert (reproducer.script.subject, len(reproducer.expectations)) == ("bash", 1)


@pytest.mark.real
def test_bash_differs_between_two_suites_and_the_answer_needs_no_file(declared, crossver, tmp_path):
    on = "--on", "bash+bash-bullseye", "--on", "bash+bash-bookworm"
    cells = declared.json("run", "bash/ampersand.sh", "--accept", *on)["cells"]
    assert [(cell["target"][:8], cell["stdout"], cell["verdict"]) for cell in cells] == [
        ("bash@5.1", "owner: R&D\n", "pass"),
        ("bash@5.2", "owner: RNAMED\n", "pass"),
    ]
    asked = declared.json("ask", "x='a b'; echo ${x@Q} $BASH_VERSION", *on)["cells"]
    assert [cell["stdout"].partition("(")[0] for cell in asked] == [f"'a b' {cell['target'][5:]}" for cell in cells]
    assert len(crossver.json("diff", "bash@5.1", "bash@5.2")["differences"]) == 1
    with crossver.serving() as url:
        laptop = Crossver(tmp_path, CROSSVER_URL=url, CROSSVER_HOME=str(tmp_path / "laptop"))
        assert "RNAMED" in laptop("show", "bash/ampersand.sh", "--on", "bash@5.2+bash-bookworm").stdout
        assert 'did you mean "bash"?' in laptop("ask", "true", "--on", "bsah", code=2).stderr
    assert not (tmp_path / "laptop").exists()
