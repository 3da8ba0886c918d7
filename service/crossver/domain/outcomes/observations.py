"""The raw result of measuring a cell once. Stores keep these types; `encoding.py` says how they may gain fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from crossver.domain.encoding import always_encoded

WORKAROUNDS = "workarounds.txt"
"""The name of the evidence that says which faults of the image crossver made up for."""

OUTPUT_CAP = 1 << 20
"""An observation keeps this many bytes of each stream. A stored stream of this length shows that it was cut."""

CHECK_REPORTS_CAP = 32 << 20
"""An observation keeps this many bytes of a suite's reports in all."""
STDOUT_REPORT = "<stdout>"


class Status(StrEnum):
    COMPLETED = "completed"
    TIMED_OUT = "timed-out"
    SETUP_FAILED = "setup-failed"
    CLUSTER_FAILED = "cluster-failed"
    ERROR = "error"
    CANCELLED = "cancelled"
    REDACTED = "redacted"

    @property
    def measured(self) -> bool:
        """This is true if the status says something about the target. Only then does an outcome have a behaviour."""
        return self not in (Status.ERROR, Status.CANCELLED, Status.REDACTED)

    @property
    def script_ran(self) -> bool:
        return self in (Status.COMPLETED, Status.TIMED_OUT)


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
    """This is the word that `sinfo %T` prints."""
    reason: str | None
    drained: bool
    """This is read from the node's flags and not from its state, because an `inval` node may be drained too."""


@dataclass(frozen=True, slots=True)
class Job:
    state: str
    exit_code: int
    signal: int
    restarts: int


@dataclass(frozen=True, slots=True)
class Cluster:
    """The state of a cell's cluster, which is read after the script ends."""

    nodes: tuple[Node, ...]
    jobs: tuple[Job, ...]
    """The jobs are in the order in which they were submitted."""
    settled: bool


class Unseen(StrEnum):
    """Says why a timeline has no state for a node. Each value has a space, so none can clash with sinfo's states."""

    NOT_LISTED = "not listed"
    NO_ANSWER = "no answer"
    NOT_RECORDED = "not recorded"


@dataclass(frozen=True, slots=True)
class Transition:
    seconds: float
    """This is counted from the start of the script."""
    state: str
    """This is the word that `sinfo %T` printed, or a value of `Unseen`."""


@dataclass(frozen=True, slots=True)
class Timeline:
    nodes: Mapping[str, tuple[Transition, ...]]
    seconds: float
    """This is the time from the start of the script until the cluster was read."""


@always_encoded("limits_hit", "cluster", "volatile", "evidence", "timeline")
@dataclass(frozen=True, slots=True)
class Observation:
    """The unmasked result of one attempt, with everything that is needed to normalise it again.

    Without a cluster it holds no timings, so attempts with the same result are stored only once.
    """

    status: Status
    exit_code: int | None
    stdout: bytes
    stderr: bytes
    """Both streams are the script's. If it never ran, they come from `setup` or the daemon that failed to start."""
    limits_hit: tuple[Limit, ...] = ()
    cluster: Cluster | None = None
    volatile: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """This maps a mask's name to the values that the attempt is known to have used, such as its job ids."""
    evidence: Mapping[str, bytes] = field(default_factory=dict)
    """These are logs and listings, by file name. They are stored and shown, but not compared."""
    timeline: Timeline | None = None
    """The nodes' states over time are also stored and shown, but not compared."""
    check_reports: Mapping[str, bytes] | None = None
    """These are the TAP or JUnit reports that the script wrote, by their paths, or as STDOUT_REPORT.

    It is None without `checks` in the header, or if the script never ran. With it, `Limit.OUTPUT` means that a report
    was cut at CHECK_REPORTS_CAP, and not a stream.
    """
