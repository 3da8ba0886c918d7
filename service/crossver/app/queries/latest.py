"""Builds sections from records. It picks the outcome to show for each cell, and adds notes and flakiness to it."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from threading import Lock

from cachetools import LRUCache

from crossver.app.queries.measurements import MeasurementReader
from crossver.app.queries.results import Result
from crossver.app.queries.suite_evidence import SuiteEvidence
from crossver.app.queries.views import Section, section_of
from crossver.domain import caches
from crossver.domain.events import OutcomeRecorded
from crossver.domain.outcomes.caveats.model import Measurement, needs_logs
from crossver.domain.outcomes.cells import RowKey
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import Reproducer
from crossver.store import blobs
from crossver.store.database import Transaction
from crossver.store.events.log import store_id
from crossver.store.reads import history, keepings, notes, records, redactions, renormalisations, retractions
from crossver.store.reads.records import Record
from crossver.store.work import scheduled_files

_CACHED_BYTES = 96 << 20
_BYTES_OF_A_RESULT = 3500
_BYTES_OF_A_CHECK = 400
_BYTES_OF_BOTH_ENDS = 64 << 10


def _size(section: Section) -> int:
    results = [result for row in section.rows for result in row.results.values()]
    behaviours = {id(each): each for result in results for each in result.all_seen}.values()
    lengths = [len(text) for behaviour in behaviours for text in behaviour.streams.values()]
    return (
        _BYTES_OF_A_RESULT * (len(results) + 1)
        # The caveats' rules keep their own copies of each output's ends and of the logs' errors.
        + sum(length + min(length, _BYTES_OF_BOTH_ENDS) for length in lengths)
        + sum(2 * len(result.measurement.logs.errors) for result in results if result.measurement)
        + sum(_BYTES_OF_A_CHECK * len(behaviour.checks or ()) for behaviour in behaviours)
        + sum(2 * result.suite.size for result in results if result.suite)
        + sum(len(i.content) for i in section.reproducer.script.includes)
    )


# A key includes everything that its section was built from, so this cache cannot go stale.
_sections: LRUCache[Hashable, Section] = LRUCache(_CACHED_BYTES, getsizeof=_size)
_sections_lock = caches.lock_for(_sections)
_building_lock = Lock()


def kept_reproducers(tx: Transaction, as_of: datetime | None) -> list[Reproducer]:
    kept = records.registrations(tx, as_of=as_of, kept_only=True).values()
    definitions = blobs.get_all(tx, (entry.definition for entry in kept), Reproducer)
    return [each for entry in kept if not (each := definitions[entry.definition]).redacted]


def latest_sections(tx: Transaction, reproducers: Sequence[Reproducer], as_of: datetime | None) -> list[Section]:
    reader = ResultReader(tx, as_of, current_code=True)
    positions = records.latest_positions(tx, [reproducer.id for reproducer in reproducers], as_of)
    # Positions mean the same in any copy of a store that has the same event at the last of them.
    store = store_id(tx)
    ids = records.ids_at(tx, [own[-1] for own in positions.values()])
    targets = " ".join(sorted(target.selector for target in reader.known))

    def key_of(reproducer: Reproducer) -> Hashable:
        own = positions.get(reproducer.id, ())
        remarks_key = reader.remarks_key(reproducer.id)
        definition = reproducer.id, reproducer.text, reproducer.script.revision, reproducer.fitting
        return definition, store, own, own and ids[own[-1]], targets, reader.stale_images, reader.masking, remarks_key

    keys = {reproducer.id: key_of(reproducer) for reproducer in reproducers}
    sections = _cached(keys)
    if len(sections) < len(keys):
        # Requests that come together take turns, so that they share one copy of each output and not one each.
        with _building_lock:
            sections |= _cached(keys)
            missing = [reproducer for reproducer in reproducers if reproducer.id not in sections]
            found = records.latest_outcomes(tx, [reproducer.id for reproducer in missing], as_of)
            # An error on an image that was never built names only a series, which is not a target.
            found = [record for record in found if record.event.behaviour or record.event.cell.target in reader.known]
            for section in reader.sections(missing, found):
                sections[section.reproducer.id] = section
                with _sections_lock, suppress(ValueError):  # The section is larger than the whole cache.
                    _sections[keys[section.reproducer.id]] = section
    return [sections[reproducer.id] for reproducer in reproducers]


def _cached(keys: Mapping[str, Hashable]) -> dict[str, Section]:
    with _sections_lock:
        return {id: _sections[key] for id, key in keys.items() if key in _sections}


class ResultReader:
    """Turns records into results, adding the retractions, disagreements and notes that apply to their cells."""

    def __init__(
        self, tx: Transaction, as_of: datetime | None, flaky_at: datetime | None = None, *, current_code: bool = False
    ) -> None:
        """With `current_code`, a result is stale if its target has since been built from other source code."""
        self._tx, self._as_of = tx, as_of
        self.stale_images = records.images_of_edited_code(tx, as_of) if current_code else frozenset()
        self.measurements = MeasurementReader(tx)
        self._latest_rows: dict[Hashable, dict[RowKey, Sequence[Measurement]]] = {}
        self.known = frozenset(records.known_targets(tx, as_of))
        self._behaviours: dict[str, Behaviour] = {}
        self._remark_keys: dict[str, list[Hashable]] = defaultdict(list)
        self._titles = keepings.titles(tx, as_of)
        for id, title in self._titles.items():
            self._remark_keys[id].append(title)
        self._departures = scheduled_files.departures(tx, as_of)
        for id, departure in self._departures.items():
            self._remark_keys[id].append(departure)
        redacted = redactions.every(tx)
        caches.clear_once_for([redaction.id for redaction in redacted])
        for redaction in redacted:
            self._remark_keys[redaction.event.reproducer].append(redaction.id)
        self._retracted = retractions.by_outcome(tx, as_of)
        for retraction in self._retracted.values():
            self._remark_keys[retraction.event.cell.reproducer].append(retraction.id)
        self._flaky_behaviours: dict[Hashable, list[str]] = defaultdict(list)
        for flaky in history.disagreements(tx, as_of, flaky_at):
            cell = flaky.cell.row, flaky.cell.target, flaky.revision, flaky.rules
            self._flaky_behaviours[cell] += flaky.behaviours
            self._remark_keys[flaky.cell.reproducer].append((cell, flaky.behaviours))
        lineage = renormalisations.Lineage(tx, as_of)
        self.masking = lineage.state
        self._notes: dict[Hashable, list[notes.Note]] = defaultdict(list)
        for note in notes.current(tx, as_of):
            event = note.event
            for behaviour in lineage.in_row(event.reproducer, event.params, event.behaviour):
                self._notes[(event.reproducer, frozenset(event.params.items())), behaviour].append(note)
            self._remark_keys[event.reproducer].append(note.id)

    def remarks_key(self, reproducer: str) -> Hashable:
        """Returns a value that changes whenever the reproducer's title, notes or other remarks do."""
        return tuple(self._remark_keys.get(reproducer, ()))

    def titled(self, reproducer: Reproducer) -> Reproducer:
        """Gives a one-off the title that it was kept under. Never store the result, which may contradict its header."""
        title = self._titles.get(reproducer.id, reproducer.title)
        return reproducer if title == reproducer.title else replace(reproducer, title=title)

    def sections(
        self, reproducers: Sequence[Reproducer], found: Sequence[Record], awaited: Collection[RowKey] = ()
    ) -> list[Section]:
        """Builds a section for each reproducer. The records in `found` must be in order, oldest first."""
        self._behaviours |= blobs.get_all(self._tx, filter(None, (each.event.behaviour for each in found)), Behaviour)
        histories: dict[str, dict[object, list[Record]]] = defaultdict(lambda: defaultdict(list))
        for record in found:
            cell = record.event.cell
            histories[cell.reproducer][cell.row, cell.target.order].append(record)
        scripts = {reproducer.id: reproducer.script for reproducer in reproducers}
        self.measurements.preload(
            event.observation
            for event in (record.event for record in found)
            if event.behaviour and needs_logs(scripts[event.cell.reproducer], self._behaviours[event.behaviour])
        )
        return [self._section(self.titled(each), histories[each.id].values(), awaited) for each in reproducers]

    def _section(
        self, reproducer: Reproducer, cells: Iterable[Sequence[Record]], awaited: Collection[RowKey]
    ) -> Section:
        # The results of a row share one list of peers, which is filled once they all exist.
        peers: dict[RowKey, list[Measurement]] = defaultdict(list)
        results = (self.result(reproducer, past, peers[past[0].event.cell.row]) for past in cells)
        section = section_of(reproducer, (r for r in results if r.target.subject == reproducer.script.subject), awaited)
        for row in section.rows:
            peers[row.key] += (result.measurement for result in row.answered if result.measurement)
        return section

    def single(self, reproducer: Reproducer, record: Record) -> Result:
        """Returns the result of one record, whose peers are the latest outcomes of its row."""
        result = self.result(reproducer, [record])
        if result.stale:
            return result
        if (key := (reproducer.id, reproducer.text)) not in self._latest_rows:
            [section] = latest_sections(self._tx, [reproducer], self._as_of)
            self._latest_rows[key] = {row.key: r.peers for row in section.rows for r in row.answered}
        others = self._latest_rows[key].get(record.event.cell.row, ())
        return replace(result, peers=[other for other in others if other.target != result.target])

    def result(self, reproducer: Reproducer, past: Sequence[Record], peers: Sequence[Measurement] = ()) -> Result:
        """Picks the newest of a cell's records that has a behaviour and is not retracted, or else the newest of all."""
        measured = [record for record in past if record.event.behaviour and record.id not in self._retracted]
        shown = (measured or past)[-1]
        event, row = shown.event, shown.event.cell.row
        digests = [record.event.behaviour for record in measured]
        digests += self._flaky_behaviours.get((row, event.cell.target, event.revision, event.rules), ())
        behaviour = self._behaviour(event.behaviour) if event.behaviour else None
        repeats = {each.event.behaviour: each.event for each in (*measured, shown) if each.event.behaviour}
        departure = self._departures.get(reproducer.id)
        images = event.image, *(role.image for role in event.roles)
        was_edited = event.revision != reproducer.script.revision or any(each in self.stale_images for each in images)
        return Result(
            self.titled(reproducer),
            shown,
            behaviour,
            stale=was_edited and event.status is not Status.REDACTED,
            others=tuple(self._behaviour(d) for d in dict.fromkeys(digests) if d and d != event.behaviour),
            erred=past[-1] if past[-1] is not shown and past[-1].event.status is Status.ERROR else None,
            notes=self._notes.get((row, event.behaviour), ()),
            retraction=self._retracted.get(shown.id),
            redacted=past[-1] if past[-1] is not shown and past[-1].event.status is Status.REDACTED else None,
            known=self.known,
            measurement=self.measurements.read(reproducer, event, behaviour) if behaviour else None,
            peers=peers,
            suite=self._suite(reproducer, event, repeats) if behaviour and behaviour.checks is not None else None,
            repeats=tuple(map(self._behaviour, repeats)),
            departure=departure if departure and departure.noticed_at > shown.occurred_at else None,
        )

    def _suite(
        self, reproducer: Reproducer, shown: OutcomeRecorded, repeats: Mapping[str, OutcomeRecorded]
    ) -> SuiteEvidence | None:
        """Returns the newest repeat's evidence. A flaky check's message may come from an earlier one."""
        found = {d: self.measurements.suite(reproducer, event, self._behaviour(d)) for d, event in repeats.items()}
        newest, others = found.pop(shown.behaviour or ""), found.values()
        if not (newest and others):
            return newest
        said = {name: text for each in (*others, newest) if each for name, text in each.messages.items()}
        return replace(newest, messages=said)

    def _behaviour(self, digest: str) -> Behaviour:
        return self._behaviours.get(digest) or blobs.get(self._tx, digest, Behaviour)
