import pytest

from tests.support.commands import Crossver

TAGS = {"list": '["ls"]', "slow-list": '["ls", "slow"]', "copy": '["cp"]', "plain": "[]"}


@pytest.fixture(autouse=True)
def cases(crossver):
    for name, tags in TAGS.items():
        crossver.write(f"{name}.sh", "ls", f"tags = {tags}")


def ran(crossver, *arguments):
    cells = crossver.json("run", *arguments, "--on", "gnu@9.7")["cells"]
    return {cell["reproducer"].removeprefix("cases/") for cell in cells}


@pytest.mark.real
@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("--tag ls --tag cp", {"list", "slow-list", "copy"}),
        ("--skip-tag slow --skip-tag cp --skip-tag unused", {"list", "plain"}),
        ("--tag ls --skip-tag slow", {"list"}),
    ],
)
def test_tags_choose_among_the_named_reproducers(crossver, options, names):
    assert ran(crossver, "cases", *options.split()) == names


@pytest.mark.real
def test_tags_choose_what_is_accepted_and_what_is_recalled(crossver, tmp_path):
    assert ran(crossver, "cases", "--accept", "--tag", "ls") == {"list", "slow-list"}
    assert {path.stem for path in tmp_path.glob("cases/*.sh") if "expect" in path.read_text()} == {"list", "slow-list"}
    assert ran(crossver, "list", "slow-list", "--recorded", "--skip-tag", "slow") == {"list"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--tag ls --tag sloww", 'has the tag "sloww"; did you mean "slow"?'),
        ("--tag slow --skip-tag ls", "--skip-tag leaves nothing to run"),
    ],
)
def test_tags_that_choose_nothing_are_refused(crossver, options, message):
    assert message in crossver("run", "cases", *options.split(), code=2).stderr


@pytest.mark.real
@pytest.mark.parametrize("option", ["--tag", "--skip-tag"])
def test_tags_are_refused_where_a_service_would_ignore_them(crossver, tmp_path, option):
    with crossver.serving() as address:
        client = Crossver(tmp_path, CROSSVER_URL=address)
        assert "cannot go through CROSSVER_URL" in client("run", "cases", option, "ls", code=2).stderr
