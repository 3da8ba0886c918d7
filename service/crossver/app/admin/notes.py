"""Adding notes to behaviours, and withdrawing them."""

from uuid import UUID

from crossver.domain.errors import InputError, UnknownNameError
from crossver.domain.events import MAX_TEXT_LENGTH, NoteAdded, NoteWithdrawn
from crossver.domain.reproducers.model import link_fault
from crossver.store.database import Database
from crossver.store.events.log import appending
from crossver.store.reads import notes, records


def add_note(store: Database, outcome: UUID, text: str, link: str = "") -> notes.Note:
    """Adds a note to this outcome's behaviour, in its row. Adding the same note twice records it once."""
    text, link = one_line(text, "note"), link.strip()
    if fault := link_fault(link) or (
        len(link) > MAX_TEXT_LENGTH and f"the link is over {MAX_TEXT_LENGTH:,} characters"
    ):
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


def one_line(text: str, noun: str, longest: int = MAX_TEXT_LENGTH) -> str:
    line = " ".join(text.split())
    if not line or len(line) > longest:
        raise InputError(f"a {noun} needs some words, of up to {longest:,} characters")
    if not line.isprintable():
        raise InputError(f"the {noun} holds a character that cannot be printed; remove it")
    return line
