"""The daemons' logs, cut down to what tells one cell from another."""

import re

from crossver.domain.outcomes.masks import LOG_STAMP

_ROUTINE = re.compile(
    "|".join(
        [
            # A first start has no saved state.
            r"(Could not open|No) \w+ state file|Trying backup state save file|Reinitializing job accounting state",
            r"Domain socket directory .*: No such file|xcpuinfo_hwloc_topo_load: failed|creating clustername file",
            # Plugins and features that these clusters do not use.
            r"mpi/pmix|No memory enforcing|backup_controller not specified|mcs plugin|MCSParameters|power save mode",
            r"CPU frequency setting not configured|Core limit is only",
            r"autodetect nvml functionality|System GPU detection failed|Configured with \w+, but that lib",
            r"part_data_create_array|select_p_reconfigure|SchedulerParameters=|Running as primary|slurmd started on",
        ]
    )
)
_TELLING = re.compile(r"error|fatal|drain|fail|requeu|not responding|down", re.IGNORECASE)
_MOST_LINES = 120
_LONGEST_LINE = 500


def split_logs(tailed: str) -> dict[str, bytes]:
    """By file name, from what `tail -v` printed."""
    _, *parts = re.split(r"^==> \S*/(\S+\.log) <==\n", tailed, flags=re.MULTILINE)
    logs = {name: _lean(text) for name, text in zip(parts[::2], parts[1::2], strict=True)}
    return {name: text.encode() for name, text in logs.items() if text}


def complaint(stderr: str) -> str:
    """Why a daemon did not come up. With no times and no repeats, since how often it tried is chance."""
    lines = (LOG_STAMP.sub("", line) for line in _notable(stderr))
    wrong = [line for line in lines if re.search(r"error|fatal|invalid option|unrecognized option", line)]
    return "".join(f"{line}\n" for line in dict.fromkeys(wrong))


def _notable(log: str) -> list[str]:
    return [line[:_LONGEST_LINE] for line in log.splitlines() if line.strip() and not _ROUTINE.search(line)]


def _lean(log: str) -> str:
    """A long log keeps first what names a drain, then other trouble, then its end."""
    lines = _notable(log)

    def worth(number: int) -> tuple[bool, bool, int]:
        telling = bool(_TELLING.search(lines[number]))
        # The first trouble explains the rest.
        return "drain" in lines[number].lower(), telling, -number if telling else number

    kept = sorted(sorted(range(len(lines)), key=worth)[-_MOST_LINES:])
    text, expected = "", 0
    for number in kept:
        if number > expected:
            text += f"[{number - expected} lines left out]\n"
        text += f"{lines[number]}\n"
        expected = number + 1
    return text + (f"[{len(lines) - expected} lines left out]\n" if expected < len(lines) else "")
