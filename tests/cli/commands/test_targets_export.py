"""`targets export`, from bubblewrap's folders. tests/workers/sandbox/test_exports.py has the engines."""

import json
import os
import shlex
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.support.commands import Crossver
from tests.support.servers import wait_until
from tests.workers.images.export.prefixed import GREETING, prefixed_image
from tests.workers.images.rolling import NO_DEFAULTS

ODD = "-a b:c 'd\" é.tar"
LOOK = """\
# /// crossver
# subject = "coreutils"
# user = "root"
# ///
ls --version; greet; echo "$PATH $LIBRARY_PATH"; ls /bin /usr/bin /etc/munge; stat -c '%n %a %u:%g %s %Y' /private/*
[ /private/twin -ef /private/é* ] && echo linked
"""


def machine(folder: Path, config: str = "") -> Crossver:
    (folder / "home").mkdir(parents=True)
    (folder / "home/crossver.toml").write_text(NO_DEFAULTS + config)
    return Crossver(folder, CROSSVER_CACHE=str(folder / "cache"))


def empty(site: Crossver):
    """An ordinary user's pytest could not delete what the range owns."""
    if os.geteuid():
        (site.folder / "home/crossver.toml").write_text(NO_DEFAULTS)
        site("targets", "gc", "--grace", "0")


@pytest.fixture(scope="module")
def maker(tmp_path_factory, default_images):
    image = prefixed_image(tmp_path_factory.mktemp("origin") / "image.tar", default_images)
    entry = f'name = "site"\nimage = "oci-archive:{image}"\nprefix = "/opt/gnu"\ntargets = ["gnu", "busybox"]\n'
    yield (made := machine(tmp_path_factory.mktemp("maker"), f"[[source]]\n{entry}"))
    empty(made)


def seen_by(site: Crossver):
    (site.folder / "look.sh").write_text(LOOK)
    [cell] = site.json("run", "look.sh", "--on", "gnu")["cells"]
    [manifest] = site.folder.glob("cache/*/*/1/image.json")
    return cell["target"], cell["stdout"], cell["stderr"], json.loads(manifest.read_text())["packages"]


@pytest.mark.real
@pytest.mark.smoke
def test_the_printed_command_adds_the_same_target_and_no_other_to_an_empty_cache(maker, tmp_path):
    printed = maker("targets", "export", "gnu", "--", ODD).stdout.splitlines()
    other = machine(tmp_path)
    (maker.folder / ODD).rename(other.folder / ODD)

    other(*shlex.split(next(line for line in printed if "targets add" in line))[1:])

    assert [each["target"] for each in other.json("targets", "list")["targets"]] == ["gnu@9.1"]
    _, stdout, _, packages = original = seen_by(maker)
    assert GREETING in stdout
    assert "/private/twin 600 9:10 6" in stdout
    assert stdout.endswith("linked\n")
    assert packages == {"conda:coreutils": "9.1-0"}
    assert seen_by(other) == original
    with tarfile.open(other.folder / ODD) as archive:
        for name in json.load(archive.extractfile("manifest.json"))[0]["Layers"]:
            with tarfile.open(fileobj=archive.extractfile(name)) as layer:
                assert "etc/munge/munge.key" not in layer.getnames()
    empty(other)


@pytest.mark.real
def test_a_full_disk_leaves_the_earlier_export_and_nothing_else(maker, tmp_path):
    script = """mount -t tmpfs -o size=1m tmpfs "$0" && printf 'oci-layout\\0' >"$0/x.tar" || exit
        setpriv --inh-caps=-all --ambient-caps=-all "$@"; echo "$?"; ls -A "$0"; wc -c <"$0/x.tar" """
    assert os.geteuid() == 0, "a small file system needs root; run this test with sudo"
    command = ["unshare", "--mount", "sh", "-c", script, tmp_path, maker.program, "targets", "export", "gnu"]

    done = subprocess.run([*command, tmp_path / "x.tar"], env=maker.env, capture_output=True, text=True)

    assert done.stdout.split() == ["4", "x.tar", "11"]
    assert "x.tar cannot be written (No space left on device)" in done.stderr


@pytest.mark.real
def test_ctrl_c_leaves_nothing(crossver, default_images):
    with crossver.started("targets", "export", "slurm+bookworm", "slurm.tar") as export:
        assert "packing the image" in export.stderr.readline()
        below = Path(f"/proc/{export.pid}/task").glob("*/children")
        children = [pid for each in below for pid in each.read_text().split()]
        os.killpg(export.pid, signal.SIGINT)

        assert export.stderr.read() == "the export was stopped, so slurm.tar was not written\n"
        assert export.wait() == 130
    assert children
    wait_until(lambda: not any(Path("/proc", pid).exists() for pid in children))
    assert [path.name for path in crossver.folder.iterdir() if path.name != "home"] == []


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("notes.txt", "notes.txt exists, and is not an exported image"),
        (".", ". is a folder"),
        ("absent/x.tar", "absent/x.tar cannot be written (No such file or directory)"),
    ],
)
def test_a_wrong_place_is_refused_before_anything_is_built(tmp_path, file, said):
    (tmp_path / "notes.txt").write_text("mine")

    assert said in machine(tmp_path)("targets", "export", "gnu@9.1", file, code=2).stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.real
def test_a_selector_that_does_not_name_one_target_gets_the_choices(maker):
    maker("targets", "build")
    choices = "choose from gnu@9.1, busybox@1.35.0"

    assert f"coreutils names 2; {choices}" in maker("targets", "export", "coreutils", "x.tar", code=2).stderr
    assert f"no source offers slurm; {choices}" in maker("targets", "export", "slurm", "x.tar", code=2).stderr
