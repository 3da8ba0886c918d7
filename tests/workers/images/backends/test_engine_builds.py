"""Whole builds in an engine, from a source to a root that a sandbox starts."""

import os
import subprocess
import sys
import threading
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from crossver.domain.targets.sources import CleanupResult, Source
from crossver_workers import runtimes
from crossver_workers.container_engines import find_engine
from crossver_workers.image_probe import probe_in
from crossver_workers.images.building import host
from crossver_workers.images.cache.image_cache import ImageCache
from tests.support.servers import wait_until
from tests.workers.images.archives import busybox_image, escapes
from tests.workers.images.engines import Build, contents, podman, private_engines

pytestmark = pytest.mark.real

BUSYBOX = {"busybox": "1"}


class Site:
    def __init__(self, runtime, path):
        self.path, self.probe = path, probe_in(runtime.sandbox)
        self.cache = ImageCache(path, self.probe, runtime.storage)

    def ensure(self, source):
        return self.cache.ensure(source, print, threading.Event())

    def says(self, root, text):
        return self.probe(root, ("/bin/sh", "-c", text)).split()

    def collect(self):
        return list(self.cache.collect([], timedelta(), lambda run: True, dry_run=False))


@pytest.fixture(scope="module")
def engines():
    with private_engines(user_namespaces=True):
        find_engine("podman")
        find_engine("docker")
        yield


@pytest.fixture
def site(request, engines, tmp_path):
    """Each test ends by showing that a collection leaves the engine as it was."""
    runtime, before = runtimes.named(request.param), contents()
    with closing(runtime.sandbox):
        yield (made := Site(runtime, tmp_path / "cache"))
        assert [left for left in made.collect() if left.result is not CleanupResult.REMOVED] == []
    assert contents() == before


def on(*names):
    return pytest.mark.parametrize("site", names, indirect=True)


@on("bwrap", "podman", "docker")
def test_an_archive_whose_paths_and_links_point_outside_cannot_write_outside(site, default_images, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "victim").write_text("mine")
    outside.chmod(0o777)
    (outside / "victim").chmod(0o666)
    image = busybox_image(tmp_path / "image.tar", default_images, escapes(outside))

    # A sandbox has a /tmp of its own, which would hide where they went.
    setup = f"echo x >/door/by-setup; mv {outside} /kept"
    built = site.ensure(Source("escaping", series=BUSYBOX, image=f"oci-archive:{image}", setup=setup))

    assert {path.name: path.read_text() for path in outside.iterdir()} == {"victim": "mine"}
    assert list(map(str, built.image.targets)) == ["busybox@1.35.0"]
    inside = site.says(built.roots["busybox"], "ls /kept; stat -c %u /etc/passwd")
    assert inside == ["absolute", "by-setup", "climbed", "through-a-link", "through-a-relative-link", "0"]


@pytest.mark.parametrize(("site", "runtime"), [("podman", "podman"), ("docker", "docker")], indirect=["site"])
def test_a_step_ends_with_a_killed_build_and_its_remains_are_collected(site, runtime, default_images, tmp_path):
    image, before = busybox_image(tmp_path / "image.tar", default_images), contents()
    engine = find_engine(runtime)
    builder = [sys.executable, Path(__file__).with_name("engine_builder.py"), runtime, site.path, image]
    with subprocess.Popen(builder) as process:
        try:
            wait_until(lambda: any("under way" in log.read_text() for log in site.path.glob("*/*/build.log")), 300)
            assert engine.ask("ps", "--quiet")
        finally:
            process.kill()
    wait_until(lambda: not engine.ask("ps", "--quiet"))
    assert contents() != before


@on("podman")
def test_a_suite_is_bootstrapped_or_else_starts_from_its_official_image(site, tmp_path, monkeypatch):
    maker = Build(find_engine("podman"), tmp_path / "official", Source("official", "bookworm", ("apt",)))
    podman("tag", maker.builder.bootstrap(maker.context.source, print).root.id, "debian:bookworm")
    maker.clear()
    (tmp_path / "bin").mkdir()
    monkeypatch.setattr(host, "PATH", str(tmp_path / "bin"))
    (tmp_path / "bin/apt-config").symlink_to("/usr/bin/apt-config")

    built = site.ensure(Source("small", "bookworm", ("busybox", "locales"), BUSYBOX))

    podman("rmi", "debian:bookworm")
    assert "the copy that podman holds is used" in (built.path.parent / "build.log").read_text()
    assert list(map(str, built.image.targets)) == ["busybox@1.35.0"]
    assert site.says(built.roots["busybox"], "stat -c %u:%g /etc/shadow /bin/busybox") == ["0:42", "0:0"]
    assert site.says(built.roots["busybox"], "LC_ALL=en_US.UTF-8 locale charmap") == ["UTF-8"]
    assert not any(name.endswith(".tar") for name in os.listdir(built.path))
