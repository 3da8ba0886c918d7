"""Runs a cell of coreutils or of a user's subject, which needs only the script and its target's root."""

from threading import Event

from crossver.domain.outcomes.observations import Observation, Status
from crossver.domain.reproducers.model import Params, Script, User
from crossver.domain.targets.model import Target
from crossver_workers.image_roots import Root
from crossver_workers.sandbox.interface import File, Sandbox, SandboxSpec
from crossver_workers.subjects import scripts

_WITH_SETUP = f"{scripts.HOME}/plain.sh"


def measure(
    sandbox: Sandbox, root: Root, target: Target, script: Script, params: Params, *, setup_timeout: int, stop: Event
) -> Observation:
    capture = sandbox.run(_sandbox_spec(root, script, params, setup_timeout), stop)
    if failure := scripts.failed_setup(script, capture):
        return failure
    scripts.require_start(script, capture, after_steps=bool(script.setup))
    exit_code = scripts.exit_code_of(capture)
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
