"""Applies the current masks to the recorded observations, without running anything."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from crossver.app.queries.show import reproducer_named
from crossver.app.reproducers import loading
from crossver.domain.digests import Digest
from crossver.domain.errors import BusyError, InputError, UnknownNameError
from crossver.domain.events import OutcomeRenormalised, ReproducerRegistered
from crossver.domain.outcomes.normalise import normalise, rules_digest
from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.text.quoting import quoted
from crossver.store import blobs
from crossver.store.blobs import Blob
from crossver.store.database import Database, Transaction, allow_long_idle
from crossver.store.events.log import appending
from crossver.store.reads import records, redactions, renormalisations


@dataclass(frozen=True, slots=True)
class Renormalised:
    reproducer: str
    outcomes: int
    differ: int
    """This many of the outcomes now have another behaviour."""
    edited: bool
    """This is true if the script has changed too, which makes the outcomes stale."""


def chosen(store: Database, names: Sequence[str]) -> list[Reproducer]:
    """Takes files and catalogue entries as they are now, and other names as recorded. No names means all."""
    with store.read() as tx:
        entries = records.registrations(tx)
        definitions = blobs.get_all(tx, (entry.definition for entry in entries.values()), Reproducer)
        recorded = {id: definitions[entry.definition] for id, entry in entries.items()}
        found = {} if names else recorded
        for name in names:
            if not (known := [each for each in _named(tx, name, recorded) if each.id in recorded]):
                raise InputError(f'nothing of {quoted(name)} has been measured; "crossver run" does that')
            found |= {reproducer.id: reproducer for reproducer in known}
    return list(found.values())


def _named(tx: Transaction, name: str, recorded: dict[str, Reproducer]) -> Iterator[Reproducer]:
    try:
        located = loading.locate([name])
    except UnknownNameError:
        if os.path.splitext(name)[1] == ".sh" and name not in recorded:
            raise
        yield reproducer_named(tx, name)
        return
    if loading.names_the_catalogue(name) and not any(each.id in recorded for each in located.values()):
        # A recorded reproducer may share its stem with one that ships.
        yield from [reproducer_named(tx, name)] if len(located) == 1 else []
        return
    for path, reproducer in located.items():
        # The file does not show the subject that --on gave it, nor that it was run with --no-fit.
        before = recorded.get(reproducer.id, reproducer)
        fit = bool(before.fitting) or before.script.body != reproducer.script.body
        yield loading.load_file(path, before.script.subject, fit=fit)


def renormalise(store: Database, reproducer: Reproducer) -> Renormalised:
    """Renormalises all of a reproducer's outcomes or none, so that no row is left half under the old masks."""
    definition = Blob(reproducer)
    with store.read() as tx:
        allow_long_idle(tx)
        before = records.registrations(tx, [reproducer.id])[reproducer.id]
        recorded = blobs.get(tx, before.definition, Reproducer)
        if recorded.redacted:
            return Renormalised(reproducer.id, 0, 0, edited=False)
        edited = recorded.script.revision != reproducer.script.revision
        count, events, behaviours = _apply_masks(tx, reproducer, definition.digest)
        redacted = redactions.every(tx)
    with appending(store) as log:
        allow_long_idle(log.tx)
        if redactions.every(log.tx) != redacted:
            raise BusyError("something was redacted in the meantime, and must not be written back; run this again")
        # Another command may have done the same meanwhile.
        done = renormalisations.newest(log.tx, [event.outcome for event in events])
        events = [
            each for each in events if each.outcome not in done or done[each.outcome].event.behaviour != each.behaviour
        ]
        blobs.put(log.tx, definition, *(behaviours[digest] for digest in {event.behaviour for event in events}))
        if before.definition != definition.digest:
            log.append(ReproducerRegistered(reproducer.id, definition.digest, before.kept))
        log.append(*events)
    return Renormalised(reproducer.id, count, len(events), edited)


def _apply_masks(
    tx: Transaction, reproducer: Reproducer, definition: Digest
) -> tuple[int, list[OutcomeRenormalised], dict[Digest, Blob]]:
    @lru_cache(maxsize=1024)
    def masked(observation: Digest) -> Blob:
        raw = blobs.get(tx, observation, Observation)
        return Blob(normalise(raw, reproducer.masks, unordered=reproducer.unordered).behaviour)

    rules = rules_digest(reproducer.masks, reproducer.unordered)
    count, events, behaviours = 0, [], {}
    for record in (record for history in records.histories(tx, reproducer.id) for record in history):
        event = record.event
        if event.behaviour and event.observation:
            count += 1
            if (now := masked(event.observation)).digest != event.behaviour:
                behaviours[now.digest] = now
                events.append(
                    OutcomeRenormalised(record.id, event.cell, event.behaviour, now.digest, rules, definition)
                )
    return count, events, behaviours
