"""When an image no longer fits its source, and what serves and is collected then."""

import os
import shutil
import subprocess
import threading
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from crossver.domain.targets.sources import CleanupResult, Layer, Pin, Source
from crossver_workers.image_probe import probe_in
from crossver_workers.images.backends.folder.storage import FolderStorage
from crossver_workers.images.building import environments
from crossver_workers.images.cache.fingerprint import fingerprint
from crossver_workers.images.cache.image_cache import ImageCache
from crossver_workers.images.cache.pinning import PinnedGenerations
from tests.workers.images.archives import busybox_image, file

pytestmark = pytest.mark.real

GO = print, threading.Event()
CHANCE = "head -c 16 /dev/urandom | md5sum"


@pytest.fixture
def cache(tmp_path, sandbox):
    cache = ImageCache(tmp_path / "cache", probe_in(sandbox), FolderStorage())
    yield cache
    # An ordinary user's pytest could not delete what the range owns.
    if os.geteuid():
        collect(cache)


@pytest.fixture
def tiny(tmp_path, default_images):
    """Its package manager installs nothing: only the copy that a layer is counts here."""
    path = busybox_image(tmp_path / "tiny.tar", default_images, [file("bin/apk", "#!/bin/sh\n", 0o755)])
    return Source("tiny", series={"busybox": "1"}, image=f"oci-archive:{path}")


def collect(cache, *sources):
    return list(cache.collect(sources, timedelta(), lambda run: True, dry_run=False))


def night(name, hours=1):
    return Pin(name, datetime.now(UTC) + timedelta(hours=hours), datetime.now(UTC))


def test_a_layer_lies_on_the_generation_in_use_even_if_another_has_its_digest(cache, tiny):
    source = replace(tiny, setup=f"mkdir -p /var/log; {CHANCE} >/var/log/built")
    old, new = cache.ensure(source, *GO), cache.ensure(source, *GO, datetime.now(UTC))
    layers = [cache.layer(source, under, Layer(("jq",)), *GO) for under in (old, new, old)]

    assert old.image.digest == new.image.digest
    marks = [(built.whole / "var/log/built").read_text() for built in (old, new, *layers)]
    assert marks[0] != marks[1]
    assert marks[2:] == [*marks[:2], marks[0]]
    assert layers[2] == layers[0]


@pytest.mark.parametrize("setup", [f"{CHANCE} >/built", f'ln -s "$({CHANCE})" /built'], ids=["file", "link"])
def test_an_images_digest_follows_what_its_setup_made(cache, tiny, setup):
    source = replace(tiny, setup=setup)
    assert cache.ensure(source, *GO).image.digest != cache.ensure(source, *GO, datetime.now(UTC)).image.digest


def test_a_night_removes_the_layers_of_what_it_replaced_and_no_others(cache, tiny):
    other = replace(tiny, setup=":")
    layers = [cache.layer(source, cache.ensure(source, *GO), Layer(("jq",)), *GO) for source in (tiny, other)]
    with closing(PinnedGenerations(cache)) as choices:
        choices.ensure(tiny, *GO, night("first"))
    assert [layer.path.exists() for layer in layers] == [False, True]


def test_the_newest_generation_serves_and_is_kept_when_its_changed_file_does_not_build(cache, tiny, caplog):
    built = cache.ensure(tiny, *GO)
    os.truncate(tiny.archive, 1000)

    assert (cache.find(tiny), collect(cache, tiny)) == (None, [])
    with closing(PinnedGenerations(cache)) as choices:
        assert [choices.ensure(tiny, *GO, pin) for pin in (None, night("first"))] == [built] * 2
    assert caplog.text.count("its old image is used: cannot build tiny") == 2


def test_a_source_is_rebuilt_when_its_bases_files_change_and_outlives_them(cache, tiny, default_images, tmp_path):
    (note := tmp_path / "note").write_text("own")
    middle = Source("middle", series=tiny.series, base=tiny, prefix="/")
    top = Source("top", series=tiny.series, base=middle, files=(str(note),), setup="cp note /")
    cache.ensure(top, *GO)
    busybox_image(tmp_path / "tiny.tar", default_images, [file("later", "x")])

    built = cache.ensure(top, *GO)
    assert (built.whole / "later").exists()
    os.unlink(tiny.archive)
    assert cache.find(top) == built
    note.write_text("edited")
    assert cache.find(top) is None


@pytest.mark.parametrize(("copy", "mark"), [("{}.backup", None), ("tiny-0123456789ab", None), ("{}.backup", "")])
def test_a_copy_of_a_shelf_is_not_collected(cache, tiny, copy, mark):
    recipe_folder = cache.ensure(tiny, *GO).path.parent
    if mark is not None:
        (recipe_folder / "made-by-crossver").write_text(mark)
    copied = shutil.copytree(recipe_folder, recipe_folder.with_name(copy.format(recipe_folder.name)), symlinks=True)

    fates = {left.path: left.result for left in collect(cache)}
    assert fates == {str(recipe_folder / "1"): CleanupResult.REMOVED, str(copied): CleanupResult.FOREIGN}
    assert (copied / "1/image.json").exists()


def test_only_debs_count_in_a_folder_of_debs(tmp_path):
    source = Source("site", debs=str(tmp_path))
    assert fingerprint(source) is None
    (tmp_path / "a.deb").write_text("a")
    before = fingerprint(source)
    (tmp_path / "build.log").write_text("noise")
    assert fingerprint(source) == before
    (tmp_path / "b.deb").write_text("b")
    assert fingerprint(source) != before


def test_no_variable_that_bash_keeps_read_only_is_exported():
    listed = subprocess.check_output(["bash", "-c", "readonly -p"], text=True)
    names = [line.split()[2].partition("=")[0] for line in listed.splitlines()]
    text = environments.of_image(dict.fromkeys([*names, "SITE_UID"], "1000")).text

    assert "UID" in names
    assert subprocess.check_output(["bash", "--posix", "-ec", f"{text}echo $SITE_UID"]) == b"1000\n"
