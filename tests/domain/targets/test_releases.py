import pytest

from crossver.domain.targets.releases import Package, Registry, add_command, releases_of, templates_of
from crossver.domain.targets.sources import Source

BASE = Source("base", "bookworm")
EASYBUILD = Package(Registry.PYPI, "easybuild", "easybuild")
COREUTILS = Package(Registry.CONDA, "coreutils", "gnu")


def models(*sources):
    return templates_of(sources, [target for source in sources for target in source.expected])


def others(package, labels, *sources):
    found = releases_of(package, models(*sources)[package], labels, {source.name for source in sources})
    return {str(release.target.version): release.source for release in found}


@pytest.mark.parametrize(
    ("specs", "package"),
    [
        (("rich", "EasyBuild>=4,<5"), "easybuild"),
        (("setuptools==4.9", "easybuild[all] ~= 4.9.0"), "easybuild"),
        (("setuptools==80.1", "easybuild-framework==4.9.*"), "easybuild-framework"),
        (("setuptools==80.1", "rich"), None),
    ],
)
def test_a_target_comes_from_the_package_of_its_name_or_else_of_its_version(specs, package):
    found = models(Source("eb", base=BASE, pypi=specs, series={"easybuild": "4.9"}))
    assert [each.name for each in found if each.registry is Registry.PYPI] == ([package] if package else [])


def test_another_version_keeps_the_rest_of_the_recipe_below_it():
    old = Source("old", base=BASE, pypi=("six", "easybuild[x]==4.9.4"), setup="true", series={"easybuild": "4.9"})
    new = Source("new", base=BASE, pypi=("easybuild==5.1.0",), series={"easybuild": "5.1.0"})
    found = others(EASYBUILD, ["5.2.0", "5.1.0", "5.0.0", "4.9.4", "4.8.0", "1!3"], old, new)
    assert {version: (source.pypi, source.setup) for version, source in found.items()} == {
        "4.8.0": (("six", "easybuild[x]==4.8.0"), "true"),
        "5.0.0": (("six", "easybuild[x]==5.0.0"), "true"),
        "5.2.0": (("easybuild==5.2.0",), ""),
    }
    command = "crossver targets add pypi-easybuild-5.2.0 --base base --pypi easybuild==5.2.0 --target easybuild"
    assert add_command(found["5.2.0"]) == command.split()


def test_a_conda_spec_means_one_version_only():
    found = others(COREUTILS, ["9.1", "9.11", "9.2", "9.2.1"])
    specs = [source.conda[0] for source in found.values()]
    assert specs == ["coreutils=9.1", "coreutils==9.2", "coreutils=9.2.1", "coreutils=9.11"]


def test_a_made_up_source_never_takes_the_name_of_a_declared_one():
    assert others(COREUTILS, ["9.1"], Source("conda-gnu-9.1", "trixie"))["9.1"].name != "conda-gnu-9.1"
