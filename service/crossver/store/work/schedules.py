"""Records since when each schedule has had its timing, and reads which of its slots have had a run."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from crossver.domain.events import RunState
from crossver.store.database import Transaction, upsert
from crossver.store.tables import events, head, runs, schedules

# An imported log brings another site's "nightly", which says nothing about ours.
_SAME_ORIGIN = runs.join(events, events.c.position == runs.c.position).join(head, head.c.store == events.c.origin)
# A run imported from a copy of this store is not ours either. It still uses up its slot, as it has the same id.
_OWN_RUNS = select(runs.c.id).select_from(_SAME_ORIGIN).where(~runs.c.imported)


@dataclass(frozen=True, slots=True)
class ScheduleStart:
    """The time since which a schedule has had this timing. Earlier slots get no run."""

    timing: str
    since: datetime


def starts(tx: Transaction) -> dict[str, ScheduleStart]:
    return {row.name: ScheduleStart(row.fingerprint, row.since) for row in tx.execute(select(schedules))}


def record_start(tx: Transaction, name: str, start: ScheduleStart) -> None:
    """Records a new timing. If two beats see it at once, the time of the first is kept."""
    values = {"fingerprint": start.timing, "since": start.since}
    new = upsert(tx.dialect.name, schedules).values(name=name, **values)
    differs = schedules.c.fingerprint != start.timing
    tx.execute(new.on_conflict_do_update(index_elements=["name"], set_=values, where=differs))


def last_slot(tx: Transaction, name: str) -> datetime | None:
    own = select(runs.c.slot).select_from(_SAME_ORIGIN).where(runs.c.schedule == name, runs.c.slot.is_not(None))
    slot: datetime | None = tx.scalar(own.order_by(runs.c.slot.desc()).limit(1))
    return slot


def last_ended_run(tx: Transaction, name: str) -> str | None:
    own = _OWN_RUNS.where(runs.c.schedule == name, runs.c.ended_at.is_not(None))
    run: str | None = tx.scalar(own.order_by(runs.c.slot.desc()).limit(1))
    return run


def ended_before(tx: Transaction, run: str, limit: int) -> list[str]:
    """Returns the earlier runs of this run's schedule, the newest first."""
    name, slot = tx.execute(select(runs.c.schedule, runs.c.slot).where(runs.c.id == run)).one()
    own = _OWN_RUNS.where(runs.c.schedule == name, runs.c.ended_at.is_not(None), runs.c.slot < slot)
    return list(tx.scalars(own.order_by(runs.c.slot.desc()).limit(limit)))


def has_open_run(tx: Transaction, name: str) -> bool:
    own = _OWN_RUNS.where(runs.c.schedule == name)
    return tx.scalar(own.where(runs.c.state == RunState.RUNNING.value).limit(1)) is not None
