"""The resource limits that every cell is meant to get, and those that a host makes lower."""

import resource
from collections.abc import Mapping
from contextlib import suppress

from crossver_workers.sandbox.interface import MIB

NONE = resource.RLIM_INFINITY

# macOS lacks the names of some of these limits, so they are given by Linux's numbers.
_TABLE = (
    ("cpu", 0, "cpu time", NONE, NONE),
    ("fsize", 1, "file size", NONE, NONE),
    ("data", 2, "data size", NONE, NONE),
    ("stack", 3, "stack size", 8 * MIB, NONE),
    # With a limit of 0 the kernel still passes a crash to the host's core handler. A limit of 1 tells it not to.
    ("core", 4, "core file size", 1, 1),
    ("rss", 5, "resident set", NONE, NONE),
    ("nofile", 7, "open files", 1024, 4096),
    ("memlock", 8, "locked memory", 65536, 65536),
    ("as", 9, "address space", NONE, NONE),
    ("locks", 10, "file locks", NONE, NONE),
    ("sigpending", 11, "pending signals", 2048, 2048),
    ("msgqueue", 12, "msgqueue size", 819200, 819200),
    ("nice", 13, "nice priority", 0, 0),
    ("rtprio", 14, "realtime priority", 0, 0),
    ("rttime", 15, "realtime timeout", NONE, NONE),
)
"""Each row has a limit's names in limits.conf, in the kernel and in /proc/PID/limits, and its soft and hard values."""

LIMITS: Mapping[int, tuple[int, int]] = {kind: (soft, hard) for _, kind, _, soft, hard in _TABLE}

ULIMITS = [f"{name}={soft}:{-1 if hard == NONE else hard}" for name, _, _, soft, hard in _TABLE if soft != NONE]
"""These are the finite limits, as a container engine takes them."""
SHARED_PROCESSES = 4096
"""Where one limit counts the processes of all cells together, it should leave room for this many."""


def lower(one: int, other: int) -> int:
    return other if one == NONE else one if other == NONE else min(one, other)


def raise_hard_limits() -> dict[str, int]:
    """Raises this process's hard limits to what cells need, if it may. Returns those that stay lower, by name."""
    needed = [(name, kind, hard) for name, kind, _, _, hard in _TABLE]
    lowered = {}
    for name, kind, wanted in (*needed, ("nproc", resource.RLIMIT_NPROC, SHARED_PROCESSES)):
        soft, hard = resource.getrlimit(kind)
        if lower(hard, wanted) != wanted:
            lowered[name] = hard
            with suppress(ValueError, OSError):
                resource.setrlimit(kind, (soft, wanted))
                del lowered[name]
    return lowered


def lowered_in(line: str) -> dict[str, int]:
    """Returns the limit on this line of a cell's /proc/PID/limits, if it is lower than it should be."""
    for name, _, words, *wanted in _TABLE:
        if line.startswith(f"Max {words} "):
            values = line.removeprefix(f"Max {words} ").split()
            for value, normal in zip(values, wanted, strict=False):
                if value.isdecimal() and len(value) < 19 and lower(int(value), normal) != normal:
                    return {name: int(value)}
    return {}
