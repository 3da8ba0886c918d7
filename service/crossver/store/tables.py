"""The database's tables. The migrations create them, and a test checks that the two agree."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    Uuid,
)


class UtcTime(TypeDecorator[datetime]):
    """A time that is UTC in both databases. SQLite keeps no zone, and PostgreSQL would use the session's."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# In SQLite only INTEGER makes the key the row's own id, which saves an index.
Position = BigInteger().with_variant(Integer(), "sqlite")

metadata = MetaData()

# The record, from which every projection can be rebuilt

head = Table(
    "head",
    metadata,
    Column("store", Uuid, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("occurred_at", UtcTime, nullable=False),  # of the last event that was appended here
    Column("imported_until", UtcTime),  # of the newest imported event, by its own store's clock
)

events = Table(
    "events",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("id", Uuid, nullable=False),
    Column("origin", Uuid, nullable=False),
    Column("stream", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("type", Text, nullable=False),
    Column("schema", Integer, nullable=False),
    Column("occurred_at", UtcTime, nullable=False),
    Column("payload", Text, nullable=False),
    Column("checksum", LargeBinary, nullable=False),
    # 0 if it was appended here. An imported event has its position, as copies of one store number their streams alike.
    Column("arrival", BigInteger, nullable=False),
    UniqueConstraint("id", name="events_id"),
    UniqueConstraint("stream", "version", "origin", "arrival", name="events_stream"),
)

blobs = Table(
    "blobs",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("compressed", LargeBinary, nullable=False),
)

# Projections

definitions = Table(
    "definitions",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("reproducer", Text, nullable=False),
    Column("occurred_at", UtcTime, nullable=False),
    Column("definition", Text, nullable=False),
    Column("kept", Boolean, nullable=False),
    Index("definitions_history", "reproducer", "occurred_at"),
)

keepings = Table(
    "keepings",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("reproducer", Text, nullable=False),
    Column("occurred_at", UtcTime, nullable=False),
    Column("kept", Boolean, nullable=False),
    Column("title", Text, nullable=False),
    Index("keepings_history", "reproducer", "occurred_at"),
)

images = Table(
    "images",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("digest", Text, nullable=False),
    Column("occurred_at", UtcTime, nullable=False),
    Index("images_digest", "digest"),
)

targets = Table(
    "targets",
    metadata,
    Column("implementation", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("occurred_at", UtcTime, nullable=False),  # when an image first held it
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("requested_at", UtcTime, nullable=False),
    Column("state", Text, nullable=False),
    Column("ended_at", UtcTime),
    Column("trigger", Text, nullable=False),
    Column("deadline", UtcTime),
    Column("schedule", Text),
    Column("slot", UtcTime),
    Column("gaps", Integer, nullable=False),
    Column("errors", Integer),
    Column("imported", Boolean, nullable=False),
    Index("runs_requested", "requested_at"),
    Index("runs_state", "state"),
    Index("runs_schedule", "schedule", "slot"),
)

outcomes = Table(
    "outcomes",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("cell", Text, nullable=False),
    Column("occurred_at", UtcTime, nullable=False),
    Column("run", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("seconds", Double),
    Column("id", Uuid, nullable=False),  # decides which is newer, where two stores stamped the same time
    Column("imported", Boolean, nullable=False),
    Index("outcomes_history", "cell", "occurred_at"),
    Index("outcomes_run", "run"),
)

cells = Table(
    "cells",
    metadata,
    Column("key", Text, primary_key=True),
    Column("reproducer", Text, nullable=False),
    Column("measured", BigInteger),  # position of the newest outcome that has a behaviour
    Column("erred", BigInteger),  # position of an error, or a redacted outcome, that is newer still
    Index("cells_reproducer", "reproducer"),
)

changes = Table(
    "changes",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("occurred_at", UtcTime, nullable=False),
    Column("run", Text, nullable=False),
    Index("changes_time", "occurred_at"),
    Index("changes_run", "run"),
)

# The cells of a run whose outcomes no later run is compared with.
doubts = Table(
    "doubts",
    metadata,
    Column("cell", Text, primary_key=True),
    Column("run", Text, primary_key=True),
    Column("occurred_at", UtcTime, nullable=False),
    Column("disagreement", BigInteger),  # position of the event, if the cell disagreed with itself
    Index("doubts_time", "occurred_at"),
)

retractions = Table(
    "retractions",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("occurred_at", UtcTime, nullable=False),
    Column("outcome", Uuid, nullable=False),
    Index("retractions_outcome", "outcome"),
)

renormalisations = Table(
    "renormalisations",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("occurred_at", UtcTime, nullable=False),
    Column("outcome", Uuid, nullable=False),
    Column("cell", Text, nullable=False),
    Column("row_key", Text, nullable=False),
    Column("was", Text, nullable=False),
    Column("behaviour", Text, nullable=False),
    Index("renormalisations_outcome", "outcome"),
    Index("renormalisations_row", "row_key"),
    Index("renormalisations_time", "occurred_at"),
)

# Notes, and their withdrawals.
notes = Table(
    "notes",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("occurred_at", UtcTime, nullable=False),
    Column("withdraws", Uuid),
)

PROJECTIONS = (
    definitions,
    keepings,
    images,
    targets,
    runs,
    outcomes,
    cells,
    changes,
    doubts,
    retractions,
    renormalisations,
    notes,
)

# Working state

queue = Table(
    "queue",
    metadata,
    Column("run", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("reproducer", Text, nullable=False),
    Column("definition", Text, nullable=False),
    Column("params", Text, nullable=False),
    Column("implementation", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("pinned", Boolean, nullable=False),  # if false, the version is the last one known for the source
    Column("rank", BigInteger),  # workers take the lowest first; null where the run's own command measures
    Column("claims", Integer, nullable=False),
    Column("attempts", Integer, nullable=False),  # the claims that were not handed back
    Column("holder", Text),  # who has the lease
    Column("due", Double, nullable=False),  # when it may be claimed, in seconds on the database's clock
    Index("queue_order", "rank", "number"),
)

# Why a worker does not take a target in a run.
refusals = Table(
    "refusals",
    metadata,
    Column("run", Text, primary_key=True),
    Column("implementation", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("worker", Text, primary_key=True),
    Column("reason", Text, nullable=False),
    Column("failed", Boolean, nullable=False),  # true if it was willing, but could not build the image
    Column("since", Double, nullable=False),
)

# Why a worker does not take a reproducer that needs a virtual machine, on any target of a run.
vm_refusals = Table(
    "vm_refusals",
    metadata,
    Column("run", Text, primary_key=True),
    Column("definition", Text, primary_key=True),
    Column("worker", Text, primary_key=True),
    Column("reason", Text, nullable=False),
    Column("since", Double, nullable=False),
)

heartbeats = Table(
    "heartbeats",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("slots", Integer, nullable=False),
    Column("seen", Double, nullable=False),
)

schedules = Table(
    "schedules",
    metadata,
    Column("name", Text, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("since", UtcTime, nullable=False),  # when it was first seen with this timing
)

# The files that each schedule had at its last run, and those that have left it.
scheduled_files = Table(
    "scheduled_files",
    metadata,
    Column("schedule", Text, primary_key=True),
    Column("reproducer", Text, primary_key=True),
    Column("path", LargeBinary, nullable=False),
    Column("left_at", UtcTime),
)

# The configuration files that a beat has found faulty.
config_faults = Table("config_faults", metadata, Column("path", Text, primary_key=True))

# The messages that have not reached every receiver yet.
outbox = Table(
    "outbox",
    metadata,
    Column("run", Text, primary_key=True),
    Column("attempts", Integer, nullable=False),
    Column("due", Double, nullable=False),
    Column("delivered", Text, nullable=False),  # a JSON list that tells the receivers apart without their secrets
    Column("message", Text),  # set only for a message that is not about a run, whose `run` is just a key
)

# The browsers that are signed in.
sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),  # of the session's secret
    Column("expires", Double, nullable=False),
)
