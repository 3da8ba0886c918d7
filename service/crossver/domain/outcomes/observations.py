"""The raw result of measuring a cell once. Stores keep these types; `encoding.py` says how they may gain fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from crossver.domain.encoding import always_encoded


class Status(StrEnum):
    COMPLETED = "completed"
    TIMED_OUT = "timed-out"
    SETUP_FAILED = "setup-failed"
    CLUSTER_FAILED = "cluster-failed"
    ERROR = "error"
    CANCELLED = "cancelled"

    @property
    def measured(self) -> bool:
        """Whether it says something about the target, and so has a behaviour."""
        return self not in (Status.ERROR, Status.CANCELLED)


class Limit(StrEnum):
    TIME = "time"
    MEMORY = "memory"
    PROCESSES = "processes"
    DISK = "disk"
    OUTPUT = "output"


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    state: str
    """The word that `sinfo %T` prints."""
    reason: str | None
    drained: bool
    """From the node's flags: an `inval` node may be drained too."""


@dataclass(frozen=True, slots=True)
class Job:
    state: str
    exit_code: int
    signal: int
    restarts: int


@dataclass(frozen=True, slots=True)
class Cluster:
    """A cell's cluster, as read after the script."""

    nodes: tuple[Node, ...]
    jobs: tuple[Job, ...]
    """In the order of submission."""
    settled: bool


class Unseen(StrEnum):
    """Why a timeline has no state for a node. Unlike sinfo's words, each has a space."""

    NOT_LISTED = "not listed"
    NO_ANSWER = "no answer"
    NOT_RECORDED = "not recorded"


@dataclass(frozen=True, slots=True)
class Transition:
    seconds: float
    """Since the script began."""
    state: str
    """The word that `sinfo %T` printed, or an `Unseen`."""


@dataclass(frozen=True, slots=True)
class Timeline:
    nodes: Mapping[str, tuple[Transition, ...]]
    seconds: float
    """From the script's start until the cluster was read."""


@always_encoded("limits_hit", "cluster", "volatile", "evidence", "timeline")
@dataclass(frozen=True, slots=True)
class Observation:
    """Raw, and enough to normalise again. Without a cluster it holds no time, so equal attempts are stored once."""

    status: Status
    exit_code: int | None
    stdout: bytes
    stderr: bytes
    """The script's; or, where it never ran, that of `setup` or of the daemon that refused."""
    limits_hit: tuple[Limit, ...] = ()
    cluster: Cluster | None = None
    volatile: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By mask name, the values that this attempt is known to have used: its job ids, its addresses."""
    evidence: Mapping[str, bytes] = field(default_factory=dict)
    """By file name, logs and listings: kept and shown, not compared."""
    timeline: Timeline | None = None
    """Evidence too."""
