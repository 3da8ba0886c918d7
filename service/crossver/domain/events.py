"""The events that the log holds. A store knows each by its class's name and its fields, so never rename either."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Generic, TypeAlias, TypeVar
from uuid import UUID

from crossver.domain.digests import Digest
from crossver.domain.encoding import always_encoded
from crossver.domain.outcomes.cells import Cell, Gap
from crossver.domain.outcomes.observations import Limit, Status
from crossver.domain.reproducers.model import Params
from crossver.domain.targets.model import Target


class Trigger(StrEnum):
    ONE_OFF = "one-off"
    COMMAND = "command"
    SCHEDULE = "schedule"
    BISECT = "bisect"


class RunState(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"
    OVERDUE = "overdue"


class Cause(StrEnum):
    """Of a change. Where several things differ, it is the first of these."""

    NEW_VERSION = "new-version"
    NEW_BUILD = "new-build"
    EDITED = "edited"
    IMAGE = "image"
    HOST = "host"
    NOTHING = "nothing"


@dataclass(frozen=True, slots=True)
class Host:
    name: str
    kernel: str
    architecture: str
    sandbox: str


@dataclass(frozen=True, slots=True)
class ReproducerRegistered:
    """A reproducer is new, was edited, or is now kept."""

    reproducer: str
    definition: Digest
    """The blob that holds it, includes and all."""
    kept: bool


@always_encoded("layer", "declaration")
@dataclass(frozen=True, slots=True)
class ImageRecorded:
    image: Digest
    targets: tuple[Target, ...]
    description: Digest
    """The blob that holds its package list."""
    layer: bool = False
    """It has a reproducer's packages, and says nothing of what its source offers."""
    declaration: Digest = ""
    """That of its source, then."""


@always_encoded("gaps", "deadline", "schedule", "slot")
@dataclass(frozen=True, slots=True)
class RunRequested:
    run: str
    trigger: Trigger
    tickets: int
    plan: Digest
    """The blob that says what to measure."""
    definitions: tuple[Digest, ...]
    gaps: tuple[Gap, ...] = ()
    deadline: datetime | None = None
    """Only a run that was left to workers has one. Any other lasts as long as the command that measures it."""
    schedule: str | None = None
    slot: datetime | None = None
    """When its schedule wanted it."""


@always_encoded("behaviour", "settled", "limits_hit", "observation", "rules", "image", "host", "seconds", "cause")
@dataclass(frozen=True, slots=True)
class OutcomeRecorded:
    run: str
    ticket: int
    cell: Cell
    revision: Digest
    status: Status
    behaviour: Digest | None = None
    """The blob that holds it; None, like most of what follows, unless the status is a measured one."""
    settled: bool | None = None
    limits_hit: tuple[Limit, ...] = ()
    observation: Digest | None = None
    rules: Digest | None = None
    """The masks that made the outcome of the observation."""
    image: Digest | None = None
    host: Host | None = None
    seconds: float | None = None
    cause: str | None = None
    """Why it is an error, or was cancelled."""


@dataclass(frozen=True, slots=True)
class Side:
    """One of the two outcomes that a change lies between, with its provenance."""

    outcome: UUID
    target: Target
    behaviour: Digest
    """Both sides' are under the same masks."""
    revision: Digest
    image: Digest | None
    host: Host | None


@dataclass(frozen=True, slots=True)
class ChangeConfirmed:
    run: str
    cell: Cell
    definition: Digest
    cause: Cause
    before: Side
    after: Side


@dataclass(frozen=True, slots=True)
class DisagreementFound:
    """Within one run, a cell did not do the same each time."""

    run: str
    cell: Cell
    revision: Digest
    rules: Digest | None
    behaviours: tuple[Digest, ...]


@always_encoded("errors", "unconfirmed", "newly_failed", "gaps")
@dataclass(frozen=True, slots=True)
class RunEnded:
    run: str
    state: RunState
    errors: int = 0
    """How many of its cells got no behaviour through a fault of ours."""
    unconfirmed: tuple[str, ...] = ()
    """The keys of cells that differed, but not so that it counts. No later run is compared with these outcomes."""
    newly_failed: tuple[int, ...] = ()
    """The tickets whose expectations fail, and did not at their cell's last measurement."""
    gaps: tuple[Gap, ...] = ()
    """What was asked for, and turned out to be in no image."""


@dataclass(frozen=True, slots=True)
class OutcomeRetracted:
    """It stays in its cell's history, but no longer answers for the cell."""

    outcome: UUID
    cell: Cell
    run: str
    measured_at: datetime
    behaviour: Digest
    reason: str


@dataclass(frozen=True, slots=True)
class OutcomeRenormalised:
    """Under later masks, its observation gives another behaviour. It keeps its id and its time."""

    outcome: UUID
    cell: Cell
    was: Digest
    behaviour: Digest
    rules: Digest
    definition: Digest
    """The blob that holds the reproducer whose masks these are."""


@always_encoded("link")
@dataclass(frozen=True, slots=True)
class NoteAdded:
    """It is shown wherever this row has this behaviour."""

    reproducer: str
    params: Params
    behaviour: Digest
    text: str
    link: str = ""


@dataclass(frozen=True, slots=True)
class NoteWithdrawn:
    reproducer: str
    note: UUID


Event: TypeAlias = (
    ReproducerRegistered
    | ImageRecorded
    | RunRequested
    | OutcomeRecorded
    | ChangeConfirmed
    | DisagreementFound
    | RunEnded
    | OutcomeRetracted
    | OutcomeRenormalised
    | NoteAdded
    | NoteWithdrawn
)
E_co = TypeVar("E_co", bound=Event, covariant=True)


@dataclass(frozen=True, slots=True)
class Recorded(Generic[E_co]):
    """An event as the log holds it."""

    position: int
    """Local to one store."""
    id: UUID
    origin: UUID
    """The store that it was born in."""
    occurred_at: datetime
    event: E_co
    imported: bool = False
    """Local too. The origin cannot tell, since a copy of a store has the same."""


def stream_of(event: Event) -> str:
    match event:
        case ReproducerRegistered() | NoteAdded() | NoteWithdrawn():
            return f"reproducer/{event.reproducer}"
        case OutcomeRetracted() | OutcomeRenormalised():
            return f"outcome/{event.outcome}"
        case ImageRecorded():
            return f"image/{event.image}"
        case RunRequested() | ChangeConfirmed() | DisagreementFound() | RunEnded():
            return f"run/{event.run}"
        case OutcomeRecorded():
            return f"run/{event.run}/{event.ticket}"


def blobs_of(event: Event) -> tuple[Digest, ...]:
    match event:
        case ReproducerRegistered():
            return (event.definition,)
        case ImageRecorded():
            return (event.description,)
        case RunRequested():
            return event.plan, *event.definitions
        case OutcomeRecorded():
            return tuple(filter(None, (event.behaviour, event.observation)))
        case ChangeConfirmed():
            return event.definition, event.before.behaviour, event.after.behaviour
        case DisagreementFound():
            return event.behaviours
        case OutcomeRenormalised():
            return event.was, event.behaviour, event.definition
        case NoteAdded():
            return (event.behaviour,)
        case _:
            return ()
