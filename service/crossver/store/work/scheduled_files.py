"""Records which files each schedule runs, and which of them have left it."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import delete, select, update

from crossver.store.database import Transaction, now, upsert
from crossver.store.tables import scheduled_files as files


@dataclass(frozen=True, slots=True)
class Departure:
    schedule: str
    noticed_at: datetime


def present(tx: Transaction, schedule: str) -> dict[str, Path]:
    """Returns the files that the schedule had at its last run, by their reproducers' ids."""
    rows = tx.execute(select(files).where(files.c.schedule == schedule, files.c.left_at.is_(None)))
    return {row.reproducer: Path(os.fsdecode(row.path)) for row in rows}


def record(tx: Transaction, schedule: str, paths: Mapping[str, Path], left: Collection[str]) -> None:
    """Replaces the schedule's files. A reproducer among them no longer counts as having left any schedule."""
    own, marked = files.c.schedule == schedule, files.c.left_at.is_not(None)
    tx.execute(update(files).where(own, ~marked, files.c.reproducer.in_(left)).values(left_at=now(tx)))
    tx.execute(delete(files).where(own & ~marked | marked & files.c.reproducer.in_(paths)))
    if rows := [{"schedule": schedule, "reproducer": id, "path": os.fsencode(paths[id])} for id in sorted(paths)]:
        tx.execute(upsert(tx.dialect.name, files).on_conflict_do_nothing(), rows)


def departures(tx: Transaction, as_of: datetime | None = None) -> dict[str, Departure]:
    """Returns the reproducers whose files have left a schedule and are not back, by their ids."""
    left = files.c.left_at <= as_of if as_of else files.c.left_at.is_not(None)
    rows = tx.execute(select(files).where(left).order_by(files.c.left_at))
    return {row.reproducer: Departure(row.schedule, row.left_at) for row in rows}
