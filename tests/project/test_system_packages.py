"""The first step of `make demo`, on hosts that cannot install what it asks for."""

import shutil
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]


def install(folder, job, programs):
    """Runs the script with only these programs, each of which fails, and the few that it needs itself."""
    for name in programs:
        (folder / name).symlink_to(shutil.which("false"))
    for name in ("id", "env"):
        (folder / name).symlink_to(shutil.which(name))
    command = [PROJECT / "scripts/system-packages.sh", job]
    return subprocess.run(command, cwd=PROJECT, env={"PATH": str(folder)}, capture_output=True, text=True)


@pytest.mark.parametrize("programs", [["podman"], ["docker"], ["podman", "apt-get"], ["podman", "apt-get", "sudo"]])
def test_the_demo_goes_on_with_an_engine_where_mmdebstrap_cannot_be_installed(tmp_path, programs):
    done = install(tmp_path, "demo", programs)
    assert (done.returncode, "mmdebstrap" in done.stderr) == (0, True)
    assert done.stderr.endswith(f"Going on without them, with {tmp_path / programs[0]}\n")


@pytest.mark.parametrize(("job", "programs"), [("demo", []), ("demo", ["apt-get", "sudo"]), ("stack", ["podman"])])
def test_anything_else_stops_and_names_what_is_missing(tmp_path, job, programs):
    done = install(tmp_path, job, programs)
    assert (done.returncode, "mmdebstrap" in done.stderr.splitlines()[-1]) == (1, True)
