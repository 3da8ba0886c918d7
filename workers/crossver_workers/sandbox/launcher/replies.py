"""What the launcher and its keepers tell crossver. Plain values only: they run under the sandbox's ids."""

import marshal

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import Limit
from crossver_workers.sandbox.interface import Capture

READY = b"ready"
CONSOLE = b"."
"""Comes with the ends of a console, ahead of the reply."""


class StartError(SandboxError):
    """A step on the way to a sandbox failed."""

    def __init__(self, step: str, cause: str) -> None:
        super().__init__(f"the sandbox cannot start: {step}: {cause}")
        self.step = step
        self.cause = cause


def of_failure(error: Exception) -> bytes:
    if isinstance(error, StartError):
        return marshal.dumps((error.step, error.cause))
    if isinstance(error, OSError):
        return marshal.dumps((str(error.filename or "launcher"), error.strerror or str(error)))
    return marshal.dumps(("launcher", repr(error)))


def of_capture(capture: Capture) -> bytes:
    limits = [limit.value for limit in capture.limits_hit]
    return marshal.dumps((capture.exit_code, capture.stdout, capture.stderr, dict(capture.reports), limits))


def read(reply: bytes) -> Capture | StartError | None:
    """None where its sender died before the end."""
    try:
        values = marshal.loads(reply)
    except (EOFError, ValueError):
        return None
    if len(values) == 2:
        return StartError(*values)
    exit_code, stdout, stderr, reports, limits = values
    return Capture(exit_code, stdout, stderr, reports, tuple(map(Limit, limits)))
