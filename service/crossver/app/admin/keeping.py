"""Keeping a one-off, which puts it in the matrix under a title, and taking it out again."""

from dataclasses import dataclass, replace
from datetime import datetime

from crossver.app.admin.notes import one_line
from crossver.app.queries.show import reproducer_named
from crossver.domain.errors import InputError
from crossver.domain.events import MAX_TITLE_LENGTH, KeepingChanged
from crossver.store.database import Database, Transaction
from crossver.store.events.log import appending
from crossver.store.reads import keepings, records


@dataclass(frozen=True, slots=True)
class OneOff:
    id: str
    title: str
    kept: bool
    redacted: bool = False


def keep(store: Database, name: str, title: str | None = None) -> str:
    """Puts a one-off in the matrix, or renames one that is there. Returns its id."""
    return _change(store, name, kept=True, title=None if title is None else one_line(title, "title", MAX_TITLE_LENGTH))


def unkeep(store: Database, name: str) -> str:
    """Takes a one-off out of the matrix, and returns its id. Its title and its outcomes stay."""
    return _change(store, name, kept=False, title=None)


def one_off(store: Database, id: str, as_of: datetime | None = None) -> OneOff | None:
    """Returns None if the reproducer is not a one-off."""
    with store.read() as tx:
        return _one_off(tx, id, as_of)


def _one_off(tx: Transaction, id: str, as_of: datetime | None = None) -> OneOff | None:
    if not keepings.is_one_off(tx, id, as_of):
        return None
    reproducer = reproducer_named(tx, id, as_of)
    title = keepings.titles(tx, as_of).get(id) or reproducer.title
    return OneOff(id, title, records.registrations(tx, [id], as_of=as_of)[id].kept, bool(reproducer.redacted))


def _change(store: Database, name: str, *, kept: bool, title: str | None) -> str:
    with appending(store) as log:
        id = (reproducer := reproducer_named(log.tx, name)).id
        if kept and reproducer.redacted:
            raise InputError(f"{id} was redacted, so there is nothing to keep")
        if not records.registrations(log.tx, [id]):
            hint = f'"crossver run {id}" puts it in the matrix' if kept else "it is not in the matrix"
            raise InputError(f"{id} has not been run; {hint}", on_pages=f"{id} has not been run; measure it first")
        if before := _one_off(log.tx, id):
            if (now := replace(before, title=title or before.title, kept=kept)) != before:
                log.append(KeepingChanged(id, kept, now.title if now.title != before.title else ""))
        elif title:
            raise InputError(f'{id} is a file, not a one-off; set "title" in its header, and run it again')
        elif not kept:
            raise InputError(f"{id} is a file, not a one-off; only a one-off can be taken out of the matrix")
    return id
