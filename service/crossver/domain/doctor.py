"""The checks that `crossver doctor` makes, and their results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

RUNTIME = "runtime"
"""The name of the check that says, in its `runtimes`, which sandbox runtime would be used."""


class CheckState(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    UNUSED = "unused"
    """The check failed, but the runtime that would be used does not need what it checks."""
    UNMEASURED = "unmeasured"


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    state: CheckState
    detail: str
    remedy: str = ""
    runtimes: tuple[str, ...] = ()
    """The runtimes that need this check to pass. If it is empty, all of them do."""


@dataclass(frozen=True, slots=True)
class Probe:
    name: str
    run: Callable[[], Iterable[Check]]
    """Makes the checks. If it raises a CrossverError or an OSError, that counts as one failed check."""
    remedy: str
    """The advice to show when `run` times out, or fails without advice of its own."""
    runtimes: tuple[str, ...] = ()

    def failed(self, detail: str, remedy: str = "") -> Check:
        return Check(self.name, CheckState.FAILED, detail, remedy or self.remedy, self.runtimes)


def in_effect(checks: Iterable[Check]) -> list[Check]:
    """Marks as unused each failed check that only other runtimes need. If no runtime works, every failure counts."""
    found = list(checks)
    used = {name for check in found if check.name == RUNTIME for name in check.runtimes}

    def is_unneeded(check: Check) -> bool:
        return bool(used and check.runtimes and used.isdisjoint(check.runtimes))

    return [
        replace(c, state=CheckState.UNUSED) if c.state is CheckState.FAILED and is_unneeded(c) else c for c in found
    ]
