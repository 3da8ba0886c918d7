"""Runs a cell of coreutils or of a user's subject, which needs only the script and its target's root."""

import os
from pathlib import Path
from threading import Event

from crossver.domain.outcomes.observations import Observation, Status
from crossver.domain.reproducers.model import Params, Script, User
from crossver.domain.targets.model import Target
from crossver_workers.image_roots import ENVIRONMENT, Root
from crossver_workers.sandbox.interface import WORK, Capture, File, Sandbox, SandboxSpec
from crossver_workers.subjects import scripts
from crossver_workers.subjects.check_reports import with_reports, with_room_for_reports
from crossver_workers.subjects.starvation import raise_if_starved

_WITH_SETUP = f"{scripts.HOME}/plain.sh"
_SET_BY_DASH = {"PWD", "OLDPWD", "OPTIND", "LINENO", "PPID", "IFS", "PS1", "PS2", "PS4", "MAIL", "MAILPATH", "_"}


def measure(
    sandbox: Sandbox, root: Root, target: Target, script: Script, params: Params, *, setup_timeout: int, stop: Event
) -> Observation:
    capture = with_room_for_reports(sandbox, script).run(_sandbox_spec(root, script, params, setup_timeout), stop)
    return with_reports(_observe(script, capture, setup_timeout), script, capture)


def _observe(script: Script, capture: Capture, setup_timeout: int) -> Observation:
    if failure := scripts.failed_setup(script, capture, setup_timeout):
        return failure
    exit_code = scripts.exit_code_of(capture)
    if exit_code is None:
        raise_if_starved(capture, scripts.stage_after_setup(script), script.timeout, "the script timed out")
    scripts.require_start(script, capture, after_steps=bool(script.setup))
    return Observation(
        Status.TIMED_OUT if exit_code is None else Status.COMPLETED,
        exit_code,
        capture.stdout,
        capture.stderr,
        capture.limits_hit,
        evidence=scripts.setup_evidence(capture),
    )


def _sandbox_spec(root: Root, script: Script, params: Params, setup_timeout: int) -> SandboxSpec:
    files = scripts.files_of(script, params)
    if not script.setup:
        environment = {**scripts.ENVIRONMENT, "USER": script.user.value, "LOGNAME": script.user.value}
        if _can_skip_start(root, script, params):
            command, exported = ("/bin/sh", scripts.SCRIPT), {"PWD": WORK, **params}
            return SandboxSpec(root, command, script.user, script.timeout, environment, files, unlisted_env=exported)
        return SandboxSpec(root, ("/bin/sh", scripts.START), script.user, script.timeout, environment, files)
    return SandboxSpec(
        root,
        ("/bin/sh", _WITH_SETUP, script.user.value),
        User.ROOT,
        setup_timeout,
        scripts.ENVIRONMENT,
        (*files, File(_WITH_SETUP, scripts.shipped("plain.sh"))),
        stages={scripts.SETUP_PASSED: script.timeout},
    )


def _can_skip_start(root: Root, script: Script, params: Params) -> bool:
    """Tells whether start.sh would only export the parameters, and exec dash from dash.

    The script then finds the same without it, down to the order of its variables, and the cell starts one shell fewer.
    """
    if not isinstance(root, Path) or script.terminal or params.keys() & _SET_BY_DASH:
        return False
    try:
        return (
            scripts.interpreter_of(script.body) == ["/bin/sh"]
            and os.readlink(f"{root}/bin/sh") == "dash"
            and not os.path.lexists(f"{root}{os.path.dirname(ENVIRONMENT)}")
        )
    except OSError:
        return False
