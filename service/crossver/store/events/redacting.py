"""Rewrites the events that redactions cover, and deletes the blobs that no event names afterwards.

A rewritten event keeps its id, its time and its position. The result depends only on the log and its redactions, so
stores that hold the same events agree, whichever of them they had first.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from uuid import UUID

from sqlalchemy import bindparam, delete, select, update

from crossver.domain.digests import Digest
from crossver.domain.errors import InputError, StoreError
from crossver.domain.events import (
    ChangeConfirmed,
    DisagreementFound,
    Erased,
    Event,
    OutcomeRecorded,
    OutcomeRenormalised,
    OutcomeRetracted,
    Recorded,
    ReproducerRegistered,
    RunRequested,
    blobs_of,
    reproducer_of,
    stream_of,
)
from crossver.domain.outcomes.observations import Status
from crossver.domain.plans import Plan
from crossver.domain.reproducers.model import Reproducer, placeholder
from crossver.store import blobs, codec, tables
from crossver.store.database import Transaction, allow_long_idle
from crossver.store.erasing import allowing_edits
from crossver.store.events import integrity
from crossver.store.events.envelopes import Envelope
from crossver.store.reads.redactions import Redaction


@dataclass(frozen=True, slots=True)
class Rewrite:
    position: int
    envelope: Envelope
    """This holds the new event."""
    old: Event


@dataclass(slots=True)
class Edits:
    """What it takes to make a log agree with some redactions."""

    rewrites: list[Rewrite] = field(default_factory=list)
    new_blobs: dict[Digest, bytes] = field(default_factory=dict)
    users: dict[Digest, tuple[str, ...]] = field(default_factory=dict)
    """For each stored blob, the reproducers whose events name it afterwards. An event of no reproducer counts as ""."""
    in_scope: set[UUID] = field(default_factory=set)
    """The events that a redaction may have rewritten, here or in another store."""


def edits_for(tx: Transaction, redactions: Sequence[Redaction]) -> Edits:
    """Reads the whole log, and changes nothing."""
    allow_long_idle(tx)
    edits, found = Edits(users=dict.fromkeys(tx.scalars(select(tables.blobs.c.digest)), ())), integrity.Verification()
    rewriter = _Rewriter(tx, redactions, edits)
    for envelope, recorded in integrity.intact_events(tx, found):
        if (event := rewriter.rewritten(recorded)) != recorded.event:
            new = replace(envelope, type=type(event).__name__, payload=codec.to_json(event))
            edits.rewrites.append(Rewrite(recorded.position, new, recorded.event))
        user = reproducer_of(event)
        for digest in blobs_of(event):
            if user not in (users := edits.users.get(digest, ())):
                edits.users[digest] = (*users, user)
    # Nobody knows what a damaged event holds, or which blobs it needs.
    if found.faults:
        raise StoreError(f'nothing was redacted, because {found.faults[0]}; "crossver events verify" lists the damage')
    return edits


def apply(tx: Transaction, edits: Edits) -> None:
    """The caller must hold the log's lock, and call `erasing.purge` once it has committed."""
    # This includes blobs that no event ever named, as when old output was masked again for a comparison.
    unused = {digest for digest, users in edits.users.items() if not users}
    for run, definition in tx.execute(select(tables.queue.c.run, tables.queue.c.definition).distinct()).all():
        if definition in unused:
            raise InputError(f"run {run} is measuring a script that is to be redacted; wait for it, or cancel it")
    blobs.put_compressed(tx, edits.new_blobs)
    rows = [
        {"at": each.position} | {name: getattr(each.envelope, name) for name in ("type", "payload", "checksum")}
        for each in edits.rewrites
    ]
    with allowing_edits(tx):
        tx.execute(update(tables.events).where(tables.events.c.position == bindparam("at")), rows)
        if unused:
            doomed = delete(tables.blobs).where(tables.blobs.c.digest == bindparam("unused"))
            tx.execute(doomed, [{"unused": digest} for digest in unused])
    integrity.project_again(tx)


class _Rule:
    """A redaction, in a form that is quick to compare with each event."""

    def __init__(self, redaction: Redaction) -> None:
        event = redaction.event
        self.reason, self.whole, self.time = event.reason, not event.outcomes, redaction.occurred_at
        self.outcomes, self.output, self._ahead = set(event.outcomes), set(event.output), set(event.ahead)
        self.runs: set[str] = set()
        """The runs whose script it removed. Another site may have recorded their outcomes after the redaction."""

    def reaches(self, recorded: Recorded[Event]) -> bool:
        in_time = recorded.occurred_at <= self.time or recorded.id in self._ahead
        return in_time or getattr(recorded.event, "run", None) in self.runs

    def covers(self, recorded: Recorded[Event]) -> bool:
        return self.whole or recorded.id in self.outcomes or not self.output.isdisjoint(blobs_of(recorded.event))


class _Rewriter:
    """Takes the events in the log's order, in which an event comes after the run and the outcomes that it names."""

    def __init__(self, tx: Transaction, redactions: Sequence[Redaction], edits: Edits) -> None:
        self._tx, self._edits = tx, edits
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        # The first rule that covers an event decides, so those that remove most come first.
        for each in sorted(redactions, key=lambda each: bool(each.event.outcomes)):
            self._rules[each.event.reproducer].append(_Rule(each))
        self._redacted_outcomes: set[UUID] = set()
        self._id_of = cache(lambda definition: blobs.get(tx, definition, Reproducer).id)
        self._placeholder = cache(self._store_placeholder)

    def rewritten(self, recorded: Recorded[Event]) -> Event:
        event = recorded.event
        if isinstance(event, RunRequested):
            return self._request(event, recorded)
        rules = [rule for rule in self._reaching(reproducer_of(event), recorded) if rule.covers(recorded)]
        if not self._redacted_outcomes.isdisjoint(_outcomes_named(event)):
            event = Erased(stream_of(event))
        elif rules:
            event = self._covered(event, rules)
        if isinstance(event, OutcomeRecorded) and event.status is Status.REDACTED:
            self._redacted_outcomes.add(recorded.id)
        elif isinstance(event, Erased):
            self._edits.in_scope.add(recorded.id)
        return event

    def _reaching(self, reproducer: str, recorded: Recorded[Event]) -> list[_Rule]:
        if rules := [rule for rule in self._rules.get(reproducer, ()) if rule.reaches(recorded)]:
            self._edits.in_scope.add(recorded.id)
        return rules

    def _covered(self, event: Event, rules: Sequence[_Rule]) -> Event:
        rule = rules[0]
        match event:
            case ReproducerRegistered():
                return replace(event, definition=self._placeholder(event.definition, rule.reason))
            case OutcomeRecorded():
                cell = replace(event.cell, params={}) if rule.whole else event.cell
                left = OutcomeRecorded(
                    event.run, event.ticket, cell, event.revision, Status.REDACTED, cause=rule.reason
                )
                return replace(left, image=event.image, host=event.host, seconds=event.seconds)
            case DisagreementFound() if not rule.whole:
                # The cell's other behaviours may still disagree with each other.
                others = (digest for digest in event.behaviours if all(digest not in each.output for each in rules))
                return replace(event, behaviours=tuple(others))
            case _:
                return Erased(stream_of(event))

    def _request(self, event: RunRequested, recorded: Recorded[Event]) -> RunRequested:
        new = {}
        for definition in event.definitions:
            if rules := [rule for rule in self._reaching(self._id_of(definition), recorded) if rule.whole]:
                rules[0].runs.add(event.run)
                new[definition] = self._placeholder(definition, rules[0].reason)
        if all(old == now for old, now in new.items()):
            return event
        plan = blobs.get(self._tx, event.plan, Plan)
        parts = (
            replace(part, definition=new[part.definition], rows=({},)) if part.definition in new else part
            for part in plan.parts
        )
        definitions = tuple(new.get(definition, definition) for definition in event.definitions)
        return replace(event, plan=self._stored(replace(plan, parts=tuple(parts))), definitions=definitions)

    def _store_placeholder(self, definition: Digest, reason: str) -> Digest:
        old = blobs.get(self._tx, definition, Reproducer)
        return self._stored(placeholder(old.id, old.script.subject, reason))

    def _stored(self, value: Plan | Reproducer) -> Digest:
        blob = blobs.Blob(value)
        self._edits.new_blobs[blob.digest] = blob.compressed
        return blob.digest


def _outcomes_named(event: Event) -> tuple[UUID, ...]:
    match event:
        case ChangeConfirmed():
            return event.before.outcome, event.after.outcome
        case OutcomeRetracted() | OutcomeRenormalised():
            return (event.outcome,)
        case _:
            return ()
