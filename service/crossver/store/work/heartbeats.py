"""Records which workers, beats and commands are alive. Each writes a heartbeat every few seconds."""

from dataclasses import asdict, dataclass
from enum import StrEnum

from sqlalchemy import delete, select

from crossver.store.database import Transaction, clock, upsert
from crossver.store.tables import heartbeats

EVERY_SECONDS = 4.0
ALIVE_SECONDS = 20.0
_KEPT_SECONDS = 3600.0


class Role(StrEnum):
    WORKER = "worker"
    BEAT = "beat"
    COMMAND = "command"
    """A command that measures its own run. The heartbeat's name is the run's id."""


@dataclass(frozen=True, slots=True)
class Heartbeat:
    name: str
    role: Role
    host: str
    slots: int = 0
    """How many cells it measures at once."""


def beat(tx: Transaction, heartbeat: Heartbeat) -> None:
    new = upsert(tx.dialect.name, heartbeats).values(
        seen=clock(tx), **asdict(heartbeat) | {"role": heartbeat.role.value}
    )
    tx.execute(new.on_conflict_do_update(index_elements=["name"], set_={"seen": clock(tx)}))


def leave(tx: Transaction, heartbeat: Heartbeat) -> None:
    """Deletes this heartbeat, and those of processes that died long ago without deleting their own."""
    gone = (heartbeats.c.name == heartbeat.name) | (heartbeats.c.seen < clock(tx) - _KEPT_SECONDS)
    tx.execute(delete(heartbeats).where(gone))


def alive(tx: Transaction, role: str, within: float = ALIVE_SECONDS) -> list[Heartbeat]:
    fresh = select(heartbeats).where(heartbeats.c.role == str(role), heartbeats.c.seen > clock(tx) - within)
    return [Heartbeat(row.name, Role(row.role), row.host, row.slots) for row in tx.execute(fresh)]
