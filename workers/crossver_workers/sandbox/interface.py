"""Defines what a subject asks of a sandbox, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from threading import Event
from typing import Protocol

from crossver.domain.outcomes.observations import OUTPUT_CAP, Limit
from crossver.domain.reproducers.model import User
from crossver_workers.image_roots import Root

MIB = 1 << 20

WORK = "/case"
"""This is the work directory and $HOME. It is a tmpfs that `tester` owns."""

REPORTS = "/run/crossver/reports"
"""Only the sandbox's root may write here. The files are returned even if a cap ended the cell or its disk filled."""

OTHER_ROOTS = "/.crossver"
"""This folder holds a spec's other roots, in the folders 1, 2 and so on."""

CHECKPOINT = "/run/crossver/checkpoint"
"""If this program exists, a command with `late_files` must run it as root, before it reads those or prints anything."""

CONSOLE_DESCRIPTORS = (5, 6, 7)
"""Where a command finds the input, output and errors of its console.

A container's terminal cannot pass to another session, so there the command runs `sh run_on_console.sh SCRIPT`, from
/run/crossver/engine. That runs `sh SCRIPT attached` as its caller, with these descriptors, and exits with its status.
"""

PROCESS_MARGIN = 8
"""The process cap counts as hit when a cell comes this close to it.

The kernel does not report a refused fork, and the process that was refused soon exits.
"""


class Console(Enum):
    """A console is a set of streams that the sandbox owns, relayed to and from those of this process."""

    TERMINAL = auto()
    PIPES = auto()


# The classes of a spec have no slots, with which pickling one for each cell would take three times as long.
@dataclass(frozen=True)
class Caps:
    memory: int = 1024 * MIB
    processes: int = 512
    disk: int = 512 * MIB
    output: int = OUTPUT_CAP
    """This cap applies separately to stdout, to stderr and to each report."""

    @property
    def files(self) -> int:
        """The cap on the number of files grows with a raised cap on the disk."""
        return 65536 * max(self.disk, Caps.disk) // Caps.disk


@dataclass(frozen=True)
class File:
    path: str
    """This is an absolute path in the sandbox. Missing folders are created with the same owner."""
    content: bytes
    mode: int = 0o644
    owner: User = User.ROOT


@dataclass(frozen=True)
class SandboxSpec:
    """Describes one command, which starts in WORK on a private, writable view of `root`."""

    root: Root
    argv: tuple[str, ...]
    user: User
    seconds: float
    env: Mapping[str, str] = field(default_factory=dict)
    """This is the command's whole environment. Nothing is inherited."""
    files: tuple[File, ...] = ()
    hostname: str = "sandbox"
    hosts_cluster: bool = False
    """If true, root may create network and UTS namespaces, and /sys is mounted with an empty /sys/fs/cgroup."""
    caps: Caps = Caps()
    stages: Mapping[str, float] = field(default_factory=dict)
    """When a report with one of these names first appears, the time left becomes that many seconds."""
    console: Console | None = None
    unlisted_env: Mapping[str, str] = field(default_factory=dict)
    """Only bubblewrap takes these. It sets them after `env`, and keeps them off its command line, which `ps` shows."""
    host_folders: tuple[str, ...] = ()
    """bubblewrap's own check sees these folders of the host, read-only, where they exist. No cell has any."""
    other_roots: tuple[Root, ...] = ()
    """The command gets a private, writable view of these too, under OTHER_ROOTS."""
    late_files: frozenset[str] = frozenset()
    """An emulated machine may start at the CHECKPOINT of an earlier spec that differed only in these of its `files`."""


@dataclass(frozen=True, slots=True)
class Capture:
    exit_code: int | None
    """This is 128 + N after signal N, and None if the time or memory cap ended the sandbox."""
    stdout: bytes
    stderr: bytes
    reports: Mapping[str, bytes]
    limits_hit: tuple[Limit, ...]
    lost: Mapping[str, float] = field(default_factory=dict, compare=False)
    """These are the seconds in which the host kept the cell from running, by stage, as lost_time.py measures them."""


class Sandbox(Protocol):
    @property
    def name(self) -> str:
        """Returns the sandbox's name and version, which are recorded with each outcome."""

    @property
    def lowered_limits(self) -> Mapping[str, int]:
        """Returns the resource limits of cells that are lower than usual. It may be empty until a cell has run."""

    def check(self) -> None:
        """Raises SandboxError, with a remedy, if this sandbox cannot run anything on this machine."""

    def run(self, spec: SandboxSpec, stop: Event) -> Capture:
        """Raises StoppedError once `stop` is set, and SandboxError where the sandbox itself failed."""

    def close(self) -> None: ...
