"""The events that the log holds. A store knows each by its class's name and its fields, so never rename either."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Generic, TypeAlias, TypeVar
from uuid import UUID

from crossver.domain.digests import Digest
from crossver.domain.encoding import always_encoded
from crossver.domain.outcomes.cells import Cell, Gap
from crossver.domain.outcomes.observations import Limit, Status
from crossver.domain.rehearsals.model import Rehearsal
from crossver.domain.reproducers.model import Params
from crossver.domain.targets.model import Target
from crossver.domain.targets.roles import RoleVersion

MAX_TITLE_LENGTH = 200
MAX_TEXT_LENGTH = 2000
REDACTIONS = "redactions"
"""The name of the stream that holds every redaction."""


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
    """The cause of a change. If several of these differ, an edit is given, or else the first in this list."""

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
    limits: Mapping[str, int] = field(default_factory=dict)
    """These are the resource limits that were lower than cells normally get, by their names in limits.conf."""
    caps: str = ""
    """These are the caps that the machine's operator raised, as CROSSVER_CAPS writes them."""

    @property
    def is_vm(self) -> bool:
        """Whether the cell ran in a virtual machine of its own. `kernel` is then the guest's."""
        return self.sandbox.startswith("QEMU")

    @property
    def is_emulated(self) -> bool:
        return self.is_vm and self.sandbox.endswith("(tcg)")


@dataclass(frozen=True, slots=True)
class ReproducerRegistered:
    """A reproducer was seen for the first time, or was edited. Release 0.1.0 also wrote this to keep a one-off."""

    reproducer: str
    definition: Digest
    """The digest of the blob that holds the reproducer and its included files."""
    kept: bool


@dataclass(frozen=True, slots=True)
class KeepingChanged:
    """A one-off was put in the matrix, renamed, or taken out. The newest of these overrules any registration."""

    reproducer: str
    kept: bool
    title: str = ""
    """It is empty if the title stays as it was."""


@always_encoded("layer", "declaration")
@dataclass(frozen=True, slots=True)
class ImageRecorded:
    image: Digest
    targets: tuple[Target, ...]
    description: Digest
    """The digest of the blob that describes the image and lists its packages."""
    layer: bool = False
    """Whether the image has a reproducer's packages added. Such an image does not show what its source offers."""
    declaration: Digest = ""
    """The source's `declaration` when the image was recorded, which shows whether the source was edited since."""
    on_demand: bool = False
    """Whether the source was kept out of default runs. Answers learn it from here, since they need no crossver.toml."""
    code: str = ""
    """The digest of the source code that was compiled into the image, if any."""


@always_encoded("gaps", "deadline", "schedule", "slot")
@dataclass(frozen=True, slots=True)
class RunRequested:
    run: str
    trigger: Trigger
    tickets: int
    plan: Digest
    """The digest of the blob that holds the run's plan."""
    definitions: tuple[Digest, ...]
    gaps: tuple[Gap, ...] = ()
    deadline: datetime | None = None
    """It is set only for a run that is left to workers. Any other lasts as long as the command that measures it."""
    schedule: str | None = None
    slot: datetime | None = None
    """The time at which the schedule wanted this run. It is set only for a scheduled run."""
    rehearsal: Rehearsal | None = None


@always_encoded("behaviour", "settled", "limits_hit", "observation", "rules", "image", "host", "seconds", "cause")
@dataclass(frozen=True, slots=True)
class OutcomeRecorded:
    run: str
    ticket: int
    cell: Cell
    revision: Digest
    status: Status
    behaviour: Digest | None = None
    """The digest of the behaviour's blob. Like most fields below, it is None unless the cell was measured."""
    settled: bool | None = None
    limits_hit: tuple[Limit, ...] = ()
    observation: Digest | None = None
    rules: Digest | None = None
    """The digest of the masks that turned the observation into the behaviour."""
    image: Digest | None = None
    host: Host | None = None
    seconds: float | None = None
    cause: str | None = None
    """The reason, if the status is an error, or the cell was cancelled or redacted."""
    roles: tuple[RoleVersion, ...] = ()
    """What each role started on, if the header has `versions`."""


@dataclass(frozen=True, slots=True)
class Side:
    """One of the two outcomes that a change lies between, with its provenance."""

    outcome: UUID
    target: Target
    behaviour: Digest
    """The digest of the behaviour. The same masks were applied to both sides, and flaky checks are left out."""
    revision: Digest
    image: Digest | None
    host: Host | None
    roles: tuple[RoleVersion, ...] = ()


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
    """A cell's repeats within one run had different behaviours."""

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
    """The number of cells that got no behaviour because crossver or its machine failed."""
    unconfirmed: tuple[str, ...] = ()
    """The keys of the cells whose difference was not confirmed. No later run is compared with these outcomes."""
    newly_failed: tuple[int, ...] = ()
    """The tickets whose expectations fail now, and did not fail when their cell was last measured."""
    gaps: tuple[Gap, ...] = ()
    """The selectors that were asked for, and that turned out to match no target in any image."""


@dataclass(frozen=True, slots=True)
class OutcomeRetracted:
    """An outcome was retracted. It stays in its cell's history, but answers no longer use it."""

    outcome: UUID
    cell: Cell
    run: str
    measured_at: datetime
    behaviour: Digest
    reason: str


@dataclass(frozen=True, slots=True)
class OutcomeRenormalised:
    """Newer masks turned an outcome's observation into another behaviour. The outcome keeps its id and its time."""

    outcome: UUID
    cell: Cell
    was: Digest
    behaviour: Digest
    rules: Digest
    definition: Digest
    """The digest of the blob that holds the reproducer whose masks were applied."""


@always_encoded("link")
@dataclass(frozen=True, slots=True)
class NoteAdded:
    """A note was added. It is shown wherever this row has this behaviour."""

    reproducer: str
    params: Params
    behaviour: Digest
    text: str
    link: str = ""


@dataclass(frozen=True, slots=True)
class NoteWithdrawn:
    reproducer: str
    note: UUID


@dataclass(frozen=True, slots=True)
class Redacted:
    """A reproducer, or some of its output, was removed from all earlier events, even those that are imported later."""

    reproducer: str
    reason: str
    outcomes: tuple[UUID, ...] = ()
    """If there are none, the whole reproducer was removed. Otherwise these were, and any that has some of `output`."""
    output: tuple[Digest, ...] = ()
    ahead: tuple[UUID, ...] = ()
    """These events count as earlier too. They were imported before, from a store whose clock was ahead."""


@dataclass(frozen=True, slots=True)
class Erased:
    """This stands in the place of an event of which a redaction left nothing."""

    stream: str


Event: TypeAlias = (
    ReproducerRegistered
    | KeepingChanged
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
    | Redacted
    | Erased
)
E_co = TypeVar("E_co", bound=Event, covariant=True)


@dataclass(frozen=True, slots=True)
class Recorded(Generic[E_co]):
    """An event as the log holds it."""

    position: int
    """The event's position in this store's log. It may differ in another store."""
    id: UUID
    origin: UUID
    """The id of the store that first recorded the event."""
    occurred_at: datetime
    event: E_co
    imported: bool = False
    """Whether the event came from a bundle. `origin` cannot tell, because a copy of a store has the same id."""


def stream_of(event: Event) -> str:
    match event:
        case ReproducerRegistered() | KeepingChanged() | NoteAdded() | NoteWithdrawn():
            return f"reproducer/{event.reproducer}"
        case OutcomeRetracted() | OutcomeRenormalised():
            return f"outcome/{event.outcome}"
        case ImageRecorded():
            return f"image/{event.image}"
        case RunRequested() | ChangeConfirmed() | DisagreementFound() | RunEnded():
            return f"run/{event.run}"
        case OutcomeRecorded():
            return f"run/{event.run}/{event.ticket}"
        case Redacted():
            return REDACTIONS
        case Erased():
            return event.stream


def reproducer_of(event: Event) -> str:
    """Returns the id of the one reproducer whose text or output the event may hold, or else ""."""
    match event:
        case ReproducerRegistered() | KeepingChanged() | NoteAdded():
            return event.reproducer
        case OutcomeRecorded() | ChangeConfirmed() | DisagreementFound() | OutcomeRetracted() | OutcomeRenormalised():
            return event.cell.reproducer
        case ImageRecorded() | RunRequested() | RunEnded() | NoteWithdrawn() | Redacted() | Erased():
            return ""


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
