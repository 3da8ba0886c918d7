"""Finds the changes in a run, by comparing each outcome with what its cell did before.

It also finds the cells that must be measured again before a difference is believed.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from crossver.app.queries.measurements import MeasurementReader
from crossver.app.runs.suite_baselines import with_suite_baselines
from crossver.domain.checks.steadiness import changed_facts, differing_only_in
from crossver.domain.digests import Digest
from crossver.domain.errors import InputError
from crossver.domain.events import (
    Cause,
    ChangeConfirmed,
    DisagreementFound,
    OutcomeRecorded,
    RunRequested,
    Side,
    Trigger,
)
from crossver.domain.outcomes.cells import Cell
from crossver.domain.outcomes.cut_output import alike_up_to_the_cut
from crossver.domain.outcomes.differences import kinds_between
from crossver.domain.outcomes.expectations import judge
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import normalise, with_sorted_lines
from crossver.domain.outcomes.observations import Limit, Observation, Status
from crossver.domain.outcomes.parts import Kind
from crossver.domain.rehearsals.model import Rehearsal
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.model import Target
from crossver.store import blobs
from crossver.store.database import Transaction
from crossver.store.reads import history, records
from crossver.store.reads.records import Record

MAX_ORDER_TRIES = 5
"""A cell that differs only in the order of its lines is measured up to this many times.

If two orders are equally likely, two cells repeat themselves by chance in one rerun of four, but in four reruns only
once in 256 times.
"""


@dataclass(slots=True)
class DetectedChanges:
    tickets: int
    reruns: list[tuple[Cell, Digest]] = field(default_factory=list)
    """These cells differ and were not measured often enough. If the run ends without a rerun, they are unconfirmed."""
    changes: list[ChangeConfirmed] = field(default_factory=list)
    disagreements: list[DisagreementFound] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)
    newly_failed: list[int] = field(default_factory=list)
    errors: int = 0


def detect_changes(tx: Transaction, request: RunRequested) -> DetectedChanges:
    return _ChangeDetector(tx, request).found


class _ChangeDetector:
    def __init__(self, tx: Transaction, request: RunRequested) -> None:
        self._tx, self._run = tx, request.run
        self._bisecting = request.trigger is Trigger.BISECT
        self._definitions_of = cache(self._read_definitions)
        outcomes = records.of_run(tx, request.run)
        self.found = DetectedChanges(max([request.tickets, *(record.event.ticket for record in outcomes)]))
        tried: dict[tuple[object, Target], list[Record]] = defaultdict(list)
        for record in outcomes:
            tried[record.event.cell.row, record.event.cell.target].append(record)
        steady = [(last, attempts) for attempts in tried.values() if (last := self._consistent_outcome(attempts))]
        if request.trigger is Trigger.ONE_OFF or request.rehearsal:
            measured = list(tried.values())
            cells = (
                _unconfirmed_failures(tx, request.rehearsal, measured)
                if request.rehearsal
                else _unconfirmed_divergences(tx, measured)
            )
            self.found.reruns = [(cell, self._definitions_of(self._run)[cell.reproducer][0]) for cell in cells]
            return
        suites = {id for id, (_, reproducer) in self._definitions_of(self._run).items() if reproducer.script.checks}
        self._current = _by_row([record for record, _ in steady])
        # A suite is compared check by check, so its cell need not have been steady as a whole.
        flaky_suites = (each for each in tried.values() if each[0].event.cell.reproducer in suites)
        steady += [(_measured(each)[-1], each) for each in flaky_suites if len(_behaviours(each)) > 1]
        baselines = history.baselines(tx, {record.event.cell.reproducer for record, _ in steady})
        self._earlier = _by_row(with_suite_baselines(tx, self._run, suites, baselines))
        self._disagreements = [*history.disagreements(tx), *self.found.disagreements]
        self._flaky = {
            (found.cell.row, found.cell.target.line, found.revision, behaviour)
            for found in self._disagreements
            for behaviour in found.behaviours
        }
        for record, attempts in steady:
            self._compare(record, attempts)

    def _consistent_outcome(self, attempts: Sequence[Record]) -> Record | None:
        """Returns the cell's last outcome, if the cell was measured and behaved the same each time."""
        measured = _measured(attempts)
        if not measured:
            self.found.errors += any(record.event.status is Status.ERROR for record in attempts)
            return None
        last = measured[-1].event
        behaviours = tuple(dict.fromkeys(filter(None, (record.event.behaviour for record in measured))))
        if len(behaviours) == 1:
            return measured[-1]
        self.found.disagreements.append(DisagreementFound(self._run, last.cell, last.revision, last.rules, behaviours))
        return None

    def _compare(self, record: Record, attempts: Sequence[Record]) -> None:
        event, cell = record.event, record.event.cell
        baseline = self._baseline(cell)
        if baseline and baseline.occurred_at > record.occurred_at:
            return  # A later run has measured this cell, and has reported any change.
        if self._bisecting and not baseline:
            return  # A bisect expects versions to differ, so this is not a change.
        definition, reproducer = self._definitions_of(self._run)[cell.reproducer]
        other = baseline or self._predecessor(event)
        before = other and self._as_masked_now(other.event, event, reproducer)
        if (
            other
            and before
            and before != event.behaviour
            and (baseline or not self._steadied_by_mask(record, reproducer))
            and not self._only_the_cut_moved(other.event, before, event, reproducer)
        ):
            assert event.behaviour
            sides = _side(other, before), _side(record, event.behaviour)
            if reproducer.script.checks:
                if not (steady := self._without_flaky_checks(*sides, attempts)):
                    self.found.unconfirmed.append(cell.key)
                    return
                sides = steady
            if reproducer.race and self._is_the_race(*sides):
                both = before, event.behaviour
                self.found.disagreements.append(DisagreementFound(self._run, cell, event.revision, event.rules, both))
                return
            old, new = (with_sorted_lines(blobs.get(self._tx, side.behaviour, Behaviour)) for side in sides)
            if len(attempts) < (MAX_ORDER_TRIES if old == new else 2):
                self.found.reruns.append((cell, definition))
            seen = cell.row, cell.target.line, event.revision, event.behaviour
            known_flaky = seen in self._flaky and not reproducer.script.checks
            if known_flaky or len(_measured(attempts)) == 1:
                self.found.unconfirmed.append(cell.key)
                return
            self.found.changes.append(ChangeConfirmed(self._run, cell, definition, _cause(*sides), *sides))
        elif len(_behaviours(attempts)) > 1:
            return
        if reproducer.expectations and self._failing(event) and not (baseline and self._failing(baseline.event)):
            self.found.newly_failed.append(event.ticket)

    def _without_flaky_checks(self, before: Side, after: Side, attempts: Sequence[Record]) -> tuple[Side, Side] | None:
        """Returns the sides of a suite's change, or None if chance explains all of their difference."""
        row, lines = attempts[0].event.cell.row, (before.target.line, after.target.line)
        flaky = [
            list(blobs.get_all(self._tx, found.behaviours, Behaviour).values())
            for found in self._disagreements
            if found.cell.row == row and found.cell.target.line in lines
            if found.revision in (before.revision, after.revision)
        ]
        old = blobs.get(self._tx, before.behaviour, Behaviour)
        now = [blobs.get(self._tx, digest, Behaviour) for digest in sorted(_behaviours(attempts))]
        if not (facts := changed_facts(old, now, flaky)):
            return None
        was, became = map(blobs.Blob, differing_only_in(facts, [old], now))
        blobs.put(self._tx, was, became)
        return replace(before, behaviour=was.digest), replace(after, behaviour=became.digest)

    def _baseline(self, cell: Cell) -> Record | None:
        """A commit takes over from the one that its source was last measured at, even if the branch was rewound."""
        earlier = self._earlier[cell.row]
        if self._bisecting or not cell.target.version.commit:
            return earlier.get(cell.target)
        same_line = (record for target, record in earlier.items() if target.line == cell.target.line)
        return max(same_line, key=lambda record: (not record.imported, record.occurred_at), default=None)

    def _steadied_by_mask(self, record: Record, reproducer: Reproducer) -> bool:
        """Tells whether the cell's previous outcome equals this one under the new masks.

        A cell that was always flaky has no baseline, and a mask that makes it steady must not make its version look
        new.
        """
        event, requested_at = record.event, records.run(self._tx, self._run).requested_at
        return any(
            last.event.rules != event.rules and self._as_masked_now(last.event, event, reproducer) == event.behaviour
            for last in records.of_cell(self._tx, event.cell.key, 1, requested_at)
        )

    def _only_the_cut_moved(
        self, old: OutcomeRecorded, masked_now: Digest, new: OutcomeRecorded, reproducer: Reproducer
    ) -> bool:
        if not (new.behaviour and Limit.OUTPUT in old.limits_hit and Limit.OUTPUT in new.limits_hit):
            return False
        behaviours = [blobs.get(self._tx, digest, Behaviour) for digest in (masked_now, new.behaviour)]
        reader = MeasurementReader(self._tx)
        cuts = [reader.read(reproducer, event, seen).cut for event, seen in zip((old, new), behaviours, strict=True)]
        return alike_up_to_the_cut(behaviours, cuts)

    def _is_the_race(self, before: Side, after: Side) -> bool:
        """Tells whether a declared race explains the difference.

        A rerun cannot confirm a change in a race, which may go the same way twice. A new drain is still reported.
        """
        old, new = (blobs.get(self._tx, side.behaviour, Behaviour) for side in (before, after))
        cause = _cause(before, after)
        # A followed branch has another commit every night, so that is no reason to believe in a change.
        is_next_commit = cause is Cause.NEW_VERSION and before.target.line == after.target.line
        unexplained = is_next_commit or cause in (Cause.HOST, Cause.NOTHING)
        return unexplained and Kind.NEW_DRAIN not in kinds_between(old, new)

    def _predecessor(self, event: OutcomeRecorded) -> Record | None:
        """Returns what a new target is compared with: an earlier build of its version, or else the version below.

        A version is new only to a row that was measured on it or below it before. Otherwise the run has merely asked
        for more targets, such as those of another implementation, and there is nothing to compare with.
        """
        row, target = event.cell.row, event.cell.target
        earlier = self._earlier[row]
        if not any(old.implementation == target.implementation and old.version <= target.version for old in earlier):
            return None
        related = {
            other: record
            for other, record in {**earlier, **self._current[row]}.items()
            if other.implementation == target.implementation and record.event.revision == event.revision
        }
        below = [other for other in related if other.version < target.version]
        same_version = [other for other in related if other.version == target.version and other in earlier]
        # An upgraded source is compared with a lower version. How it differs from other sources is already known.
        upgraded = any(other.source == target.source for other in below)
        if not (candidates := below if upgraded else same_version or below):
            return None
        nearest = max(
            candidates,
            key=lambda t: (
                t.version,
                t.source == target.source,
                related[t].event.behaviour == event.behaviour,
                t.source,
            ),
        )
        return None if (row, nearest.line, event.revision, event.behaviour) in self._flaky else related[nearest]

    def _as_masked_now(self, old: OutcomeRecorded, new: OutcomeRecorded, reproducer: Reproducer) -> Digest | None:
        """Returns the old behaviour under the new masks, so that a better mask is not reported as a change."""
        if old.rules == new.rules or old.behaviour == new.behaviour or not old.observation:
            return old.behaviour
        observation = blobs.get(self._tx, old.observation, Observation)
        try:
            again = blobs.Blob(normalise(observation, reproducer.masks, unordered=reproducer.unordered).behaviour)
        except InputError:
            return old.behaviour
        blobs.put(self._tx, again)
        return again.digest

    def _failing(self, event: OutcomeRecorded) -> bool:
        """Judges an outcome by the expectations of its own run, so that an edit that makes them fail is reported."""
        cell = event.cell
        _, reproducer = self._definitions_of(event.run)[cell.reproducer]
        assert event.behaviour
        judgement = judge(reproducer, cell.params, cell.target, blobs.get(self._tx, event.behaviour, Behaviour))
        return bool(judgement and judgement.failures)

    def _read_definitions(self, run: str) -> dict[str, tuple[Digest, Reproducer]]:
        found = blobs.get_all(self._tx, records.run(self._tx, run).request.definitions, Reproducer)
        return {reproducer.id: (digest, reproducer) for digest, reproducer in found.items()}


def _unconfirmed_divergences(tx: Transaction, cells: Sequence[Sequence[Record]]) -> Iterator[Cell]:
    """Takes the attempts of each cell of a one-off, and yields the cells to measure once more."""
    rows: dict[object, list[Sequence[Record]]] = defaultdict(list)
    for attempts in filter(_behaviours, cells):
        rows[attempts[0].event.cell.row].append(attempts)
    for row in rows.values():
        seen = {digest for attempts in row for digest in _behaviours(attempts)}
        if len(row) < 2 or len(seen) < 2:
            continue
        orders: dict[Behaviour, set[Digest]] = defaultdict(set)
        for digest, behaviour in blobs.get_all(tx, seen, Behaviour).items():
            orders[with_sorted_lines(behaviour)].add(digest)
        # One cell that has shown two orders proves that the order is chance, and more reruns would add nothing.
        unexplained = {
            digest
            for alike in orders.values()
            if len(alike) > 1 and all(len(alike & _behaviours(attempts)) < 2 for attempts in row)
            for digest in alike
        }
        for attempts in row:
            if len(attempts) < (MAX_ORDER_TRIES if unexplained & _behaviours(attempts) else 2):
                yield attempts[-1].event.cell


def _unconfirmed_failures(tx: Transaction, rehearsal: Rehearsal, cells: Sequence[Sequence[Record]]) -> Iterator[Cell]:
    """Yields the cells of a rehearsal to measure once more, so that a busy machine is not taken for a blocker.

    These are an upgrade that failed, and the stages of a job that differ. A cluster that did not boot said why.
    """
    ran = [each for each in cells if _behaviours(each) and each[-1].event.status is not Status.CLUSTER_FAILED]
    behaviours = blobs.get_all(tx, (digest for attempts in ran for digest in _behaviours(attempts)), Behaviour)
    doubted: set[str] = set()
    for ids in ((rehearsal.upgrade,), (rehearsal.control,), *((job.alone, job.midway) for job in rehearsal.jobs)):
        own = (attempts for attempts in ran if attempts[0].event.cell.reproducer in ids)
        seen = {with_sorted_lines(behaviours[digest]) for attempts in own for digest in _behaviours(attempts)}
        if len(seen) > 1 or (len(ids) == 1 and any(each.exit_code != 0 for each in seen)):
            doubted.update(ids)
    return (only.event.cell for only, *more in ran if not more and only.event.cell.reproducer in doubted)


def _measured(attempts: Sequence[Record]) -> list[Record]:
    return [record for record in attempts if record.event.behaviour]


def _behaviours(attempts: Sequence[Record]) -> set[Digest]:
    return {record.event.behaviour for record in attempts if record.event.behaviour}


def _by_row(found: Sequence[Record]) -> Mapping[object, dict[Target, Record]]:
    rows: dict[object, dict[Target, Record]] = defaultdict(dict)
    for record in found:
        rows[record.event.cell.row][record.event.cell.target] = record
    return rows


def _side(record: Record, behaviour: Digest) -> Side:
    event = record.event
    return Side(record.id, event.cell.target, behaviour, event.revision, event.image, event.host, event.roles)


def _cause(before: Side, after: Side) -> Cause:
    differs = {
        # Only a branch's commits are compared across an edit, and a new commit must not be blamed for one.
        Cause.EDITED: before.revision != after.revision,
        Cause.NEW_VERSION: before.target.version != after.target.version,
        Cause.NEW_BUILD: before.target != after.target,
        Cause.IMAGE: (before.image, before.roles) != (after.image, after.roles),
        Cause.HOST: before.host != after.host,
    }
    return next((cause for cause in differs if differs[cause]), Cause.NOTHING)
