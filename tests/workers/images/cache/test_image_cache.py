"""Finding generations, and refusing to build. Nothing here builds."""

import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from crossver.domain.errors import BuildError, SandboxError, StoppedError
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import Image, Source
from crossver.domain.targets.versions import Version
from crossver_workers.id_mapping import IdRange
from crossver_workers.images import recipe
from crossver_workers.images.backends.folder import storage as module
from crossver_workers.images.building import host
from crossver_workers.images.cache.fingerprint import fingerprint
from crossver_workers.images.cache.generations import Built, publish
from crossver_workers.images.cache.image_cache import ImageCache, default_path
from crossver_workers.images.inspection.versions import reported_version

IDS = IdRange(200_000, 200_000)
SOURCE = Source("site", "trixie", ("slurmctld",), {"slurm": "22.05", "gnu": "9"})
SLURM, GNU = Target("slurm", Version("22.05.8"), "site"), Target("gnu", Version("9.10"), "site")
IMAGE = Image("d" * 64, "site", "amd64", (SLURM, GNU), {"coreutils": "9.10-1"})


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "id_range", lambda: IDS)
    return ImageCache(
        tmp_path / "cache", lambda root, argv: pytest.fail("nothing should be probed"), module.FolderStorage()
    )


def shelve(cache, source=SOURCE):
    recipe_folder = cache._recipe_folder(source)
    for root in ("root", "gnu"):
        (recipe_folder / "staging" / root).mkdir(parents=True)
    root, gnu = recipe_folder / "staging/root", recipe_folder / "staging/gnu"
    return publish(
        Built(IMAGE, recipe_folder / "staging", root, {"slurm": root, "gnu": gnu}, {}, fingerprint(source)),
        recipe_folder,
    )


def ensure(cache):
    return cache.ensure(SOURCE, print, threading.Event())


def test_finding_writes_nothing(cache):
    assert cache.find(SOURCE) is None
    assert not cache.path.exists()


def test_a_published_image_is_found_as_it_was(cache):
    built = shelve(cache)
    assert cache.find(SOURCE) == ensure(cache) == built
    assert [str(target) for target in cache.find(SOURCE).image.targets] == ["slurm@22.05.8", "gnu@9.10"]
    assert built.root_of(SLURM) != built.root_of(GNU)


def test_an_image_has_no_root_for_another_version(cache):
    with pytest.raises(LookupError, match=r"gnu@9\.1\+site"):
        shelve(cache).root_of(replace(GNU, version=Version("9.1")))


def test_the_newest_generation_is_found(cache):
    generations = [shelve(cache) for _ in range(11)]
    assert cache.find(SOURCE) == generations[-1]


@pytest.mark.parametrize("manifest", ["", "[]", "{}", '{"source": "site", "versions": {"gnu": "?"}}'])
def test_a_damaged_generation_is_passed_over(cache, manifest):
    old, new = shelve(cache), shelve(cache)
    (new.path / "image.json").write_text(manifest)
    assert cache.find(SOURCE) == old


def test_a_generation_that_lost_a_root_is_passed_over(cache):
    shelve(cache).root_of(GNU).rmdir()
    assert cache.find(SOURCE) is None


@pytest.mark.parametrize("change", [{"name": "other"}, {"suite": "forky"}, {"packages": ("slurmctld", "jq")}])
def test_another_recipe_needs_another_image(cache, change):
    shelve(cache)
    assert cache.find(replace(SOURCE, **change)) is None


@pytest.mark.parametrize("ids", [replace(IDS, uid=300_000), replace(IDS, gid=300_000)])
def test_id_ranges_are_kept_apart(cache, monkeypatch, ids):
    shelve(cache)
    monkeypatch.setattr(module, "id_range", lambda: ids)
    assert cache.find(SOURCE) is None


@pytest.mark.parametrize("file", ["bootstrap.sh", "settle.sh", "coreutils.sh", "coreutils.names"])
@pytest.mark.parametrize(("line", "kept"), [("true", False), ("# a comment", True)])
def test_a_change_of_layout_needs_another_image(cache, monkeypatch, file, line, kept):
    shelve(cache)
    text_of = recipe.text_of
    monkeypatch.setattr(recipe, "text_of", lambda name: text_of(name) + (line if name == file else ""))
    assert bool(cache.find(SOURCE)) is kept


def test_a_sources_name_cannot_lead_out_of_the_cache(cache):
    assert shelve(cache, replace(SOURCE, name="../../out")).path.resolve().is_relative_to(cache.path)


def test_missing_tools_are_named_with_their_packages(cache, tmp_path, monkeypatch):
    monkeypatch.setattr(host, "PATH", str(tmp_path))
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    with pytest.raises(BuildError, match=r"newuidmap.*apt-get install util-linux .*uidmap$"):
        ensure(cache)


def test_a_user_without_a_range_has_no_images_and_is_told_why(cache, monkeypatch):
    def no_range():
        raise SandboxError("me has no range")

    monkeypatch.setattr(module, "id_range", no_range)
    assert cache.find(SOURCE) is None
    with pytest.raises(BuildError, match="cannot build site: me has no range"):
        ensure(cache)


def test_a_cache_that_cannot_be_made_is_explained(cache, monkeypatch):
    monkeypatch.setattr(host, "require_tools", lambda: None)
    cache.path.write_text("a file")
    with pytest.raises(BuildError, match=r"Not a directory.*set CROSSVER_CACHE"):
        ensure(cache)


def test_no_build_starts_after_a_stop(cache):
    stop = threading.Event()
    stop.set()
    with pytest.raises(StoppedError):
        cache.ensure(SOURCE, print, stop)


def test_the_default_cache_follows_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CROSSVER_CACHE", "")
    assert default_path() == tmp_path / "crossver"
    monkeypatch.setenv("CROSSVER_CACHE", str(tmp_path / "mine"))
    assert default_path() == tmp_path / "mine"


def test_finding_does_not_load_what_builds():
    code = "import sys, crossver_workers.images.cache.image_cache; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"subprocess", "crossver_workers.images.building.build", "crossver_workers.sandbox"} & set(loaded)


@pytest.mark.parametrize(("implementation", "output"), [("uutils", "ls (GNU coreutils) 9.7"), ("gnu", "ls 0.0.30")])
def test_another_implementations_version_is_not_taken(tmp_path, implementation, output):
    with pytest.raises(BuildError, match=f"printed no version of {implementation}"):
        reported_version(implementation, tmp_path, lambda root, argv: output)
