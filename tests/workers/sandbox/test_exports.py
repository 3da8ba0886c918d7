"""Exports from the images of podman and of Docker's own engine, which then load and run them."""

import subprocess
import threading
from contextlib import closing
from datetime import timedelta

import pytest

from crossver.app.targets.exporting import export_target
from crossver.domain.targets.sources import Source
from crossver_workers.container_engines import find_engine
from crossver_workers.runner import LocalRunner
from tests.workers.images.engines import private_engines
from tests.workers.images.export.prefixed import GREETING, prefixed_image

pytestmark = pytest.mark.real

LOOK = "ls --version | head -n 1; greet; stat -c '%a %u:%g' /private /private/twin; ls /bin/arch /bin/sh"


@pytest.fixture(params=["podman", "dockerd"])
def engine(request, monkeypatch, _no_other_docker):
    if request.param == "dockerd":
        monkeypatch.setenv("DOCKER_HOST", request.getfixturevalue("dockerd").address)
        yield find_engine("docker")
    else:
        with private_engines():
            yield find_engine("podman")


def test_an_engine_loads_and_runs_what_was_exported_from_it(engine, default_images, tmp_path):
    image, stop = prefixed_image(tmp_path / "image.tar", default_images), threading.Event()
    source = Source("site", series={"gnu": "9"}, image=f"oci-archive:{image}", prefix="/opt/gnu")
    before = engine.ask("ps", "--all", "--quiet")
    with closing(LocalRunner(tmp_path / "cache", engine.name)) as runner:
        [target] = runner.ensure(source, print, stop).targets
        name = export_target(runner, source, target, tmp_path / "gnu.tar", print, stop)
    assert engine.ask("ps", "--all", "--quiet") == before
    list(runner.collect([], timedelta(), lambda run: True, dry_run=False))

    with (tmp_path / "gnu.tar").open("rb") as file:
        subprocess.run([*engine.command, "load"], stdin=file, check=True)
    said = engine.ask("run", "--rm", "--network=none", *engine.run_options, name, "sh", "-c", LOOK)
    engine.ask("rmi", name)

    assert said == f"ls (GNU coreutils) 9.1\n{GREETING}\n700 7:8\n600 9:10\n/bin/arch\n/bin/sh"
