"""What a subject asks of a sandbox, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from threading import Event
from typing import Protocol

from crossver.domain.outcomes.observations import Limit
from crossver.domain.reproducers.model import User
from crossver_workers.roots import Root

MIB = 1 << 20

WORK = "/case"
"""The work directory and $HOME: a tmpfs that `tester` owns."""

REPORTS = "/run/crossver/reports"
"""Only the sandbox's root may write here. Its files come back, even after a cap ended it or its disk filled."""

CONSOLE_DESCRIPTORS = (5, 6, 7)
"""Where a command finds the input, output and errors of its console.

A container's terminal cannot pass to another session, so there the command runs `sh run_on_console.sh SCRIPT`, from
/run/crossver/engine. That runs `sh SCRIPT attached` as its caller, with these descriptors, and exits with its status.
"""

NEARLY = 8
"""So far below its cap, `processes` is named: the kernel tells nobody of a refused fork, and the refused soon end."""


class Console(Enum):
    """Streams of the sandbox's own, which are relayed to and from those of this process."""

    TERMINAL = auto()
    PIPES = auto()


@dataclass(frozen=True, slots=True)
class Caps:
    memory: int = 1024 * MIB
    processes: int = 512
    disk: int = 512 * MIB
    output: int = 1 * MIB
    """For stdout, for stderr and for each report."""


@dataclass(frozen=True, slots=True)
class File:
    path: str
    """Absolute, in the sandbox. Missing folders are made, with the same owner."""
    content: bytes
    mode: int = 0o644
    owner: User = User.ROOT


@dataclass(frozen=True, slots=True)
class SandboxSpec:
    """One command, started in WORK, on a private writable view of `root`."""

    root: Root
    argv: tuple[str, ...]
    user: User
    seconds: float
    env: Mapping[str, str] = field(default_factory=dict)
    """Its whole environment."""
    files: tuple[File, ...] = ()
    hostname: str = "sandbox"
    hosts_cluster: bool = False
    """Its root may make network and UTS namespaces, and it sees /sys with an empty /sys/fs/cgroup."""
    caps: Caps = Caps()
    stages: Mapping[str, float] = field(default_factory=dict)
    """By report name: when that report first appears, the time left becomes this many seconds."""
    console: Console | None = None


@dataclass(frozen=True, slots=True)
class Capture:
    exit_code: int | None
    """128 + N after signal N. None where a cap ended the sandbox, for time or memory."""
    stdout: bytes
    stderr: bytes
    reports: Mapping[str, bytes]
    limits_hit: tuple[Limit, ...]


class Sandbox(Protocol):
    @property
    def name(self) -> str:
        """With its version, for provenance."""

    def check(self) -> None:
        """Raises SandboxError, with the remedy, where no plan could run."""

    def run(self, plan: SandboxSpec, stop: Event) -> Capture:
        """Raises StoppedError once `stop` is set, and SandboxError where the sandbox itself failed."""

    def close(self) -> None: ...
