import os
import shutil
import threading

import pytest

from crossver.domain.errors import BuildError, StoppedError
from crossver.domain.targets.sources import Source
from crossver_workers.container_engines import find_engine
from crossver_workers.images.origins import flatten
from tests.workers.images.archives import busybox_layer, docker_archive, file
from tests.workers.images.engines import contents, only, podman, private_engines
from tests.workers.images.origins.flattened import Flattened

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def registry(default_images, tmp_path_factory):
    with private_engines() as served:
        place = tmp_path_factory.mktemp("held")
        podman("load", "-i", docker_archive(place / "a", busybox_layer(default_images), name="localhost/tiny:1"))
        podman("load", "-i", docker_archive(place / "b", [file("held")], name="debian:bookworm"))
        for name in ("podman", "docker"):
            find_engine(name)
        yield served


@pytest.fixture
def place(tmp_path, registry):
    """With a colon, which the tools take for a separator."""
    (tmp_path / "a:b").mkdir()
    return tmp_path / "a:b"


@pytest.mark.parametrize("tool", ["skopeo", "podman", "docker"])
def test_an_image_is_pulled_by_whichever_tool_there_is(registry, place, tmp_path, monkeypatch, tool):
    registry.tagged[f"site/{tool}:1"] = registry.layout.image(
        [file("a"), file("b", tool)], [file(".wh.a")], env=["A=1"]
    )
    only(monkeypatch, tmp_path / "bin", tool)
    # The one place where skopeo looks for a user's settings.
    (tmp_path / ".config/containers").mkdir(parents=True)
    shutil.copy(os.environ["CONTAINERS_REGISTRIES_CONF"], tmp_path / ".config/containers")
    monkeypatch.setenv("HOME", str(tmp_path))
    flat = Flattened(place, image=f"{registry.address}/site/{tool}:1")
    assert (flat.files, flat.origin.env) == ({"b": tool.encode()}, {"A": "1"})
    with pytest.raises(BuildError, match=r"(?s)site/absent:1 cannot be pulled:.*manifest unknown"):
        Flattened(place, image=f"{registry.address}/site/absent:1")


@pytest.mark.parametrize("engine", ["podman", "docker"])
def test_the_engines_copy_serves_when_the_pull_fails(place, tmp_path, monkeypatch, engine):
    only(monkeypatch, tmp_path / "bin", engine)
    flat = Flattened(place, image="debian:bookworm")
    assert flat.files.keys() == {"held"}
    assert f"debian:bookworm cannot be pulled, so the copy that {engine} holds is used as it is" in flat.log


@pytest.mark.parametrize("engine", ["podman", "docker"])
def test_an_image_is_read_from_the_local_engine(place, engine):
    assert "bin/busybox" in Flattened(place, image=f"{engine}:localhost/tiny:1").files
    with pytest.raises(BuildError, match=f"{engine} holds no image absent:1"):
        Flattened(place, image=f"{engine}:absent:1")


def test_a_machine_without_tools_is_told_what_it_lacks(place, tmp_path, monkeypatch):
    only(monkeypatch, tmp_path / "bin")
    (place / "Containerfile").write_text("FROM scratch\n")
    for origin, cause in [
        ({"image": "tiny:1"}, "this machine has no skopeo, podman or docker"),
        ({"image": "podman:tiny:1"}, "podman is not on PATH"),
        ({"containerfile": f"{place}/Containerfile"}, "needs podman or docker to build it"),
    ]:
        with pytest.raises(BuildError, match=cause):
            Flattened(place, **origin)


def containerfile(place, *lines):
    (place / "context").mkdir(exist_ok=True)
    (place / "context/greeting").write_text("hello")
    (place / "context/Containerfile").write_text("\n".join(["FROM localhost/tiny:1", *lines, ""]))
    return str(place / "context/Containerfile")


@pytest.mark.parametrize("engine", ["podman", "docker"])
def test_a_containerfile_is_built_in_its_folder_and_leaves_nothing(place, monkeypatch, engine):
    monkeypatch.setenv("CROSSVER_RUNTIME", engine)
    before = contents()
    flat = Flattened(
        place, containerfile=containerfile(place, "COPY greeting /", "RUN mv greeting moved", "ENV SITE=yes")
    )
    assert flat.files["moved"] == b"hello"
    assert "greeting" not in flat.files
    assert flat.origin.env["SITE"] == "yes"
    assert contents() == before


def test_a_containerfile_that_fails_shows_its_last_words(place):
    before = contents()
    with pytest.raises(BuildError, match=r"(?s)podman cannot build .*Containerfile:.*\n  42\n"):
        Flattened(place, containerfile=containerfile(place, "RUN echo $((6 * 7)); exit 3"))
    assert contents() == before


def test_a_containerfile_is_stopped_in_mid_step(place):
    source, stop = Source("site", containerfile=containerfile(place, "RUN echo begun; sleep 600")), threading.Event()
    before = contents()
    with pytest.raises(StoppedError):
        flatten(source, place / "root.tar", lambda line: line == "begun" and stop.set(), stop)
    assert contents() == before
