"""Provides what every subject needs for a script: its files, its environment, its interpreter and its `setup`.

A subject adds `files_of` to its SandboxSpec. If the subject has shell code of its own, that code sources STEPS.
Otherwise the sandbox runs START directly.
"""

import hashlib
import shlex
from functools import cache
from importlib.resources import files

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import Limit, Observation, Status
from crossver.domain.reproducers.model import Params, Script, User
from crossver_workers.sandbox.interface import WORK, Capture, File
from crossver_workers.sandbox.lost_time import FIRST_STAGE
from crossver_workers.subjects.starvation import raise_if_starved

HOME = "/run/crossver"
SCRIPT = f"{HOME}/script"
STEPS = f"{HOME}/steps.sh"
START = f"{HOME}/start.sh"
SETUP = f"{HOME}/setup"
_PARAMS = f"{HOME}/params"
_INTERPRETER = f"{HOME}/interpreter"
READ_AT_START = (SCRIPT, START, _PARAMS, _INTERPRETER)
"""Without a `setup`, nothing reads these files until the script starts."""

SETUP_PASSED = "setup.passed"
"""`run_setup` writes this report on success. As one of a spec's stages, it ends the time limit of `setup`."""

ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": WORK,
    "LANG": "C.UTF-8",
    "TZ": "UTC",
}
"""The parameters are not in here. start.sh adds them last, so that they cannot affect crossver's own shell code."""

_KILLED = 128 + 9


def files_of(script: Script, params: Params) -> tuple[File, ...]:
    exports = "".join(f"export {shlex.quote(f'{name}={value}')}\n" for name, value in params.items())
    interpreter = shlex.join(interpreter_of(script.body))
    return (
        File(SCRIPT, script.body, 0o755),
        File(START, shipped("start.sh").replace(b"@MARK@", _mark(script))),
        File(_PARAMS, exports.encode()),
        File(_INTERPRETER, f"set -- {interpreter}\n".encode(errors="surrogateescape")),
        File(STEPS, shipped("steps.sh")),
        *([File(SETUP, script.setup.encode())] if script.setup else []),
        *([File(f"{HOME}/terminal.pl", shipped("terminal.pl"))] if script.terminal else []),
        *(
            File(f"{WORK}/{include.path}", include.content, 0o755 if include.executable else 0o644, User.TESTER)
            for include in script.includes
            # A build's result holds its own copy of the includes. That and the links come as an archive.
            if not (script.build or include.link)
        ),
    )


def interpreter_of(body: bytes) -> list[str]:
    """Splits the shebang as the kernel would, or returns no words if there is none.

    `env` is skipped, because it is one of the programs under test.
    """
    if not body.startswith(b"#!"):
        return []
    words = body[2:].partition(b"\n")[0].decode(errors="surrogateescape").strip().split(None, 1)
    if len(words) == 2 and words[0] in ("/usr/bin/env", "/bin/env"):
        command = words[1].removeprefix("-S").split()
        # Options, assignments and quoting need `env` itself, so only plain words skip it.
        if command and not command[0].startswith("-") and "=" not in command[0] and not set(words[1]) & set("\"'\\$"):
            return command
    return words


def _mark(script: Script) -> bytes:
    """Returns a word that the script cannot hold, and so does not print by chance: its own digest."""
    return hashlib.sha256(script.body).hexdigest().encode()


def require_start(script: Script, capture: Capture, *, after_steps: bool) -> None:
    """Raises SandboxError if the script never ran. `after_steps` says that `become` was to start it."""
    _raise_if_marked(script, capture.stderr, "the script")
    if script.terminal:
        _raise_if_marked(script, capture.stdout, "the script")
    if after_steps and not capture.reports.get("started"):
        causes = (_tail(capture.stderr), *(f"it reached the cap on {limit}" for limit in capture.limits_hit))
        raise SandboxError(f"the script did not start: {'; '.join(filter(None, causes)) or 'no cause was printed'}")


def _raise_if_marked(script: Script, output: bytes, what: str) -> None:
    cause, marked, _ = output.partition(b"crossver stopped at " + _mark(script))
    if marked:
        raise SandboxError(f"{what} did not start: {_tail(cause)}")


def _tail(output: bytes) -> str:
    return output[-1000:].decode(errors="replace").strip()


def stage_after_setup(script: Script) -> str:
    return SETUP_PASSED if script.setup else FIRST_STAGE


def failed_setup(script: Script, capture: Capture, setup_timeout: int) -> Observation | None:
    """Returns the observation of a failed `setup`, or None if it passed or the script has none."""
    reports = capture.reports
    if not script.setup or SETUP_PASSED in reports:
        return None
    _raise_if_marked(script, reports.get("setup.stderr", b""), "setup")
    if "setup.stderr" not in reports and capture.exit_code is not None:
        raise SandboxError(f"the sandbox ended before setup: {_tail(capture.stderr)}")
    if Limit.TIME in capture.limits_hit:
        raise_if_starved(capture, FIRST_STAGE, setup_timeout, "setup timed out")
    recorded = reports.get("setup.failed", b"").strip()
    return Observation(
        Status.SETUP_FAILED,
        int(recorded) if recorded.isdigit() and len(recorded) <= 3 else exit_code_of(capture),
        reports.get("setup.stdout", b""),
        reports.get("setup.stderr", b""),
        capture.limits_hit,
    )


def setup_evidence(capture: Capture) -> dict[str, bytes]:
    """Returns the output of a `setup` that passed."""
    return {name: capture.reports[name] for name in ("setup.stdout", "setup.stderr") if capture.reports.get(name)}


def exit_code_of(capture: Capture) -> int | None:
    """Returns None if time ran out.

    A script that hit the memory cap gets the code that the kernel's OOM killer would leave.
    """
    return _KILLED if Limit.MEMORY in capture.limits_hit else capture.exit_code


@cache
def shipped(name: str) -> bytes:
    return files("crossver_workers.subjects").joinpath(name).read_bytes()
