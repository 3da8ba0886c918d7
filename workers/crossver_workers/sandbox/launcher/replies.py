"""Encodes the replies of the launcher and its keepers.

They run under the sandbox's ids, so replies hold only plain values.
"""

import marshal

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import Limit
from crossver_workers.sandbox.interface import Capture

READY = b"ready"
CONSOLE = b"."
"""This message carries the descriptors of a console, and is sent before the reply."""
TERMINATED = "it got SIGTERM from outside"
"""This cause is no fault of the cell or of the host."""


class StartError(SandboxError):
    """A step in starting a sandbox failed."""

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
    reports, lost = dict(capture.reports), dict(capture.lost)
    return marshal.dumps((capture.exit_code, capture.stdout, capture.stderr, reports, limits, lost))


def read(reply: bytes) -> Capture | StartError | None:
    """Returns None if the sender died before it finished the reply."""
    try:
        values = marshal.loads(reply)
    except (EOFError, ValueError):
        return None
    if len(values) == 2:
        return StartError(*values)
    exit_code, stdout, stderr, reports, limits, lost = values
    return Capture(exit_code, stdout, stderr, reports, tuple(map(Limit, limits)), lost)
