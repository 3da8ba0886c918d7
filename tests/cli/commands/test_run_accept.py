import os
import signal

import pytest

from tests.support.commands import Crossver, processes_with
from tests.support.servers import wait_until

real = pytest.mark.real
TWO = ("--on", "gnu@9.1", "--on", "busybox@1.37")


@real
def test_accept_mends_a_header_and_show_gives_the_new_verdicts(crossver):
    case = crossver.write("missing.sh", "ls missing", "[[expect]]  # GNU's code\nexit_code = 2")
    path = crossver.folder / case
    path.chmod(0o751)
    (crossver.folder / "cases" / "link.sh").symlink_to("missing.sh")
    before = crossver.json("run", "cases/link.sh", *TWO, code=1)
    done = crossver("run", "--accept", "cases/link.sh", *TWO)
    assert "cases/link.sh:2: this entry is narrowed to leave out busybox 1.37.0: expected exit code 2" in done.stderr
    assert "FAIL" not in done.stdout
    cells = crossver.json("show", "link")["cells"]
    assert [(cell["verdict"], cell["revision"]) for cell in cells] == [("pass", before["cells"][0]["revision"])] * 2
    assert 'on = ["gnu", "uutils", "busybox@1.30", ' in path.read_text()
    assert path.stat().st_mode & 0o777 == 0o751
    written = path.stat()
    assert "unchanged" in crossver("run", "--accept", "cases/link.sh", *TWO).stderr
    assert path.stat().st_mtime_ns == written.st_mtime_ns
    assert sorted(each.name for each in path.parent.iterdir()) == ["link.sh", "missing.sh"]


@real
def test_a_flaky_cell_is_skipped_and_named(crossver):
    case = crossver.write("dice.sh", '[ "$K" = still ] || od -N8 /dev/urandom', '[params]\nK = ["still", "dice"]')
    done = crossver("run", "--accept", case, "--on", "gnu@9.1", "--repeat", "2", code=3)
    assert "skipped gnu 9.1 (K=dice): flaky" in done.stderr
    assert [cell["verdict"] for cell in crossver.json("show", "dice")["cells"]] == ["pass", None]


@real
def test_a_file_edited_during_the_run_is_refused_and_the_others_are_accepted(crossver):
    seconds = f"600.{os.getpid()}"
    slow = crossver.folder / crossver.write("slow.sh", f"sleep {seconds}")
    other = crossver.folder / crossver.write("other.sh", "true")
    with crossver.started("run", "--accept", "cases", "--on", "gnu@9.1") as command:
        [sleeper] = wait_until(lambda: processes_with(seconds))
        slow.write_text(edited := slow.read_text() + "\n")
        os.kill(sleeper, signal.SIGKILL)
        assert "slow.sh: nothing is accepted: it was edited since the run began" in command.communicate()[1]
    assert command.returncode == 2
    assert slow.read_text() == edited
    assert "[[expect]]" in other.read_text()


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["cases/a.sh", "--detach"], {}, "--detach does not wait"),
        (["cases/a", "--recorded"], {}, "--recorded runs what the store has"),
        (["cases/a.sh"], {"CROSSVER_URL": "http://crossver.invalid"}, "cannot go through CROSSVER_URL"),
        (["ls-garbage"], {}, "is a name in the catalogue"),
        (["catalogue"], {}, "is a name in the catalogue"),
        (["cases/self.sh"], {}, "would change its revision"),
        (["/dev/stdin"], {}, "only a regular file"),
    ],
)
def test_what_could_not_be_written_is_refused_before_anything_runs(tmp_path, arguments, settings, cause):
    crossver = Crossver(tmp_path, **settings)
    crossver.write("a.sh", "ls")
    crossver.write("self.sh", "ls", 'include = ["."]')
    assert cause in crossver("run", "--accept", *arguments, code=2, input="ls").stderr
    assert not (tmp_path / "home").exists()
