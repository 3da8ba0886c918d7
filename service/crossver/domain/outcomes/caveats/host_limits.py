"""The rule about resource limits that a cell inherited from its host, and that crossver could not raise."""

from collections.abc import Iterator, Mapping

from crossver.domain.outcomes.caveats.model import Measurement, Pattern, Row

RAISE_LIMITS = "raise the hard limit where crossver starts: in ulimit, limits.conf or the service's unit"

_UNITS = {"cpu": " s", "rttime": " µs", **dict.fromkeys(("nofile", "nproc", "locks", "sigpending"), "")}
_SIGNALLED = 128

_READS_LIMITS = Pattern(r"\b(?:ulimit|prlimit|[gs]etrlimit)\b|/proc/\S{1,20}/limits|--propagate")
_NAMES_A_LIMIT = Pattern(r"\b[ru]limit|RLIMIT_|Slurm process .{0,40} limit", ignore_case=True)
_NO_MEMORY = Pattern(
    r"(?:cannot|can't|failed to) (?:allocate|map)|out of memory|memory (?:exhausted|allocation)|MemoryError|bad_alloc",
    r"x?[mc]alloc|Segmentation fault|pthread_create",
    ignore_case=True,
)
_SIGNS = {
    "cpu": Pattern(r"CPU time limit|\bKilled\b|\b(?:137|152)$"),
    "fsize": Pattern(r"File too large|File size limit|\b153$"),
    "data": _NO_MEMORY,
    "as": _NO_MEMORY,
    "stack": Pattern(r"Segmentation fault|stack overflow|Argument list too long|\b139$"),
    "nofile": Pattern(r"Too many open files|Bad file descriptor"),
    "nproc": Pattern(r"(?:[Cc]annot|[Cc]an't) fork|fork: |Resource temporarily unavailable|pthread_create"),
}
"""A program that runs into one of these limits says so in these words, or a script prints that status."""
_KILLING = ("cpu", "fsize", "data", "as", "stack")


def describe_limits(limits: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {value}{_UNITS.get(name, ' bytes')}" for name, value in sorted(limits.items()))


def inherited(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if shown := {name: value for name, value in cell.host_limits.items() if _may_show(name, cell)}:
        yield (
            f"the cell inherited a lower resource limit than usual from its host: {describe_limits(shown)}",
            f"Before you blame the version, {RAISE_LIMITS}",
        )


def _may_show(name: str, cell: Measurement) -> bool:
    """Most outcomes are the same under any limit, and a caveat on all of them would hide the real findings."""
    if _READS_LIMITS.first_in(cell.all_code) or _NAMES_A_LIMIT.first_in(cell.messages):
        return True
    seen = cell.behaviour
    killed = (seen.exit_code or 0) > _SIGNALLED or any(job.signal for job in seen.jobs or ())
    return (killed and name in _KILLING) or (name in _SIGNS and bool(_SIGNS[name].first_in(cell.messages)))
