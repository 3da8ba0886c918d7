"""Checks the events of a bundle before they are imported.

A bundle is untrusted, and no event can be taken out of the log, so an event must have all that its readers rely on.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from uuid import UUID

import msgspec
from sqlalchemy import bindparam, select

from crossver.domain.digests import Digest
from crossver.domain.errors import InputError
from crossver.domain.events import (
    MAX_TEXT_LENGTH,
    MAX_TITLE_LENGTH,
    ChangeConfirmed,
    DisagreementFound,
    Erased,
    Event,
    ImageRecorded,
    KeepingChanged,
    NoteAdded,
    NoteWithdrawn,
    OutcomeRecorded,
    OutcomeRenormalised,
    OutcomeRetracted,
    Redacted,
    ReproducerRegistered,
    RunEnded,
    RunRequested,
    RunState,
    stream_of,
)
from crossver.domain.outcomes.cells import Cell
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Observation, Status
from crossver.domain.plans import Plan
from crossver.domain.reproducers.model import Reproducer, id_fault, link_fault
from crossver.domain.targets.roles import RoleVersion
from crossver.domain.targets.sources import Image
from crossver.domain.text.quoting import is_plain, quoted
from crossver.store import blobs, tables
from crossver.store.bundles.check_blobs import LONGEST_SECONDS, check_content, check_target, require
from crossver.store.bundles.file_format import BadBundleError, error_text
from crossver.store.database import Transaction
from crossver.store.events.envelopes import Envelope
from crossver.store.reads import records

_CACHED_BLOBS = 20_000
_COMPRESSED = select(tables.blobs.c.compressed).where(tables.blobs.c.digest == bindparam("digest"))
_DIGEST = re.compile(r"[0-9a-f]{64}")
_NAME = re.compile(r"\w[\w.-]{0,199}")


class EventChecker:
    """Checks that everything an event refers to is in the store already, or comes earlier in its batch."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._open = {run.id for run in records.open_runs(tx)}
        self._blob = lru_cache(_CACHED_BLOBS)(self._read_blob)
        self._stored_run = lru_cache(64)(self._read_run)
        self._runs: dict[str, frozenset[str]] = {}
        self._registered: set[str] = set()
        self._outcomes: dict[UUID, OutcomeRecorded] = {}

    def check(self, batch: Sequence[tuple[Envelope, Event]]) -> None:
        self._runs.clear()
        self._registered.clear()
        self._outcomes.clear()
        self._stored_run.cache_clear()
        for envelope, event in batch:
            try:
                require(envelope.stream == stream_of(event), "it is in the wrong stream")
                self._check(envelope.id, event)
            except (InputError, msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise BadBundleError(f"event {envelope.id} is not as crossver writes it: {error_text(error)}") from None

    def _check(self, id: UUID, event: Event) -> None:
        match event:
            case ReproducerRegistered():
                self._defines(event.definition, event.reproducer)
                self._registered.add(event.reproducer)
            case KeepingChanged():
                require(not id_fault(event.reproducer), "its reproducer's id is invalid")
                require(is_plain(event.title) and len(event.title) <= MAX_TITLE_LENGTH, "its title is invalid")
                self._require_registered(event.reproducer)
            case ImageRecorded():
                require(_DIGEST.fullmatch(event.image), "its image has no digest")
                self._blob(event.description, Image)
                for target in event.targets:
                    check_target(target)
            case RunRequested():
                self._request(event)
            case OutcomeRecorded():
                self._outcome(event)
                self._outcomes[id] = event
            case ChangeConfirmed():
                self._in_run(event.run, event.cell)
                self._defines(event.definition, event.cell.reproducer)
                require(event.before.behaviour != event.after.behaviour, "nothing changed")
                for side in (event.before, event.after):
                    cell = replace(event.cell, target=side.target)
                    require(self._is_measured(side.outcome, cell), "one of its outcomes is missing")
                    self._blob(side.behaviour, Behaviour)
                    require(side.image is None or _DIGEST.fullmatch(side.image), "its image has no digest")
                    _check_roles(side.roles)
            case DisagreementFound():
                self._in_run(event.run, event.cell)
                for digest in event.behaviours:
                    self._blob(digest, Behaviour)
            case RunEnded():
                self._reproducers_of(event.run)
                require(event.state is not RunState.RUNNING, "it ends a run with the state running")
                require(0 <= event.errors < 1 << 30, "its count of errors is impossible")
                require(all(map(_NAME.fullmatch, event.unconfirmed)), "it has an invalid cell key")
                require(len(set(event.unconfirmed)) == len(event.unconfirmed), "it names a cell twice")
            case OutcomeRetracted():
                self._in_run(event.run, event.cell, may_be_open=True)
            case OutcomeRenormalised():
                require(self._is_measured(event.outcome, event.cell), "its outcome is missing")
                self._defines(event.definition, event.cell.reproducer)
                self._blob(event.was, Behaviour)
                self._blob(event.behaviour, Behaviour)
            case NoteAdded():
                fault = id_fault(event.reproducer) or link_fault(event.link)
                require(not fault and is_plain(event.text), fault or "its text cannot be printed")
                self._blob(event.behaviour, Behaviour)
            case NoteWithdrawn():
                require(not id_fault(event.reproducer), "its reproducer's id is invalid")
            case Redacted():
                require(not id_fault(event.reproducer), "its reproducer's id is invalid")
                require(is_plain(event.reason) and 0 < len(event.reason) <= MAX_TEXT_LENGTH, "its reason is invalid")
                self._require_registered(event.reproducer)
            case Erased():
                require(is_plain(event.stream) and len(event.stream) <= 500, "its stream's name is invalid")

    def _request(self, event: RunRequested) -> None:
        require(_NAME.fullmatch(event.run), "its run has no id")
        schedule = event.schedule or ""
        require(is_plain(schedule) and len(schedule) <= 500, "its schedule's name is invalid")
        require(all(map(_is_valid_time, filter(None, (event.deadline, event.slot)))), "one of its times is invalid")
        self._blob(event.plan, Plan)
        ids = frozenset(self._blob(digest, Reproducer) for digest in event.definitions)
        require(len(ids) == len(event.definitions), "it defines a reproducer twice")
        for id in ids:
            self._require_registered(id)
        known = event.run in self._runs or records.has_run(self._tx, event.run)
        if known and self._reproducers_of(event.run) != ids:
            raise BadBundleError(
                f"run {event.run} is known, with other reproducers; import the bundle into another store"
            )
        self._runs[event.run] = ids

    def _require_registered(self, id: str) -> None:
        require(id in self._registered or records.registrations(self._tx, [id]), f"{id} is not registered")
        self._registered.add(id)

    def _outcome(self, event: OutcomeRecorded) -> None:
        self._in_run(event.run, event.cell)
        require(event.status.measured == (event.behaviour is not None), "its status does not fit its behaviour")
        require(0 <= (event.seconds or 0) < LONGEST_SECONDS, "its duration is impossible")
        require(event.image is None or _DIGEST.fullmatch(event.image), "its image has no digest")
        _check_roles(event.roles)
        if event.behaviour is not None:
            self._blob(event.behaviour, Behaviour)
        if event.observation is not None:
            self._blob(event.observation, Observation)

    def _defines(self, definition: Digest, reproducer: str) -> None:
        require(self._blob(definition, Reproducer) == reproducer, "it has another reproducer's definition")

    def _is_measured(self, outcome: UUID, cell: Cell) -> bool:
        event = self._outcomes.get(outcome) or records.as_measured(self._tx, outcome).event
        # An event that names a redacted outcome is erased before the import ends.
        return event.status is Status.REDACTED or (event.cell == cell and event.status.measured)

    def _in_run(self, run: str, cell: Cell, *, may_be_open: bool = False) -> None:
        require(cell.reproducer in self._reproducers_of(run, may_be_open=may_be_open), "its run has no such reproducer")
        check_target(cell.target)

    def _reproducers_of(self, run: str, *, may_be_open: bool = False) -> frozenset[str]:
        if run in self._open and not may_be_open:
            raise BadBundleError(f"it adds to run {run}, which is still open here; wait for that run, or cancel it")
        return self._runs[run] if run in self._runs else self._stored_run(run)

    def _read_run(self, run: str) -> frozenset[str]:
        require(_NAME.fullmatch(run) and records.has_run(self._tx, run), f"its run {quoted(run)} is missing")
        return frozenset(self._blob(digest, Reproducer) for digest in records.run(self._tx, run).request.definitions)

    def _read_blob(self, digest: Digest, kind: type) -> str:
        """Checks a blob, and returns its id if it is a reproducer.

        It avoids `blobs.get`, whose cache also holds the blobs of other stores.
        """
        compressed = self._tx.scalar(_COMPRESSED, {"digest": digest}) if _DIGEST.fullmatch(digest) else None
        if compressed is None:
            raise InputError(f"its blob {quoted(digest)} is missing")
        return check_content(blobs.content_of(digest, compressed), kind)


def _is_valid_time(when: datetime) -> bool:
    return when.tzinfo is not None and 1970 <= when.year < 9999


def _check_roles(roles: Sequence[RoleVersion]) -> None:
    for each in roles:
        require(each.role and is_plain(each.role), "one of its roles has an invalid name")
        require(_DIGEST.fullmatch(each.image), "the image of one of its roles has no digest")
        check_target(each.target)
