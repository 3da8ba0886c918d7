"""Trims the daemons' logs to the lines that may explain a cell's outcome."""

import re

from crossver.domain.outcomes.masks import LOG_STAMP
from crossver.domain.rehearsals.findings import OBSOLETE

ROUTINE = re.compile(
    "|".join(
        [
            # A first start has no saved state.
            r"(Could not open|No) \w+ state file|Trying backup state save file|Reinitializing job accounting state",
            r"Domain socket directory .*: No such file|xcpuinfo_hwloc_topo_load: failed|creating clustername file",
            # These clusters do not use these plugins and features.
            r"mpi/pmix|No memory enforcing|backup_controller not specified|mcs plugin|MCSParameters|power save mode",
            r"CPU frequency setting not configured|Core limit is only",
            r"autodetect nvml functionality|System GPU detection failed|Configured with \w+, but that lib",
            # An emulated machine's clock is slow to read.
            r"High latency for .* gettimeofday",
            # A cell's database is small on purpose.
            r"Database settings not recommended values",
            r"part_data_create_array|select_p_reconfigure|SchedulerParameters=|Running as primary|slurmd started on",
        ]
    )
)
"""upgrades.sh gives this pattern to `grep -E`."""
_TROUBLE = re.compile(r"error|fatal|drain|fail|requeu|not responding|down", re.IGNORECASE)
_SPEAKER = re.compile(r"^slurm\w+: ")
_MAX_LINES = 120
_LONGEST_LINE = 500


def split_logs(tailed: str) -> dict[str, bytes]:
    """Splits the output of `tail -v` into trimmed logs, keyed by file name."""
    _, *parts = re.split(r"^==> \S*/(\S+\.log) <==\n", tailed, flags=re.MULTILINE)
    logs = {name: _trim(text) for name, text in zip(parts[::2], parts[1::2], strict=True)}
    return {name: text.encode() for name, text in logs.items() if text}


def startup_errors(stderr: str) -> str:
    """Returns the errors that explain why a daemon did not start.

    Timestamps and repeats are removed, because the number of retries varies by chance.
    """
    lines = (LOG_STAMP.sub("", line) for line in _notable(stderr))
    wrong = [line for line in lines if re.search(r"error|fatal|invalid option|unrecognized option", line)]
    return "".join(f"{line}\n" for line in dict.fromkeys(wrong))


def setting_remarks(stderr: str) -> str:
    """Returns each distinct line in which a daemon calls one of its settings obsolete, without the daemon's name."""
    lines = (_SPEAKER.sub("", LOG_STAMP.sub("", line)) for line in _notable(stderr) if OBSOLETE.search(line))
    return "".join(f"{line}\n" for line in list(dict.fromkeys(lines))[:_MAX_LINES])


def _notable(log: str) -> list[str]:
    return [line[:_LONGEST_LINE] for line in log.splitlines() if line.strip() and not ROUTINE.search(line)]


def _trim(log: str) -> str:
    """Shortens a long log, preferring lines about a drain, then lines about other trouble, then the last lines."""
    lines = _notable(log)

    def importance(number: int) -> tuple[bool, bool, int]:
        trouble = bool(_TROUBLE.search(lines[number]))
        # Earlier trouble ranks higher, because it usually explains the rest.
        return "drain" in lines[number].lower(), trouble, -number if trouble else number

    kept = sorted(sorted(range(len(lines)), key=importance)[-_MAX_LINES:])
    text, expected = "", 0
    for number in kept:
        if number > expected:
            text += f"[{number - expected} lines left out]\n"
        text += f"{lines[number]}\n"
        expected = number + 1
    return text + (f"[{len(lines) - expected} lines left out]\n" if expected < len(lines) else "")
