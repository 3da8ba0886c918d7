import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from crossver.domain.errors import InputError, SandboxError
from crossver_workers import runtimes
from crossver_workers.container_engines import find_engine, forget_variant


def modules_after(code: str) -> list[str]:
    return subprocess.check_output(
        [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"], text=True
    ).split()


def test_a_wrong_word_is_the_users_mistake():
    with pytest.raises(InputError, match=r'CROSSVER_RUNTIME is "podmn".*did you mean "podman"'):
        runtimes.choose("podmn")


def test_where_none_works_each_cause_is_given(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(
        SandboxError, match=r"bwrap: .*install bubblewrap.*\n  podman: .*install podman.*\n  docker: .*\n  vm: .*qemu"
    ):
        runtimes.choose("", tmp_path)


@pytest.mark.real
def test_a_daemon_that_does_not_answer_is_named():
    with pytest.raises(SandboxError, match=r"absent.*start its daemon"):
        runtimes.choose("docker")


@pytest.mark.real
def test_bubblewrap_comes_first_and_loads_nothing_of_the_engines():
    loaded = modules_after("from crossver_workers import runtimes; runtimes.choose().sandbox.close()")
    assert "crossver_workers.sandbox.bubblewrap" in loaded
    assert [name for name in loaded if "engine" in name or "containers" in name] == []


@pytest.mark.real
def test_podman_is_taken_where_bubblewrap_fails(monkeypatch, tmp_path):
    (tmp_path / "bwrap").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with closing(runtimes.choose().sandbox) as sandbox:
        assert sandbox.name.startswith("podman ")


def test_the_way_to_an_engine_loads_nothing_that_only_linux_has():
    loaded = modules_after("import crossver_workers.runner, crossver_workers.sandbox.containers.sandbox")
    assert [name for name in loaded if ".launcher." in name] == ["crossver_workers.sandbox.launcher.replies"]


@pytest.mark.real
def test_the_options_that_podman_needs_are_found_by_trying_and_remembered(monkeypatch, tmp_path):
    """Its own store is empty, and its default runtime starts nothing."""
    storage = f'[storage]\ndriver = "vfs"\ngraphroot = "{tmp_path}/graph"\nrunroot = "{tmp_path}/run"'
    (tmp_path / "storage.conf").write_text(storage)
    (tmp_path / "broken").write_text(f'#!/bin/sh\necho "$@" >>{tmp_path}/calls; exit 1')
    (tmp_path / "broken").chmod(0o755)
    settings = f'[engine]\nruntime = "broken"\ntmp_dir = "{tmp_path}/tmp"\nlock_type = "file"\n'
    (tmp_path / "containers.conf").write_text(f'{settings}[engine.runtimes]\nbroken = ["{tmp_path}/broken"]')
    monkeypatch.setenv("CONTAINERS_STORAGE_CONF", str(tmp_path / "storage.conf"))
    monkeypatch.setenv("CONTAINERS_CONF", str(tmp_path / "containers.conf"))
    found = find_engine("podman")
    assert "--runtime" in found.command
    (tmp_path / "calls").unlink()
    assert (find_engine("podman"), (tmp_path / "calls").exists()) == (found, False)
    forget_variant(found)
    assert (find_engine("podman"), (tmp_path / "calls").exists()) == (found, True)
