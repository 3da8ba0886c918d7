"""Building images on Docker's own engine, under userns-remap. It shares the contract's engine."""

import threading
from contextlib import closing
from datetime import timedelta

import pytest

from crossver.domain.targets.sources import CleanupResult, Source
from crossver_workers import runtimes
from crossver_workers.image_probe import probe_in
from crossver_workers.images.cache.image_cache import ImageCache
from tests.workers.images.archives import busybox_layer, docker_archive

pytestmark = pytest.mark.real


def test_a_containerfile_and_a_setup_are_built_with_their_owners_and_then_collected(
    dockerd, default_images, tmp_path, monkeypatch
):
    monkeypatch.setenv("DOCKER_HOST", dockerd.address)
    monkeypatch.setenv("CROSSVER_RUNTIME", "docker")
    dockerd("load", "--input", docker_archive(tmp_path / "tiny.tar", busybox_layer(default_images), name="tiny:1"))
    (tmp_path / "context").mkdir()
    (file := tmp_path / "context/Containerfile").write_text("FROM tiny:1\nRUN touch /built && chown 7:8 /built\n")
    source = Source("site", series={"busybox": "1"}, containerfile=str(file), setup="touch /set-up; chown 9:10 /set-up")
    runtime, before = runtimes.named("docker"), set(dockerd("images", "--all", "--quiet").split())

    with closing(runtime.sandbox):
        cache = ImageCache(tmp_path / "cache", probe := probe_in(runtime.sandbox), runtime.storage)
        built = cache.ensure(source, print, threading.Event())
        owners = probe(built.roots["busybox"], ("/bin/sh", "-c", "stat -c %u:%g /built /set-up /bin/busybox"))
        collected = list(cache.collect([], timedelta(), lambda run: True, dry_run=False))

    assert owners.split() == ["7:8", "9:10", "0:0"]
    assert {each.result for each in collected} == {CleanupResult.REMOVED}
    assert set(dockerd("images", "--all", "--quiet").split()) == before
