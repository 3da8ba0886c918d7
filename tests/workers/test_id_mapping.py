"""An ordinary user's range, with shadow's own tools, in an /etc that only the test sees."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import crossver
import crossver_workers

pytestmark = pytest.mark.real

SHOW_THE_MAPS = """
import pathlib, threading
from crossver_workers.id_mapping import id_range
from crossver_workers.images.backends.folder.namespace import Namespace
namespace = Namespace(id_range(), pathlib.Path.cwd(), 0)
namespace.run(["cat", "/proc/1/uid_map", "/proc/1/gid_map"], print, threading.Event())
"""


@pytest.fixture
def folder():
    assert os.geteuid() == 0, "making accounts needs root; run this test with sudo"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        # A copy, since that user may not be able to reach the checkout.
        for package in (crossver, crossver_workers):
            shutil.copytree(package.__path__[0], folder / package.__name__)
        shutil.copytree("/etc", folder / "etc", symlinks=True)
        for grants in ("subuid", "subgid"):
            (folder / "etc" / grants).write_text("")
        yield folder


def as_root(folder, commands):
    script = f"mount --bind etc /etc; PATH=/usr/sbin:/usr/bin; {commands}"
    return subprocess.run(["unshare", "--mount", "sh", "-ec", script], cwd=folder, capture_output=True, text=True)


def maps_of(folder, user):
    (folder / "show.py").write_text(SHOW_THE_MAPS)
    done = as_root(folder, f"setpriv --reuid={user} --regid={user} --clear-groups python3 show.py")
    return done.stdout.split() or done.stderr.splitlines()[-1]


def add_users(folder, *options):
    done = as_root(folder, "; ".join(f"useradd --no-log-init --user-group {each}" for each in options))
    assert done.returncode == 0, done.stderr


def test_the_remedy_grants_a_range_that_no_other_user_has(folder):
    add_users(folder, "first", "second", "-K SUB_UID_COUNT=0 -K SUB_GID_COUNT=0 --uid 250000 late")
    assert (folder / "etc/subuid").read_text().split() == ["first:100000:65536", "second:165536:65536"]

    remedy = re.search(r"sudo (usermod .*)", maps_of(folder, "late"))[1]
    assert as_root(folder, remedy).returncode == 0

    assert maps_of(folder, "late") == ["0", "250001", "65536"] * 2


def test_a_range_comes_from_the_directory_service_that_nsswitch_names(folder):
    add_users(folder, "first")
    (folder / "etc/nsswitch.conf").write_text("passwd: files\ngroup: files\nsubid: site\n")
    plugin = Path(__file__).with_name("subid_plugin.c")
    built = as_root(folder, f"gcc -shared -fPIC -o libsubid_site.so '{plugin}'; ldconfig -X -i {folder}")
    assert built.returncode == 0, built.stderr

    assert maps_of(folder, "first") == ["0", "2147483648", "65536", "0", "2147549184", "65536"]


def test_where_the_service_has_no_range_the_remedy_is_not_usermod(folder):
    add_users(folder, "-K SUB_UID_COUNT=0 -K SUB_GID_COUNT=0 late")
    (folder / "etc/nsswitch.conf").write_text("passwd: files\ngroup: files\nsubid: sss\n")
    assert maps_of(folder, "late").endswith("ipa subid-generate --owner=late")
