"""A cache on a file system that, like NFS or Lustre, will not give files to subordinate ids."""

import os
import subprocess

import pytest

from tests.support.commands import Crossver
from tests.support.servers import wait_until

pytestmark = pytest.mark.real


@pytest.fixture
def crossver(request, tmp_path):
    """The parameter says what the cache's file system does with chown."""
    server, mounted = tmp_path / "server", tmp_path / "mounted"
    server.mkdir()
    mounted.mkdir()
    with subprocess.Popen(["bindfs", "-f", f"--chown-{request.param}", server, mounted]) as bindfs:
        try:
            wait_until(mounted.is_mount)
            absent = f"unix://{tmp_path}/absent"
            yield Crossver(tmp_path, CROSSVER_CACHE=f"{mounted}/cache", CROSSVER_RUNTIME="bwrap", DOCKER_HOST=absent)
        finally:
            bindfs.terminate()


@pytest.mark.parametrize(
    ("crossver", "cause"),
    [("deny", "Operation not permitted"), ("ignore", "chown has no effect")],
    indirect=["crossver"],
)
def test_a_build_is_refused_before_it_downloads_anything(crossver, cause):
    said = crossver("targets", "build", "bookworm", code=3).stderr
    assert f"{cause}), as is usual on NFS and Lustre; set CROSSVER_CACHE to a folder on a local disk" in said
    assert "downloading" not in said


@pytest.mark.parametrize("crossver", ["deny"], indirect=True)
def test_the_doctor_names_the_setting(crossver, tmp_path):
    crossver.env["PATH"] = str(tmp_path)
    checks = {check["name"]: check for check in crossver.json("doctor", "--timeout=600", code=4)["checks"]}
    assert (checks["chown"]["state"], checks["hard links"]["state"]) == ("failed", "ok")
    assert checks["chown"]["remedy"] == "set CROSSVER_CACHE to a folder on a local disk"
    assert os.listdir(tmp_path / "server") == []
