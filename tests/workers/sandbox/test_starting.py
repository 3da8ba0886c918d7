import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import pytest

import crossver
import crossver_workers
from crossver.domain.errors import SandboxError
from crossver.domain.reproducers.model import User
from crossver_workers.id_mapping import COUNT, IdRange, id_range
from crossver_workers.sandbox import remedies
from crossver_workers.sandbox.bubblewrap import Bubblewrap
from crossver_workers.sandbox.interface import SandboxSpec
from crossver_workers.sandbox.launcher.replies import StartError
from tests.workers.sandbox.runtimes import CALLER

STRANGER = 54321


@pytest.mark.real
def test_the_check_passes_here_and_the_sandbox_has_a_version(sandbox):
    sandbox.check()
    assert sandbox.name.startswith("bubblewrap 0.")


def test_without_bwrap_it_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    sandbox = Bubblewrap()
    with pytest.raises(SandboxError, match="apt-get install bubblewrap"):
        sandbox.check()


@pytest.mark.real
def test_without_newuidmap_it_says_what_to_install(monkeypatch, tmp_path):
    (tmp_path / "bwrap").symlink_to(shutil.which("bwrap"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(os, "geteuid", lambda: STRANGER)
    with pytest.raises(SandboxError, match="apt-get install uidmap"):
        Bubblewrap(IdRange(200000, 200000)).check()


@pytest.mark.real
def test_without_a_range_of_ids_it_says_how_to_grant_one(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: STRANGER)
    with pytest.raises(SandboxError, match="usermod --add-subuids"):
        Bubblewrap().check()


@pytest.mark.real
def test_with_user_namespaces_disabled_it_names_the_setting():
    # The setting belongs to a user namespace, so this changes nothing for the host.
    disable = ["unshare", "--map-root-user", "sh", "-c", 'echo 0 > /proc/sys/user/max_user_namespaces && "$@"', "sh"]
    done = subprocess.run(
        [*disable, sys.executable, CALLER, "bwrap", "", "", ""], capture_output=True, text=True, check=False
    )
    assert "user namespaces are disabled here; allow them: sudo sysctl -w user.max_user_namespaces=" in done.stderr


@pytest.mark.parametrize(
    ("setting", "value", "remedy"),
    [("apparmor_restrict_unprivileged_userns", 1, 0), ("unprivileged_userns_clone", 0, 1)],
)
def test_a_setting_that_restricts_user_namespaces_is_named(tmp_path, setting, value, remedy):
    failure = StartError("user namespace", "Operation not permitted")
    (tmp_path / "kernel").mkdir()
    (tmp_path / "kernel" / setting).write_text(f"{value}\n")
    assert f"sudo sysctl -w kernel.{setting}={remedy}" in str(remedies.explained(failure, tmp_path))
    (tmp_path / "kernel" / setting).write_text(f"{remedy}\n")
    assert setting not in str(remedies.explained(failure, tmp_path))


def test_apparmor_is_named_whichever_step_it_refuses(tmp_path):
    (tmp_path / "kernel").mkdir()
    (tmp_path / "kernel/apparmor_restrict_unprivileged_userns").write_text("1\n")
    assert "AppArmor" in str(remedies.explained(StartError("/proc/7/uid_map", "Operation not permitted"), tmp_path))
    assert "AppArmor" not in str(remedies.explained(StartError("mount overlay", "No such device"), tmp_path))


@pytest.mark.real
def test_where_no_overlay_can_be_mounted_it_says_what_one_needs():
    with closing(Bubblewrap()) as sandbox, pytest.raises(SandboxError, match="modprobe overlay"):
        sandbox.run(SandboxSpec(Path("/proc/sys"), ("/bin/sh",), User.TESTER, 60), threading.Event())


@pytest.fixture
def as_ordinary_user(root):
    """Runs a cell. For root, the account exists only in a mount namespace, with the image inside its closed home."""
    if os.geteuid() != 0:
        yield lambda *cell: subprocess.check_output([sys.executable, CALLER, "bwrap", root, *cell], text=True)
        return
    ids = id_range()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for package in (crossver, crossver_workers):
            shutil.copytree(package.__path__[0], home / package.__name__, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(CALLER, home)
        (home / "image").mkdir()
        (home / "etc").mkdir()
        (home / "etc/passwd").write_text(f"ordinary:x:{STRANGER}:{STRANGER}::{home}:/bin/sh\n")
        (home / "etc/subuid").write_text(f"ordinary:{ids.uid}:{COUNT}\n")
        (home / "etc/subgid").write_text(f"ordinary:{ids.gid}:{COUNT}\n")
        subprocess.run(["chown", "-R", f"{STRANGER}:{STRANGER}", home], check=True)
        command = ["unshare", "--mount", "sh", CALLER.with_name("ordinary.sh"), root, str(STRANGER)]
        yield lambda *cell: subprocess.check_output([*command, *cell], cwd=home, text=True)


@pytest.mark.real
def test_an_ordinary_user_gets_the_same_sandbox(as_ordinary_user):
    assert as_ordinary_user("tester", "id -un; echo error > /dev/stderr; ls -A") == "tester\nerror\n"
    assert as_ordinary_user("root", "touch /etc/new && chown tester /etc/new && stat -c %U /etc/new") == "tester\n"
    assert as_ordinary_user("tester", "head -c 1G /dev/zero | tail") == "memory"
    assert as_ordinary_user("root", "for n in $(seq 3000); do sleep 600 & done").endswith("Cannot fork\nprocesses")
