"""Removing a script or an output from the record for good."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

from crossver.app.admin.notes import one_line
from crossver.app.queries.show import reproducer_named
from crossver.app.reproducers.loading import ONE_OFFS
from crossver.app.runs.finish import end_if_done, give_up
from crossver.domain.digests import Digest
from crossver.domain.errors import InputError
from crossver.domain.events import (
    ChangeConfirmed,
    NoteAdded,
    OutcomeRecorded,
    Recorded,
    Redacted,
    ReproducerRegistered,
    blobs_of,
)
from crossver.domain.outcomes.observations import Status
from crossver.domain.targets.spans import listed
from crossver.domain.text.plurals import counted, first_few
from crossver.store.database import Database, Transaction
from crossver.store.erasing import purge
from crossver.store.events import redacting
from crossver.store.events.log import appending, imported_ahead
from crossver.store.reads import records, redactions, renormalisations
from crossver.store.work import queue

_MAX_NAMED = 10


@dataclass(frozen=True, slots=True)
class Removal:
    """What a redaction removes, and what it leaves."""

    reproducer: str
    whole: bool
    """Whether the script goes, and not only some of its output."""
    goes: Sequence[str]
    """These are phrases, such as "2 notes". There are none if all of it was redacted before."""
    shared_with: Sequence[str]
    """These reproducers have outcomes with the same output, which therefore stays in the record."""
    on_postgresql: bool

    @property
    def stays(self) -> list[str]:
        """Returns a sentence for each place where the same text may be left."""
        others = first_few(self.shared_with, _MAX_NAMED)
        shared = (
            f"Some of the same output stays, because it also belongs to {others}. If it is secret, redact it there."
        )
        script = (
            "The script and its parameters stay, with any output that differs. Redact the reproducer to remove them."
        )
        edits = "Each edit of a one-off is a reproducer of its own, so redact the others that hold the secret too."
        return [
            *([shared] if self.shared_with else []),
            *([] if self.whole else [script]),
            *([edits] if self.reproducer.startswith(f"{ONE_OFFS}/") else []),
            "Running the script again records it again. Backups, bundles and static sites keep what they have.",
            *(["So does PostgreSQL's write-ahead log, until it is recycled."] if self.on_postgresql else []),
        ]


def preview(store: Database, what: str | UUID, reason: str = "not given yet") -> Removal:
    """Says what `redact` would remove. `what` is a reproducer's name or an outcome's id."""
    with store.read() as tx:
        event = _redaction(tx, what, reason)
        return _removal(tx, event, _edits_for(tx, event))


def redact(store: Database, what: str | UUID, reason: str) -> Removal:
    """If all of it was redacted before, it records nothing, but clears the database's files again."""
    with appending(store) as log:
        event = _redaction(log.tx, what, reason)
        edits = _edits_for(log.tx, event)
        removal = _removal(log.tx, event, edits)
        tickets = [] if event.outcomes else queue.remove_reproducer(log.tx, event.reproducer)
        if tickets:
            give_up(log, tickets, Status.CANCELLED, "its script was redacted")
            # The outcomes that this recorded hold the parameters too.
            edits = _edits_for(log.tx, event)
        if edits.rewrites:
            redacting.apply(log.tx, edits)
            log.append(event)
        for run in sorted({ticket.run for ticket in tickets}):
            end_if_done(log, run)
    purge(store)
    return removal


def _redaction(tx: Transaction, what: str | UUID, reason: str) -> Redacted:
    reason, ahead = one_line(reason, "reason"), imported_ahead(tx)
    if isinstance(what, str):
        if not records.registrations(tx, [id := reproducer_named(tx, what).id]):
            raise InputError(f"{id} has not been run, so the record holds nothing of it")
        return Redacted(id, reason, ahead=ahead)
    named = records.as_measured(tx, what).event
    own = {*blobs_of(named), *renormalisations.behaviours_of(tx, [what])[what]}
    outcomes, output = {what}, set(own)
    for history in records.histories(tx, named.cell.reproducer):
        ids = [each.id for each in history]
        remasked = renormalisations.behaviours_of(tx, ids)
        for outcome, record in records.all_as_measured(tx, ids).items():
            if own.intersection((*blobs_of(record.event), *remasked[outcome])):
                # A note may name any behaviour that the outcome ever had, and so keep its blob.
                output.update(filter(None, (record.event.behaviour, *remasked[outcome])))
            elif named.status is Status.ERROR and record.event.cause == named.cause:
                outcomes.add(outcome)
    return Redacted(named.cell.reproducer, reason, tuple(sorted(outcomes)), tuple(sorted(output)), ahead)


def _edits_for(tx: Transaction, event: Redacted) -> redacting.Edits:
    after_everything = Recorded(0, UUID(int=0), UUID(int=0), datetime.max.replace(tzinfo=UTC), event)
    return redacting.edits_for(tx, [*redactions.every(tx), after_everything])


def _removal(tx: Transaction, event: Redacted, edits: redacting.Edits) -> Removal:
    old, whole = [rewrite.old for rewrite in edits.rewrites], not event.outcomes
    outcomes = [each for each in old if isinstance(each, OutcomeRecorded)]
    where = listed({each.cell.target for each in outcomes}, records.known_targets(tx))
    counts = {
        ("revision", " of the script, with includes, titles and parameters"): len(
            {each.definition for each in old if isinstance(each, ReproducerRegistered)}
        ),
        ("outcome", f" on {where}, with output and logs"): len(outcomes),
        ("change", ""): sum(isinstance(each, ChangeConfirmed) for each in old),
        ("note", ""): sum(isinstance(each, NoteAdded) for each in old),
        ("cell", " still to be measured"): queue.count_of_reproducer(tx, event.reproducer) if whole else 0,
    }
    goes = [f"{counted(count, noun)}{rest}" for (noun, rest), count in counts.items() if count]
    output: set[Digest] = {*event.output, *(digest for each in outcomes for digest in blobs_of(each))}
    shared_with = sorted({user for digest in output for user in edits.users[digest]})
    goes = goes or ([counted(len(old), "event")] if old else [])
    return Removal(event.reproducer, whole, goes, shared_with, tx.dialect.name == "postgresql")
