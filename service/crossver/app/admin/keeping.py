"""Keeping a one-off, which puts it in the matrix."""

from dataclasses import replace
from datetime import datetime

from crossver.app.queries.show import reproducer_named
from crossver.domain.errors import InputError
from crossver.store.database import Database
from crossver.store.events.log import appending
from crossver.store.reads import records


def keep(store: Database, name: str) -> str:
    """Puts a one-off in the matrix. Returns its id."""
    with appending(store) as log:
        id = reproducer_named(log.tx, name).id
        if not (entry := records.registrations(log.tx, [id]).get(id)):
            raise InputError(f'{id} has not been run; "crossver run {id}" puts it in the matrix')
        if not entry.kept:
            log.append(replace(entry, kept=True))
    return id


def is_kept(store: Database, id: str, as_of: datetime | None = None) -> bool:
    with store.read() as tx:
        return all(entry.kept for entry in records.registrations(tx, [id], as_of=as_of).values())
