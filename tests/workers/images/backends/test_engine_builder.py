import os

import pytest

from crossver.domain.errors import StoppedError
from crossver_workers.container_engines import find_engine
from crossver_workers.image_roots import EngineRoot
from crossver_workers.images.backends.builder import MOUNT_POINT, Step, StepError
from crossver_workers.images.backends.engine.storage import EngineStorage
from crossver_workers.sandbox.containers.combining import combined
from crossver_workers.sandbox.interface import OTHER_ROOTS
from tests.workers.images.archives import busybox_layer, tar_of
from tests.workers.images.engines import Build, contents, podman, private_engines

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def engines():
    with private_engines():
        yield {name: find_engine(name) for name in ("podman", "docker")}


@pytest.fixture(params=["podman", "docker"])
def engine(request, engines):
    return engines[request.param]


@pytest.fixture(scope="module")
def rootfs(default_images):
    return tar_of(busybox_layer(default_images))


@pytest.fixture
def build(engine, tmp_path):
    """Each test ends by showing that `clear` leaves the engine as it was."""
    # Signs that the engines take for separators. podman's service cannot be given a comma.
    before, started = contents(), Build(engine, tmp_path / ('a:b, "c"' if engine.name == "podman" else "a:b c"))
    yield started
    if started.folder.exists():
        started.clear()
    assert not started.folder.exists()
    assert contents() == before


def inside(engine, root, text):
    return engine.ask("run", "--rm", "--network=none", *engine.run_options, root.id, "/bin/sh", "-c", text).split()


@pytest.mark.parametrize("engine", ["podman"], indirect=True)
def test_a_step_is_not_the_hosts_root_and_adds_a_layer_to_its_own_branch(build, rootfs):
    tree = build.unpack(rootfs)
    (ids, *_) = build.run(tree, "cat /proc/self/uid_map; mkdir /made; echo 1 >/made/file; chown 1000:42 /made/file")
    branch = tree.branch("other", print)
    build.run(branch, "rm /bin/yes; ln -s busybox /bin/no")

    assert ids.split()[1] != "0"
    assert podman("image", "inspect", "--format", "{{len .RootFS.Layers}}", tree.root.id, branch.root.id) == ["2", "3"]
    look = "stat -c %u:%g /made /made/file /bin; ls /bin | grep -x -e yes -e no"
    assert inside(build.engine, tree.root, look) == ["0:0", "1000:42", "0:0", "yes"]
    assert inside(build.engine, branch.root, look) == ["0:0", "1000:42", "0:0", "no"]


def test_a_steps_mounted_folder_and_the_users_proxies_do_not_stay(build, rootfs, monkeypatch):
    monkeypatch.setenv("ftp_proxy", "http://me:hunter2@127.0.0.1:1")
    (build.folder / "lent").mkdir()
    (build.folder / "lent/password").write_text("hunter2\n")
    tree, host = build.unpack(rootfs), os.readlink("/proc/self/ns/net")

    text = f"cat {MOUNT_POINT}/password; touch {MOUNT_POINT}/a 2>/dev/null || readlink /proc/self/ns/net"
    assert build.run(tree, text, mount=build.folder / "lent", network=True) == ["hunter2", host]
    assert build.run(tree, f"test ! -e {MOUNT_POINT} && ls /sys/class/net") == ["lo"]

    podman("save", "--output", build.folder.parent / "saved", tree.root.id)
    assert b"hunter2" not in (build.folder.parent / "saved").read_bytes()


def test_a_step_that_fails_or_is_stopped_leaves_its_tree_as_it_was(build, rootfs):
    tree = build.unpack(rootfs)
    root, before = tree.root, contents()
    with pytest.raises(StepError, match="code 7"):
        build.run(tree, "sleep 600 & echo why >&2; exit 7")
    assert build.heard == ["why"]
    with pytest.raises(StoppedError):
        tree.run(Step("step", "echo begun; sleep 600"), lambda _: build.stop.set())
    assert (tree.root, contents()) == (root, before)


def test_roots_are_combined_once_and_the_image_goes_when_any_of_them_does(build, rootfs, tmp_path):
    own, later = build.unpack(rootfs), Build(build.engine, tmp_path / "later")
    before = contents()
    other = later.unpack(rootfs)
    later.run(other, "echo other >/note")

    image = combined(build.engine, [own.root, other.root], lambda: False)
    assert combined(build.engine, [own.root, other.root], lambda: False) == image
    assert inside(build.engine, EngineRoot(image), f"cat /note; cat {OTHER_ROOTS}/1/note") == ["other"]
    later.clear()
    assert contents() == before


def test_clearing_a_base_spares_what_was_built_on_it_and_pruning_takes_no_root(build, rootfs, tmp_path):
    base = build.unpack(rootfs)
    later = Build(build.engine, tmp_path / "later")
    same, derived = later.builder.adopt(base.root, print), later.builder.adopt(base.root, print)
    later.run(derived, "echo derived >/note")
    podman("tag", derived.root.id, "localhost/mine:1")

    build.clear()
    podman("image", "prune", "--force")

    assert same.root == base.root
    assert all(map(EngineStorage(build.engine).holds, (same.root, derived.root)))
    later.clear()
    assert not any(map(EngineStorage(build.engine).holds, (same.root, derived.root)))
    assert podman("run", "--rm", "--network=none", *build.engine.run_options, "mine:1", "cat", "/note") == ["derived"]
    podman("rmi", "localhost/mine:1")


def test_one_call_answers_for_every_root_and_a_new_one_is_seen_at_once(build, rootfs, monkeypatch):
    storage, first, calls = EngineStorage(build.engine), build.unpack(rootfs), []
    assert storage.holds(first.root)
    second, ask = build.unpack(rootfs), type(build.engine).ask
    with monkeypatch.context() as patch:
        patch.setattr("crossver_workers.images.backends.engine.storage._TRUSTED_SECONDS", 3600)
        patch.setattr(type(build.engine), "ask", lambda *words: calls.append(words) or ask(*words))
        assert all(storage.holds(tree.root) for tree in [second, first] * 12)
    assert len(calls) == 1
    assert not storage.holds(build.folder)


def test_each_engine_has_a_folder_of_its_own(engines, monkeypatch, tmp_path):
    names = [EngineStorage(engine).name for engine in engines.values()]
    assert names == [EngineStorage(engine).name for engine in engines.values()]
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/other")
    monkeypatch.setenv("CONTAINERS_STORAGE_CONF", f"{tmp_path}/other")
    assert len({*names, *(EngineStorage(engine).name for engine in engines.values())}) == 4
