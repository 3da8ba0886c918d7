import pytest

from tests.service.deployment import opened

pytestmark = pytest.mark.real


def named(targets):
    return [each["target"].partition("@")[2] for each in targets]


def test_cp_no_clobber_changed_and_changed_back_on_gnu(crossver):
    found = crossver.json("bisect", "cp-no-clobber", "--on", "gnu@9.1..9.7")
    [gnu] = found["bisections"]
    assert [named([each["before"], each["after"]]) for each in gnu["boundaries"]] == [["9.1", "9.3"], ["9.4", "9.5"]]
    assert [each["stdout"].split()[0] for each in gnu["ranges"]] == ["rc=0", "rc=1", "rc=0"]
    assert crossver.json("changes")["changes"] == []
    again = crossver("bisect", "cp-no-clobber", "--on", "gnu@9.1..9.7").stdout
    assert "9.4 → 9.5" in again
    assert len(crossver.json("runs", "list")["runs"]) == len(found["runs"])


def test_workers_measure_an_undeclared_version_which_joins_no_other_run(tmp_path, postgres):
    with opened(tmp_path, postgres) as site:
        site.configure('schedule = []\n[[source]]\nname = "bookworm"\nretired = true')
        site.worker()
        case = site.crossver.write("version.sh", "ls --version | sed 1q")
        [gnu] = site.crossver.json("bisect", case, "--on", "gnu@9.1..9.3")["bisections"]
        assert [each["stdout"].split()[-1] for each in gnu["ranges"]] == ["9.1", "9.3"]
        assert named(site.crossver.json("run", case, "--on", "gnu@9.1..9.3")["cells"]) == ["9.3"]
        assert site.crossver.json("changes")["changes"] == []


def test_a_folder_is_a_wrong_call(crossver):
    crossver.write("one.sh", "ls")
    crossver.write("other.sh", "ls")
    assert "one at a time" in crossver("bisect", "cases", code=2).stderr
