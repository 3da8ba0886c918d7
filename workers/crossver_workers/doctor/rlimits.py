"""Checks whether cells would inherit a resource limit that crossver cannot raise."""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from crossver.domain.doctor import Check, CheckState
from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.caveats.host_limits import RAISE_LIMITS, describe_limits
from crossver_workers import runtimes
from crossver_workers.sandbox.rlimits import raise_hard_limits

NAME = "resource limits"


def inherited(named: str, cache: Path) -> Iterator[Check]:
    runtime = _chosen(named, cache)
    if sys.platform != "linux" or runtime == "docker":
        yield Check(NAME, CheckState.UNMEASURED, "cells inherit those of the engine, and each outcome records them")
    elif runtime != "vm" and (lowered := raise_hard_limits()):
        detail = f"cells inherit lower limits than usual, which may change outcomes: {describe_limits(lowered)}"
        yield Check(NAME, CheckState.WARNING, detail, RAISE_LIMITS)
    else:
        yield Check(NAME, CheckState.OK, "cells get their usual limits")


def _chosen(named: str, cache: Path) -> str:
    try:
        with closing(runtimes.choose(named, cache)) as runtime:
            return runtime.name
    except SandboxError:
        return ""
