"""What every subject does for a script: its files and environment, its interpreter, and `setup` before it.

A subject adds `files_of` to its plan. Its own shell code then sources STEPS, or runs START where it has none.
"""

import shlex
from functools import cache
from importlib.resources import files

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import Limit, Observation, Status
from crossver.domain.reproducers.model import Params, Script, User
from crossver_workers.sandbox.interface import WORK, Capture, File

HOME = "/run/crossver"
SCRIPT = f"{HOME}/script"
STEPS = f"{HOME}/steps.sh"
START = f"{HOME}/start.sh"

SETUP_PASSED = "setup.passed"
"""The report that `run_setup` leaves on success. As one of a plan's stages, it ends the time for `setup`."""

ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": WORK,
    "LANG": "C.UTF-8",
    "TZ": "UTC",
}
"""For a plan. It has no parameters: start.sh adds those at the last moment, so that they steer no plumbing."""

_KILLED = 128 + 9


def files_of(script: Script, params: Params) -> tuple[File, ...]:
    exports = "".join(f"export {shlex.quote(f'{name}={value}')}\n" for name, value in params.items())
    interpreter = shlex.join(interpreter_of(script.body))
    return (
        File(SCRIPT, script.body, 0o755),
        File(START, shipped("start.sh")),
        File(f"{HOME}/params", exports.encode()),
        File(f"{HOME}/interpreter", f"set -- {interpreter}\n".encode(errors="surrogateescape")),
        File(STEPS, shipped("steps.sh")),
        *([File(f"{HOME}/setup", script.setup.encode())] if script.setup else []),
        *(
            File(f"{WORK}/{include.path}", include.content, 0o755 if include.executable else 0o644, User.TESTER)
            for include in script.includes
        ),
    )


def interpreter_of(body: bytes) -> list[str]:
    """The words of the shebang, split as the kernel would; none without one. `env` is under test, so it is skipped."""
    if not body.startswith(b"#!"):
        return []
    words = body[2:].partition(b"\n")[0].decode(errors="surrogateescape").strip().split(None, 1)
    if len(words) == 2 and words[0] in ("/usr/bin/env", "/bin/env"):
        command = words[1].removeprefix("-S").split()
        # Anything more than plain words asks for the work of `env` itself.
        if command and not command[0].startswith("-") and "=" not in command[0] and not set(words[1]) & set("\"'\\$"):
            return command
    return words


def failed_setup(script: Script, capture: Capture) -> Observation | None:
    """None where `setup` passed, or there is none."""
    reports = capture.reports
    if "refusal" in reports:
        raise SandboxError(reports["refusal"].decode(errors="replace").strip())
    if not script.setup or SETUP_PASSED in reports:
        return None
    if "setup.stderr" not in reports and capture.exit_code is not None:
        raise SandboxError(f"the sandbox ended before setup: {capture.stderr[-1000:].decode(errors='replace').strip()}")
    recorded = reports.get("setup.failed", b"").strip()
    return Observation(
        Status.SETUP_FAILED,
        int(recorded) if recorded.isdigit() and len(recorded) <= 3 else exit_code_of(capture),
        reports.get("setup.stdout", b""),
        reports.get("setup.stderr", b""),
        capture.limits_hit,
    )


def setup_evidence(capture: Capture) -> dict[str, bytes]:
    """What a `setup` that passed printed."""
    return {name: capture.reports[name] for name in ("setup.stdout", "setup.stderr") if capture.reports.get(name)}


def exit_code_of(capture: Capture) -> int | None:
    """None if time ran out. What the memory cap ended has the code that the kernel's own killer would leave."""
    return _KILLED if Limit.MEMORY in capture.limits_hit else capture.exit_code


@cache
def shipped(name: str) -> bytes:
    return files("crossver_workers.subjects").joinpath(name).read_bytes()
