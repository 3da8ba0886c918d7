"""Reads the behaviours that outcomes have under newer masks. In most stores one index lookup finds none."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from threading import Lock
from typing import TypeAlias
from uuid import UUID

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, func, select, true

from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.events import OutcomeRecorded, OutcomeRenormalised, Recorded
from crossver.domain.outcomes.cells import Cell
from crossver.domain.reproducers.model import Params
from crossver.store.database import Transaction
from crossver.store.events.envelopes import OLDEST_FIRST, at, recorded
from crossver.store.reads import redactions
from crossver.store.tables import events
from crossver.store.tables import renormalisations as table

_AT_ONCE = 500
_LAST = select(func.max(table.c.position))

_Successors: TypeAlias = Mapping[Digest, set[tuple[str, Digest]]]
"""Maps a behaviour to the cell key and the present behaviour of each outcome that once had it."""


def row_key(reproducer: str, params: Params) -> str:
    return digest_of(canonical([reproducer, params]))[:20]


def newest(
    tx: Transaction, outcomes: Sequence[UUID], as_of: datetime | None = None
) -> dict[UUID, Recorded[OutcomeRenormalised]]:
    if not outcomes or tx.scalar(_LAST) is None:
        return {}
    found = {}
    for start in range(0, len(outcomes), _AT_ONCE):
        positions = select(table.c.position).where(
            table.c.outcome.in_(outcomes[start : start + _AT_ONCE]), _until(as_of)
        )
        for row in tx.execute(at(positions).order_by(*OLDEST_FIRST)):
            each = recorded(row, OutcomeRenormalised)
            found[each.event.outcome] = each
    return found


def applied(
    tx: Transaction, records: Sequence[Recorded[OutcomeRecorded]], as_of: datetime | None = None
) -> list[Recorded[OutcomeRecorded]]:
    """Returns the records with their present behaviours.

    `rules` keeps its original value, because that links an outcome to the disagreements of its run.
    """
    later = newest(tx, [record.id for record in records], as_of)
    return [
        replace(each, event=replace(each.event, behaviour=later[each.id].event.behaviour)) if each.id in later else each
        for each in records
    ]


def behaviours_of(tx: Transaction, outcomes: Sequence[UUID]) -> dict[UUID, set[Digest]]:
    """Returns every behaviour that newer masks have ever made of each outcome."""
    found: dict[UUID, set[Digest]] = {outcome: set() for outcome in outcomes}
    for start in range(0, len(outcomes), _AT_ONCE):
        for row in tx.execute(select(table).where(table.c.outcome.in_(outcomes[start : start + _AT_ONCE]))):
            found[row.outcome].add(row.behaviour)
    return found


class Lineage:
    """Follows a behaviour that a note or a disagreement names to the behaviours that newer masks made of it."""

    def __init__(self, tx: Transaction, as_of: datetime | None) -> None:
        self._tx, self._as_of = tx, as_of
        self.state: Hashable = None
        """A cache key. Two are equal only if the same renormalisations apply, even across stores."""
        if last_time := tx.scalar(select(func.max(table.c.occurred_at)).where(_until(as_of))):
            last = select(events.c.origin, events.c.id, events.c.position).where(
                events.c.position == _LAST.scalar_subquery()
            )
            self.state = last_time, tuple(tx.execute(last).one()), len(redactions.every(tx))

    def in_row(self, reproducer: str, params: Params, behaviour: Digest) -> set[Digest]:
        """Returns what the behaviour has become in this row, and the behaviour itself, which others may still have."""
        successors = self._successors(row_key(reproducer, params)).get(behaviour, ()) if self.state else ()
        return {behaviour, *(now for _, now in successors)}

    def in_cell(self, cell: Cell, behaviours: Sequence[Digest]) -> tuple[Digest, ...]:
        if not self.state:
            return tuple(behaviours)
        successors, key = self._successors(row_key(cell.reproducer, cell.params)), cell.key
        each = (sorted(now for of, now in successors.get(digest, ()) if of == key) or [digest] for digest in behaviours)
        return tuple(dict.fromkeys(digest for several in each for digest in several))

    @cached(
        LRUCache(200_000, getsizeof=lambda successors: len(successors) + 1),
        key=lambda self, row: (self.state, row),
        lock=Lock(),
    )
    def _successors(self, row: str) -> _Successors:
        query = select(table).join(events, events.c.position == table.c.position, isouter=True)
        had: dict[UUID, set[Digest]] = defaultdict(set)
        now: dict[UUID, tuple[str, Digest]] = {}
        for each in self._tx.execute(query.where(table.c.row_key == row, _until(self._as_of)).order_by(*OLDEST_FIRST)):
            had[each.outcome] |= {each.was, each.behaviour}
            now[each.outcome] = each.cell, each.behaviour
        successors = defaultdict(set)
        for outcome, behaviours in had.items():
            for behaviour in behaviours:
                successors[behaviour].add(now[outcome])
        return successors


def _until(as_of: datetime | None) -> ColumnElement[bool]:
    return table.c.occurred_at <= as_of if as_of else true()
