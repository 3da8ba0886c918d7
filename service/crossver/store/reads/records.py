"""Reads reproducers, images, runs and outcomes from the log, through the projections."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from threading import Lock
from typing import Any, TypeAlias
from uuid import UUID

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, Executable, ScalarSelect, Select, and_, exists, func, select, true

from crossver.domain.digests import Digest
from crossver.domain.errors import InputError, UnknownNameError
from crossver.domain.events import (
    ImageRecorded,
    OutcomeRecorded,
    Recorded,
    ReproducerRegistered,
    RunEnded,
    RunRequested,
    RunState,
)
from crossver.domain.outcomes.observations import Status
from crossver.domain.targets.model import Target
from crossver.domain.text.quoting import quoted
from crossver.store.database import Transaction
from crossver.store.events.envelopes import OLDEST_FIRST, RECORDED, at, recorded
from crossver.store.reads import renormalisations
from crossver.store.tables import (
    cells,
    definitions,
    events,
    head,
    images,
    keepings,
    outcomes,
    retractions,
    runs,
    targets,
)
from crossver.store.work.queue import target_of

Record: TypeAlias = Recorded[OutcomeRecorded]

NEWEST_FIRST = outcomes.c.occurred_at.desc(), outcomes.c.id.desc()
"""The id breaks ties, so every store that has the same outcomes puts them in the same order."""

MEASURED = and_(*(outcomes.c.status != status.value for status in Status if not status.measured))
"""A condition that is true for the rows of `outcomes` that have a behaviour."""

# Only an outer join makes SQLite start from `runs`.
_RUNS = RECORDED.add_columns(runs.c.state, runs.c.ended_at, runs.c.errors, runs.c.imported).select_from(
    runs.outerjoin(events, runs.c.position == events.c.position)
)


@dataclass(frozen=True, slots=True)
class Run:
    request: RunRequested
    requested_at: datetime
    state: RunState
    ended_at: datetime | None
    errors: int | None
    """The number of cells that ended in an error. It is None until the run has ended."""
    imported: bool = False

    @property
    def id(self) -> str:
        return self.request.run


def until(column: ColumnElement[datetime], as_of: datetime | None) -> ColumnElement[bool]:
    return column <= as_of if as_of else true()


def not_retracted(as_of: datetime | None = None) -> ColumnElement[bool]:
    """A condition that is true for the rows of `outcomes` that have not been retracted."""
    return ~exists().where(retractions.c.outcome == outcomes.c.id, until(retractions.c.occurred_at, as_of))


def registrations(
    tx: Transaction, ids: Collection[str] | None = None, *, as_of: datetime | None = None, kept_only: bool = False
) -> dict[str, ReproducerRegistered]:
    """Returns each reproducer's newest definition, by its id."""
    other = definitions.alias()
    same = other.c.reproducer == definitions.c.reproducer, until(other.c.occurred_at, as_of)
    newest = select(func.max(other.c.occurred_at)).where(*same)
    # A reproducer stays kept even if another site later asks the same script as a one-off.
    registered_as_kept = definitions.c.kept | exists().where(*same, other.c.kept)
    chosen = select(keepings.c.kept).where(
        keepings.c.reproducer == definitions.c.reproducer, until(keepings.c.occurred_at, as_of)
    )
    last_chosen = chosen.order_by(keepings.c.occurred_at.desc(), keepings.c.kept.desc()).limit(1)
    kept = func.coalesce(last_chosen.scalar_subquery(), registered_as_kept)
    query = select(definitions.c.reproducer, definitions.c.definition, kept)
    query = query.where(definitions.c.occurred_at == newest.scalar_subquery())
    if ids is not None:
        query = query.where(definitions.c.reproducer.in_(ids))
    if kept_only:
        query = query.where(kept)
    return {id: ReproducerRegistered(id, digest, bool(kept)) for id, digest, kept in sorted(tx.execute(query))}


def reproducer_ids(tx: Transaction) -> list[str]:
    return sorted(tx.scalars(select(definitions.c.reproducer).distinct()))


def image(tx: Transaction, digest: Digest) -> ImageRecorded | None:
    query = at(select(images.c.position).where(images.c.digest == digest)).order_by(*OLDEST_FIRST)
    row = tx.execute(query.limit(1)).first()
    return recorded(row, ImageRecorded).event if row else None


def own_records_of(tx: Transaction, image: Digest) -> list[ImageRecorded]:
    query = at(select(images.c.position).where(images.c.digest == image)).where(events.c.arrival == 0)
    return [recorded(row, ImageRecorded).event for row in tx.execute(query)]


def known_targets(tx: Transaction, as_of: datetime | None = None) -> list[Target]:
    """Returns the targets of every image that has been recorded."""
    return sorted(map(target_of, tx.execute(select(targets).where(until(targets.c.occurred_at, as_of)))))


def own_targets(tx: Transaction, as_of: datetime | None = None) -> set[Target]:
    """Returns the targets of which this site has had an image."""
    return {target for each in last_images(tx, as_of) if not each.imported for target in each.event.targets}


def newest_images(tx: Transaction) -> dict[str, ImageRecorded]:
    """Returns this site's newest image of each source, by the source's name."""
    return {target.source: each.event for each in last_images(tx) if not each.imported for target in each.event.targets}


def last_images(tx: Transaction, as_of: datetime | None = None) -> Sequence[Recorded[ImageRecorded]]:
    """Returns each site's last image of each set of targets, without the layers of reproducers.

    They are oldest first, but this site's come after all the imported ones, so that they overrule those.
    """
    return _images_at(tx, as_of).last


@dataclass(frozen=True, slots=True)
class _Images:
    last: Sequence[Recorded[ImageRecorded]]
    of_edited_code: frozenset[Digest]


def _images_key(tx: Transaction, as_of: datetime | None) -> Hashable:
    """The log only grows, so its last image and the number of images before `as_of` identify those images."""
    count = select(func.count()).select_from(images).where(until(images.c.occurred_at, as_of)).scalar_subquery()
    last = events.c.position == select(func.max(images.c.position)).scalar_subquery()
    store = select(head.c.store).scalar_subquery()
    return tuple(tx.execute(select(store, events.c.id, events.c.position, count).where(last)).first() or ())


@cached(LRUCache(4), key=_images_key, lock=Lock())
def _images_at(tx: Transaction, as_of: datetime | None) -> _Images:
    """A nightly refresh adds images without end, and reading them all would slow every answer."""
    query = at(select(images.c.position).where(until(images.c.occurred_at, as_of)))
    found = [recorded(row, ImageRecorded) for row in tx.execute(query.order_by(*OLDEST_FIRST))]
    found.sort(key=lambda each: not each.imported)
    last: dict[Hashable, Recorded[ImageRecorded]] = {}
    for each in reversed(found):
        if not each.event.layer:
            last.setdefault((each.imported and each.origin, each.event.targets), each)
    own_last = [each.event for each in found]
    newest = {target: event.code for event in own_last if not event.layer for target in event.targets}
    edited = frozenset(e.image for e in own_last for target in e.targets if newest.get(target, e.code) != e.code)
    return _Images(tuple(reversed(last.values())), edited)


def retired_targets(tx: Transaction, as_of: datetime | None = None) -> set[Target]:
    """Returns the targets that the newest image of their source no longer holds.

    If this site never had a target, it is retired only once every site that had it has dropped it.
    """
    newest: dict[tuple[UUID | None, str], Collection[Target]] = {}
    holders: dict[Target, set[UUID | None]] = defaultdict(set)
    for each in last_images(tx, as_of):
        site = each.origin if each.imported else None
        for target in each.event.targets:
            newest[site, target.source] = each.event.targets
            holders[target].add(site)
    return {
        target
        for target, sites in holders.items()
        if all(target not in newest[site, target.source] for site in ({None} & sites or sites))
    }


def earlier_commits(tx: Transaction, as_of: datetime | None = None) -> frozenset[Target]:
    """Returns the targets that were built from git, and whose source has since moved to another commit."""
    commits = frozenset(target for target in known_targets(tx, as_of) if target.version.commit)
    return commits and commits & retired_targets(tx, as_of)


def on_demand_sources(tx: Transaction, as_of: datetime | None = None) -> frozenset[str]:
    """Returns the sources whose newest image was recorded as on demand."""
    newest = {target.source: each.event for each in last_images(tx, as_of) for target in each.event.targets}
    return frozenset(source for source, event in newest.items() if event.on_demand)


def images_of_edited_code(tx: Transaction, as_of: datetime | None = None) -> frozenset[Digest]:
    """Returns the images, layers included, whose target has since been built from other code."""
    return _images_at(tx, as_of).of_edited_code


def run(tx: Transaction, id: str) -> Run:
    for found in _runs(tx, _RUNS.where(runs.c.id == id)) if id.isprintable() else ():
        return found
    fault = f"there is no run {quoted(id)}"
    raise UnknownNameError(f'{fault}; "crossver runs list" shows them', on_pages=f"{fault}; the page Runs lists them")


def own_run(tx: Transaction, id: str) -> Run:
    """Returns a run that is to be cancelled or retried, and refuses an imported one.

    An imported plan names sources, and so paths and commands, that this site never declared.
    """
    if (found := run(tx, id)).imported:
        fault = f"run {id} was imported, so only its own site can cancel or retry it"
        raise InputError(f'{fault}; use "crossver run" here', on_pages=f"{fault}; measure its reproducers again here")
    return found


def has_run(tx: Transaction, id: str) -> bool:
    return tx.execute(select(runs.c.id).where(runs.c.id == id)).first() is not None


def newest_runs(
    tx: Transaction, limit: int, as_of: datetime | None = None, before: datetime | None = None
) -> list[Run]:
    query = _RUNS.where(until(runs.c.requested_at, as_of), runs.c.requested_at < before if before else true())
    return _runs(tx, query.order_by(runs.c.requested_at.desc(), events.c.id.desc()).limit(limit))


def open_runs(tx: Transaction) -> list[Run]:
    """Returns this site's unfinished runs. An imported run continues at the site that requested it."""
    return _runs(tx, _RUNS.where(runs.c.state == RunState.RUNNING.value, ~runs.c.imported))


def _runs(tx: Transaction, query: Executable) -> list[Run]:
    return [
        Run(
            recorded(row, RunRequested).event,
            row.occurred_at,
            RunState(row.state),
            row.ended_at,
            row.errors,
            row.imported,
        )
        for row in tx.execute(query)
    ]


def ending(tx: Transaction, run: str) -> RunEnded | None:
    query = RECORDED.where(events.c.stream == f"run/{run}", events.c.type == RunEnded.__name__)
    row = tx.execute(query.order_by(*OLDEST_FIRST)).first()
    return recorded(row, RunEnded).event if row else None


def of_run(tx: Transaction, run: str) -> list[Record]:
    """Returns a run's outcomes, oldest first, as that run masked them.

    Unlike the other readers, it does not apply later renormalisations.
    """
    query = at(select(outcomes.c.position).where(outcomes.c.run == run))
    return [recorded(row, OutcomeRecorded) for row in tx.execute(query.order_by(*OLDEST_FIRST))]


def latest_outcomes(tx: Transaction, reproducers: Collection[str], as_of: datetime | None = None) -> list[Record]:
    """Returns each cell's newest outcome that has a behaviour, and the newest error after it, oldest first."""
    found = _latest_query(reproducers, as_of).subquery()
    positions = select(found.c[1]).union(select(found.c[2]))
    rows = tx.execute(at(positions)).all()
    each = renormalisations.applied(tx, [recorded(row, OutcomeRecorded) for row in rows], as_of)
    return sorted(each, key=lambda record: (record.occurred_at, record.id))


def latest_positions(
    tx: Transaction, reproducers: Collection[str], as_of: datetime | None = None
) -> dict[str, tuple[int, ...]]:
    """Returns the sorted log positions of the records that `latest_outcomes` would return, by reproducer."""
    positions: dict[str, set[Any]] = defaultdict(set)
    for reproducer, measured, erred in tx.execute(_latest_query(reproducers, as_of)).all():
        positions[reproducer].update((measured, erred))
    return {reproducer: own for reproducer, found in positions.items() if (own := tuple(sorted(found - {None})))}


def ids_at(tx: Transaction, positions: Collection[int]) -> dict[int, UUID]:
    rows = tx.execute(select(events.c.position, events.c.id).where(events.c.position.in_(positions)))
    return {row.position: row.id for row in rows}


def _latest_query(reproducers: Collection[str], as_of: datetime | None) -> "Select[*tuple[Any, ...]]":
    query: Select[*tuple[Any, ...]] = select(cells.c.reproducer, cells.c.measured, cells.c.erred)
    if as_of:
        tried = outcomes.c.status != Status.CANCELLED.value
        query = select(cells.c.reproducer, _newest(MEASURED, as_of), _newest(tried, as_of))
    return query.where(cells.c.reproducer.in_(reproducers))


def _newest(wanted: ColumnElement[bool], as_of: datetime) -> ScalarSelect[int]:
    history = select(outcomes.c.position).where(outcomes.c.cell == cells.c.key, outcomes.c.occurred_at <= as_of, wanted)
    return history.where(not_retracted(as_of)).order_by(*NEWEST_FIRST).limit(1).scalar_subquery()


def outcome(tx: Transaction, id: UUID, as_of: datetime | None = None) -> Record:
    return renormalisations.applied(tx, [as_measured(tx, id)], as_of)[0]


def as_measured(tx: Transaction, id: UUID) -> Record:
    if row := tx.execute(RECORDED.where(events.c.id == id, events.c.type == OutcomeRecorded.__name__)).first():
        return recorded(row, OutcomeRecorded)
    raise UnknownNameError(
        f'there is no outcome {id}; "crossver show NAME --raw" gives each cell\'s',
        on_pages=f"there is no outcome {id}; each cell of the matrix leads to its own",
    )


def all_as_measured(tx: Transaction, ids: Collection[UUID]) -> dict[UUID, Record]:
    """Returns those of the outcomes that this store has."""
    wanted = list(ids)
    batches = (wanted[start : start + 500] for start in range(0, len(wanted), 500))
    outcomes_only = RECORDED.where(events.c.type == OutcomeRecorded.__name__)
    rows = (row for batch in batches for row in tx.execute(outcomes_only.where(events.c.id.in_(batch))))
    return {record.id: record for record in (recorded(row, OutcomeRecorded) for row in rows)}


def of_cell(tx: Transaction, key: str, limit: int, as_of: datetime | None = None) -> list[Record]:
    """Returns a cell's outcomes, newest first."""
    newest = select(outcomes.c.position).where(outcomes.c.cell == key, until(outcomes.c.occurred_at, as_of))
    positions = newest.order_by(*NEWEST_FIRST).limit(limit)
    rows = tx.execute(at(positions).order_by(*OLDEST_FIRST)).all()
    return renormalisations.applied(tx, [recorded(row, OutcomeRecorded) for row in reversed(rows)], as_of)


def histories(tx: Transaction, reproducer: str) -> Iterator[list[Record]]:
    """Yields the list of all outcomes for each cell of the reproducer."""
    for key in tx.scalars(select(cells.c.key).where(cells.c.reproducer == reproducer).order_by(cells.c.key)).all():
        rows = tx.execute(at(select(outcomes.c.position).where(outcomes.c.cell == key)).order_by(*OLDEST_FIRST))
        yield renormalisations.applied(tx, [recorded(row, OutcomeRecorded) for row in rows])


def count_of_run(tx: Transaction, run: str) -> int:
    return tx.execute(select(func.count()).where(outcomes.c.run == run)).scalar_one()


def count_tried(tx: Transaction, run: str, as_of: datetime | None) -> int:
    """Counts the run's outcomes that were not cancelled. It reads each of them, and `count_of_run` only an index."""
    tried = outcomes.c.status != Status.CANCELLED.value, until(outcomes.c.occurred_at, as_of)
    return tx.execute(select(func.count()).where(outcomes.c.run == run, *tried)).scalar_one()
