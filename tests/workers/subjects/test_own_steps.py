"""A failure of crossver's own steps is an error, and never the outcome of a script."""

import os
import shutil
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import pytest

from crossver.domain.doctor import CheckState
from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import Script, User
from crossver_workers import runtimes, subjects
from crossver_workers.doctor import sandboxes as doctor
from crossver_workers.sandbox import bubblewrap
from crossver_workers.sandbox.bubblewrap import Bubblewrap
from tests.support.images import CACHE
from tests.workers.sandbox.runtimes import imported

pytestmark = pytest.mark.real

each_subject = pytest.mark.parametrize("subject", ["coreutils", "slurm"])


@pytest.fixture
def target(roots):
    return next(target for target in roots if (target.implementation, target.source) == ("slurm", "bookworm"))


@pytest.fixture
def measure(sandbox, roots, target):
    def one(body="echo ran", subject="coreutils", *, box=sandbox, root=roots[target], params=None, **header):
        script, stop = Script(body.encode(), subject, **header), threading.Event()
        return subjects.measure(box, root, target, script, params or {}, setup_timeout=60, stop=stop)

    return one


@pytest.fixture
def no_capabilities(monkeypatch):
    """Puts the real bubblewrap on PATH behind a wrapper that gives no capabilities, as Ubuntu's profile does."""
    # A keeper mounts over /tmp, and runs as a stranger.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        wrapper = Path(folder, "bwrap")
        wrapper.write_text(f'#!/bin/bash\nexec {shutil.which("bwrap")} "${{@/#--cap-add/--cap-drop}}"\n')
        for path in (wrapper, wrapper.parent):
            path.chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
        with closing(Bubblewrap()) as sandbox:
            yield sandbox


@pytest.mark.smoke
def test_a_sandbox_with_no_capabilities_fails_the_doctor_with_a_remedy(no_capabilities):
    with pytest.raises(SandboxError, match=r"cannot use its capabilities.*Permission denied.*apparmor_parser -R"):
        list(doctor.starts("bwrap"))


def test_the_next_runtime_is_taken_where_bubblewrap_has_no_capabilities(no_capabilities):
    runtime = runtimes.choose()
    runtime.sandbox.close()
    assert runtime.name == "podman"


def test_a_host_whose_shell_cannot_start_in_the_probe_still_passes(monkeypatch):
    monkeypatch.setattr(bubblewrap, "_PROGRAM_FOLDERS", ())
    assert [check.state for check in doctor.starts("bwrap")] == [CheckState.OK]


@pytest.mark.parametrize(
    ("subject", "cause"), [("coreutils", "script did not start: setpriv"), ("slurm", "cluster did not start")]
)
def test_a_cell_that_needs_capabilities_and_has_none_is_an_error(measure, no_capabilities, subject, cause):
    with pytest.raises(SandboxError, match=cause):
        measure(subject=subject, setup=":", box=no_capabilities)


BROKEN_SETPRIV = "ln -sf /bin/true /usr/bin/setpriv"
BROKEN_ENVIRONMENT = "mkdir -p /etc/crossver; echo '(' > /etc/crossver/environment"


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        pytest.param({"setup": BROKEN_SETPRIV}, "no cause was printed", id="setpriv"),
        pytest.param({"setup": BROKEN_SETPRIV, "subject": "slurm"}, "no cause was printed", id="setpriv-slurm"),
        pytest.param({"setup": BROKEN_SETPRIV, "subject": "slurm", "body": "#SBATCH -n1\n:"}, "", id="setpriv-job"),
        pytest.param({"setup": "chmod 700 /run/crossver"}, "Permission denied", id="closed-folder"),
        pytest.param({"setup": "rm /bin/sh", "user": User.ROOT}, "/bin/sh: not found", id="no-shell"),
        pytest.param({"setup": BROKEN_ENVIRONMENT}, "Syntax error", id="environment"),
        pytest.param({"body": "#!/etc/passwd\n"}, "/etc/passwd", id="interpreter"),
        pytest.param({"body": "#!/bin/fish\n", "subject": "slurm"}, "no /bin/fish", id="interpreter-slurm"),
        pytest.param({"body": "#!/bin/fish\n", "terminal": True}, "no /bin/fish", id="interpreter-terminal"),
        pytest.param({"body": "#!/bin/sh\n", "params": {"OPTIND": "x"}}, "Illegal number", id="parameter"),
    ],
)
def test_a_script_that_was_never_reached_is_an_error(measure, header, cause):
    with pytest.raises(SandboxError, match=f"(?s)the script did not start: .*{cause}"):
        measure(**header)


def test_a_setup_that_was_never_reached_is_an_error(measure):
    with pytest.raises(SandboxError, match=r"setup did not start: .*Illegal number"):
        measure(setup=":", params={"OPTIND": "x"})


def test_a_container_reports_the_same_failures(measure, roots, target):
    with closing(runtimes.named("podman").sandbox) as podman:
        there = {"box": podman, "root": imported(roots[target], CACHE / "contract")}
        assert measure(setup=":", **there).stdout == b"ran\n"
        for header in ({"setup": BROKEN_SETPRIV}, {"body": "#!/bin/fish\n"}):
            with pytest.raises(SandboxError, match="the script did not start"):
                measure(**header, **there)


@each_subject
@pytest.mark.parametrize("setup", ["", ":"])
def test_a_script_that_looks_like_such_a_failure_is_completed(measure, subject, setup):
    text = "setpriv: setresuid failed: Operation not permitted\ncrossver stopped at 0\n"
    seen = measure(
        f"ls /proc/$$/fd; cat /run/crossver/start.sh >&2; printf '{text}' >&2; exit 127", subject, setup=setup
    )
    assert (seen.status, seen.exit_code, seen.stderr.endswith(text.encode())) == (Status.COMPLETED, 127, True)
    assert seen.stdout.split() == [b"0", b"1", b"2", b"255"]
