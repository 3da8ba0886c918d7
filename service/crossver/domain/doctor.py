"""What `doctor` finds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

RUNTIME = "runtime"
"""The check whose `runtimes` names the one that would be used."""


class CheckState(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    UNUSED = "unused"
    """It does not work, and the runtime that would be used does not need it."""
    UNMEASURED = "unmeasured"


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    state: CheckState
    detail: str
    remedy: str = ""
    runtimes: tuple[str, ...] = ()
    """Those that need it. With none, all do."""


@dataclass(frozen=True, slots=True)
class Probe:
    name: str
    run: Callable[[], Iterable[Check]]
    """May raise: a CrossverError or an OSError is a failed check of this name."""
    remedy: str
    """For a failure that brings none, or no answer."""
    runtimes: tuple[str, ...] = ()

    def failed(self, detail: str, remedy: str = "") -> Check:
        return Check(self.name, CheckState.FAILED, detail, remedy or self.remedy, self.runtimes)


def in_effect(checks: Iterable[Check]) -> list[Check]:
    """A fault in what only other runtimes need is no failure. Where none would be used, every fault counts."""
    found = list(checks)
    used = {name for check in found if check.name == RUNTIME for name in check.runtimes}

    def is_spared(check: Check) -> bool:
        return bool(used and check.runtimes and used.isdisjoint(check.runtimes))

    return [replace(c, state=CheckState.UNUSED) if c.state is CheckState.FAILED and is_spared(c) else c for c in found]
