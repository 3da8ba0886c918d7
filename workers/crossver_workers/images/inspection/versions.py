"""Asks a target's own binary for its version. That is also the proof that its root works in a sandbox."""

import re
from collections.abc import Callable
from typing import TypeAlias

from crossver.domain.errors import BuildError
from crossver.domain.targets.versions import Version
from crossver_workers.image_roots import Root

Probe: TypeAlias = Callable[[Root, tuple[str, ...]], str]
"""Runs a command in a sandbox on a root, and returns its output."""

_VERSION_COMMANDS = {
    # Slurm's client commands need a slurm.conf before they print their version.
    "slurm": (("slurmctld", "-V"), r"slurm\S* (\d\S*)"),
    "gnu": (("ls", "--version"), r"ls \(GNU coreutils\) (\d\S*)"),
    # The early releases do not name their project.
    "uutils": (("ls", "--version"), r"\S*ls (?:\(uutils coreutils\) )?(\d\S*)"),
    "busybox": (("ls", "--help"), r"BusyBox v(\d\S*)"),
}
_SUCCEEDED = "crossver-succeeded"
_VERSION_LIKE = (
    r"(?<![0-9.])[0-9]+(?:\.[0-9]+)+(?:[.~-]?(?:dev|alpha|beta|pre|rc)[0-9]*|[a-z][0-9]*\b)?",
    r"\b[0-9]+\b",
)


def reported_version(implementation: str, root: Root, probe: Probe) -> Version:
    if implementation not in _VERSION_COMMANDS:
        raise BuildError(f'"{implementation}" is not one of {", ".join(_VERSION_COMMANDS)}; define it as a subject')
    argv, pattern = _VERSION_COMMANDS[implementation]
    output = probe(root, argv)
    found = re.search(f"^{pattern}", output, re.MULTILINE)
    try:
        return Version(found[1] if found else "")
    except ValueError:
        raise BuildError(
            f"`{' '.join(argv)}` printed no version of {implementation}, but {output.strip()[:300]!r}; "
            "check the source's packages and prefix"
        ) from None


def answer_to(command: str, root: Root, probe: Probe) -> tuple[Version | None, str]:
    """Returns the version that a user's command reports, or None if it fails, and all of its output."""
    output = probe(root, ("/bin/sh", "-c", f'/bin/sh -c "$1" && echo " {_SUCCEEDED}"', "sh", command))
    said = output.replace(f" {_SUCCEEDED}\n", "\n")
    found = next(filter(None, (re.search(pattern, said, re.ASCII) for pattern in _VERSION_LIKE)), None)
    try:
        return Version(found[0] if found and said != output else ""), said
    except ValueError:
        return None, said
