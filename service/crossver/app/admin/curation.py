"""What people add to the record: keeping a one-off, notes and retractions."""

from dataclasses import replace
from datetime import datetime
from uuid import UUID

from crossver.app.queries.show import reproducer_named
from crossver.domain.errors import InputError, UnknownNameError
from crossver.domain.events import NoteAdded, NoteWithdrawn, OutcomeRetracted
from crossver.domain.reproducers.model import link_fault
from crossver.store.database import Database
from crossver.store.events.log import appending
from crossver.store.reads import notes, records, renormalisations, retractions

LONGEST_TEXT = 2000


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


def add_note(store: Database, outcome: UUID, text: str, link: str = "") -> notes.Note:
    """Adds a note to this outcome's behaviour, in its row. Adding the same note twice records it once."""
    text, link = _one_line(text, "note"), link.strip()
    if fault := link_fault(link) or (len(link) > LONGEST_TEXT and f"the link is over {LONGEST_TEXT:,} characters"):
        raise InputError(fault)
    with appending(store) as log:
        event = records.outcome(log.tx, outcome).event
        if not event.behaviour:
            raise InputError(f"a note sticks to a behaviour, and this outcome has none: its status is {event.status}")
        note = NoteAdded(event.cell.reproducer, event.cell.params, event.behaviour, text, link)
        if all(other.event != note for other in notes.current(log.tx)):
            log.append(note)
        return next(other for other in notes.current(log.tx) if other.event == note)


def withdraw_note(store: Database, id: UUID) -> notes.Note:
    with appending(store) as log:
        if not (note := next((note for note in notes.current(log.tx) if note.id == id), None)):
            raise UnknownNameError(f"there is no note {id}, or it is already withdrawn")
        log.append(NoteWithdrawn(note.event.reproducer, id))
    return note


def retract(store: Database, outcome: UUID, reason: str) -> list[UUID]:
    """Retracts the outcome, and its cell's equal outcomes in the same run, which would otherwise take its place."""
    reason = _one_line(reason, "reason")
    with appending(store) as log:
        event, already = records.outcome(log.tx, outcome).event, retractions.by_outcome(log.tx)
        if outcome in already:
            raise InputError(f"outcome {outcome} is already retracted")
        if not event.behaviour:
            raise InputError(f"this outcome claims nothing that could be retracted: its status is {event.status}")
        measured = [each for each in records.of_run(log.tx, event.run) if each.event.cell == event.cell]
        equal = [
            OutcomeRetracted(then.id, event.cell, event.run, then.occurred_at, then.event.behaviour, reason)
            for then, now in zip(measured, renormalisations.applied(log.tx, measured), strict=True)
            if then.event.behaviour and now.event.behaviour == event.behaviour and then.id not in already
        ]
        log.append(*equal)
    return [each.outcome for each in equal]


def retractions_of(store: Database, id: str, as_of: datetime | None = None) -> list[retractions.Retraction]:
    with store.read() as tx:
        return [each for each in retractions.by_outcome(tx, as_of).values() if each.event.cell.reproducer == id]


def _one_line(text: str, noun: str) -> str:
    line = " ".join(text.split())
    if not line or len(line) > LONGEST_TEXT:
        raise InputError(f"a {noun} needs some words, of up to {LONGEST_TEXT:,} characters")
    if not line.isprintable():
        raise InputError(f"the {noun} holds a character that cannot be printed; remove it")
    return line
