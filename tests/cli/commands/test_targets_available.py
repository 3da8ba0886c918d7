import pytest

from crossver.domain.errors import RegistryError
from crossver.domain.targets.releases import Package, Registry
from crossver_workers.package_registries import labels_of
from tests.support.commands import Crossver
from tests.support.servers import free_port

pytestmark = pytest.mark.real

TOOL = Package(Registry.PYPI, "tool", "tool")


@pytest.fixture
def own_pip(monkeypatch):
    """With no index but the test's."""
    monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
    for name in ("PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX"):
        monkeypatch.delenv(name, raising=False)
    return lambda url: monkeypatch.setenv("PIP_INDEX_URL", url)


def test_it_lists_declared_targets_and_how_to_add_the_others(crossver):
    listed = {(t["target"], t["source"]): t for t in crossver.json("targets", "available", "gnu@9.1")["targets"]}
    assert list(listed) == [("gnu@9.1", "bookworm"), ("gnu@9.1", "conda-gnu-9.1")]
    assert [entry["add"] for entry in listed.values()] == [
        None,
        "crossver targets add conda-gnu-9.1 --conda coreutils=9.1 --target gnu",
    ]


def test_a_channel_that_cannot_be_reached_is_a_gap(tmp_path):
    closed = f"http://127.0.0.1:{free_port()}"
    proxies = dict.fromkeys(("https_proxy", "HTTPS_PROXY"), closed) | dict.fromkeys(("no_proxy", "NO_PROXY"), "")
    crossver = Crossver(tmp_path, RATTLER_CACHE_DIR=str(tmp_path / "rattler"), **proxies)
    printed = crossver("targets", "available", "slurm", code=3).stdout
    assert "bookworm" in printed
    assert "slurm: not measured: the versions of conda-forge's slurm (" in printed


def test_pypi_is_asked_by_the_settings_of_pip(tmp_path, own_pip):
    (tmp_path / "tool").mkdir()
    links = (f'<a href="tool-{v}.tar.gz" data-requires-python="&lt;3">x</a>' for v in ("1.0", "1.10", "2.0rc1"))
    (tmp_path / "tool/index.html").write_text("<!DOCTYPE html>" + "".join(links))
    own_pip(tmp_path.as_uri())
    assert sorted(labels_of(TOOL)) == ["1.0", "1.10"]


def test_an_index_that_cannot_be_reached_is_named_without_its_password(own_pip):
    own_pip(f"http://me:hunter2@127.0.0.1:{free_port()}/simple")
    with pytest.raises(RegistryError, match="cannot be reached") as raised:
        labels_of(TOOL)
    assert "hunter2" not in str(raised.value)


def test_a_retired_source_is_not_offered_again(tmp_path):
    (tmp_path / "own.toml").write_text('[[source]]\nname = "conda-gnu-9.3"\nretired = true')
    crossver = Crossver(tmp_path, CROSSVER_CONFIG=str(tmp_path / "own.toml"))
    listed = crossver.json("targets", "available", "gnu@9.1..9.4")["targets"]
    assert sorted({each["target"] for each in listed}) == ["gnu@9.1", "gnu@9.4"]
