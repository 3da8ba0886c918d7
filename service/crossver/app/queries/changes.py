"""Lists confirmed changes with their causes, and collects what is worth reporting about a run."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cache
from itertools import groupby
from threading import Lock
from uuid import UUID

from cachetools import LRUCache, cached

from crossver.app.queries.edits import edits_since
from crossver.app.queries.latest import ResultReader
from crossver.app.queries.measurements import packages_of
from crossver.app.queries.results import Result, notices_of, qualifier_of
from crossver.app.queries.show import answer_of_run
from crossver.domain.checks.comparing import CheckChange, changed_checks
from crossver.domain.digests import Digest
from crossver.domain.events import Cause, ChangeConfirmed, Host, Recorded, RunState, Side, Trigger
from crossver.domain.outcomes.caveats.host_limits import describe_limits
from crossver.domain.outcomes.differences import contrast, kinds_between
from crossver.domain.outcomes.effects import Effect, effect_of
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.parts import Kind
from crossver.domain.reproducers.model import Params, Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import selector_among
from crossver.domain.text.plurals import first_few
from crossver.store import blobs
from crossver.store.database import Database, Transaction
from crossver.store.reads import history, records

_MAX_PACKAGES_NAMED = 6
_CELLS_READ_PER_ROW = 25

Versions = tuple[str | None, str | None]
"""These are a version before and after a change. Either is None if the item was absent on that side."""


@dataclass(frozen=True, slots=True)
class Change:
    """One change of behaviour in one row and one run, with all the targets that changed in the same way."""

    reproducer: Reproducer
    events: Sequence[Recorded[ChangeConfirmed]]
    before: Behaviour
    after: Behaviour
    packages: Mapping[str, Versions]
    """These are the packages whose versions differ. It is empty unless the cause is the image."""
    why: str
    known: Collection[Target] = ()
    """These are all the targets on record. They decide whether a target's name needs to include its source."""
    results: Mapping[UUID, Result] = field(default_factory=dict)
    """These are the results on both sides, by their outcomes' ids."""
    edits: Mapping[str, str] = field(default_factory=dict)
    """This has a diff of each edited file, by its name. It is empty unless the cause is an edit."""

    @property
    def by_version(self) -> list[Recorded[ChangeConfirmed]]:
        """`events` is in the order of the log, on which the id of a feed's entry depends."""
        return sorted(self.events, key=lambda recorded: recorded.event.cell.target)

    @property
    def notices(self) -> dict[str, list[Target]]:
        """Maps each notice to its targets. One that applied only before the change says so."""
        now = notices_of(self._results_of([each.event.after for each in self.events]))
        then = notices_of(self._results_of([each.event.before for each in self.events]))
        return now | {f"before the change, {notice}": targets for notice, targets in then.items() if notice not in now}

    @property
    def qualifier(self) -> str:
        return qualifier_of(self.results.values())

    def _results_of(self, sides: Sequence[Side]) -> list[Result]:
        return [self.results[side.outcome] for side in sides if side.outcome in self.results]

    @property
    def run(self) -> str:
        return self.events[0].event.run

    @property
    def confirmed_at(self) -> datetime:
        return self.events[0].occurred_at

    @property
    def cause(self) -> Cause:
        return self.events[0].event.cause

    @property
    def params(self) -> Params:
        return self.events[0].event.cell.params

    @property
    def label(self) -> str:
        return self.reproducer.label_of(self.params)

    @property
    def targets(self) -> list[Target]:
        return [recorded.event.cell.target for recorded in self.by_version]

    @property
    def kind(self) -> Kind:
        return kinds_between(self.before, self.after)[0]

    @property
    def checks(self) -> list[CheckChange]:
        return changed_checks(self.before, self.after)

    @property
    def effect(self) -> Effect:
        return effect_of(self.before, self.after)

    @property
    def heading(self) -> str:
        """Says in two or three words what sort of change this is."""
        return (self.kind if self.kind is Kind.NEW_DRAIN else self.effect).words

    @property
    def sides(self) -> tuple[str, str]:
        return contrast(self.before, self.after, self.reproducer.script.subject)

    @property
    def summary(self) -> str:
        return " → ".join(self.sides)


@dataclass(frozen=True, slots=True)
class News:
    run: records.Run
    changes: Sequence[Change]
    newly_failed: Sequence[Result]
    errors: Mapping[str, int]
    """This maps each cause of an error to the number of cells that had it."""

    @property
    def unfinished(self) -> bool:
        run = self.run
        return is_unfinished_night(run.request.trigger, run.state, len(run.request.gaps) + (run.errors or 0))


def is_unfinished_night(trigger: Trigger, state: RunState, missing: int) -> bool:
    return trigger is Trigger.SCHEDULE and (state in (RunState.CANCELLED, RunState.OVERDUE) or missing > 0)


def changes_since(
    store: Database, since: datetime | None, as_of: datetime | None = None, newest: int | None = None
) -> list[Change]:
    """Returns the newest run's changes first, and within a run the worst first. `newest` caps the cells read."""
    with store.read() as tx:
        return _group_into_changes(tx, history.confirmed(tx, since=since, as_of=as_of, newest=newest))


def newest_changes(store: Database, as_of: datetime | None, rows: int) -> list[Change]:
    """Returns the worst few rows of the newest runs. Describing a change costs far more than ranking it."""
    with store.read() as tx:
        recent = history.confirmed(tx, as_of=as_of, newest=rows * _CELLS_READ_PER_ROW)
        chosen: list[Recorded[ChangeConfirmed]] = []
        for run in dict.fromkeys(each.event.run for each in reversed(recent)):
            found = history.confirmed(tx, run=run, as_of=as_of)
            ranked = sorted(found, key=lambda each: (_severity(tx, each.event), each.event.cell.reproducer))
            worst = list(dict.fromkeys(each.event.cell.row for each in ranked))[:rows]
            chosen = [each for each in found if each.event.cell.row in worst] + chosen
            if not (rows := rows - len(worst)):
                break
        return _group_into_changes(tx, chosen)


@cached(LRUCache(20_000), key=lambda _, event: (event.before.behaviour, event.after.behaviour), lock=Lock())
def _severity(tx: Transaction, event: ChangeConfirmed) -> tuple[bool, bool, int]:
    """Ranks a new drain first, and then whatever else fails now."""
    before, after = (blobs.get(tx, side.behaviour, Behaviour) for side in (event.before, event.after))
    kind = kinds_between(before, after)[0]
    return kind is not Kind.NEW_DRAIN, not effect_of(before, after).hurts, kind.rank


def by_run(changes: Iterable[Change]) -> list[tuple[str, list[Change]]]:
    return [(run, list(same)) for run, same in groupby(changes, key=lambda change: change.run)]


def with_edits(changes: Iterable[Change]) -> Iterator[tuple[Change, Mapping[str, str]]]:
    """Pairs each change with the edits to show beside it. One edit may cause many changes, and is shown only once."""
    shown = set()
    for change in changes:
        key = change.run, change.reproducer.id, tuple(change.edits.items())
        yield change, {} if key in shown else change.edits
        shown.add(key)


def changes_of(store: Database, run: str) -> list[Change]:
    with store.read() as tx:
        return _group_into_changes(tx, history.confirmed(tx, run=run))


def news_of(store: Database, run: str) -> News:
    with store.read() as tx:
        found, ending = records.run(tx, run), records.ending(tx, run)
    results = list(answer_of_run(store, run).results)
    tickets = set(ending.newly_failed if ending else ())
    errors = (result.record.event for result in results if result.record.event.status is Status.ERROR)
    failed = [result for result in results if result.behaviour and result.record.event.ticket in tickets]
    return News(found, changes_of(store, run), failed, Counter(event.cause or "" for event in errors))


def _group_into_changes(tx: Transaction, found: Sequence[Recorded[ChangeConfirmed]]) -> list[Change]:
    if not found:
        return []
    alike, known = defaultdict(list), frozenset(records.known_targets(tx))
    for recorded in found:
        event = recorded.event
        packages = _changed_packages(tx, event.before.image, event.after.image) if event.cause is Cause.IMAGE else {}
        same = event.run, event.cell.row, event.before.behaviour, event.after.behaviour
        revision = event.before.revision if event.cause is Cause.EDITED else None
        alike[(*same, revision), _describe_cause(tx, event, packages, known)].append((recorded, packages))
    changes, reader = [], ResultReader(tx, None)
    outcomes = records.all_as_measured(tx, {side.outcome for r in found for side in (r.event.before, r.event.after)})
    edits = cache(lambda run, definition: edits_since(tx, run, blobs.get(tx, definition, Reproducer)))
    for (_, why), group in alike.items():
        event, packages = group[0][0].event, group[0][1]
        before, after = (blobs.get(tx, side.behaviour, Behaviour) for side in (event.before, event.after))
        reproducer = reader.titled(blobs.get(tx, event.definition, Reproducer))
        events = [recorded for recorded, _ in group]
        ids = (side.outcome for each in events for side in (each.event.before, each.event.after))
        results = {id: reader.single(reproducer, outcomes[id]) for id in ids if id in outcomes}
        earlier = outcomes.get(event.before.outcome) if event.cause is Cause.EDITED else None
        edited = edits(earlier.event.run, event.definition) if earlier else {}
        changes.append(Change(reproducer, events, before, after, packages, why, known, results, edited))
    order = {recorded.event.run: place for place, recorded in enumerate(found)}
    return sorted(
        changes,
        key=lambda c: (-order[c.run], _severity(tx, c.events[0].event), c.reproducer.id, c.label, c.targets),
    )


def _changed_packages(tx: Transaction, before: Digest | None, after: Digest | None) -> dict[str, Versions]:
    old, new = packages_of(tx, before), packages_of(tx, after)
    return {name: (old.get(name), new.get(name)) for name in sorted({*old, *new}) if old.get(name) != new.get(name)}


def _describe_cause(
    tx: Transaction, event: ChangeConfirmed, packages: Mapping[str, Versions], known: Collection[Target]
) -> str:
    match event.cause:
        case Cause.NEW_VERSION if event.before.target.line == event.after.target.line:
            old, new = event.before.target.version.commit, event.after.target.version.commit
            return f"the source {event.after.target.source} moved to another commit, {old}..{new}"
        case Cause.NEW_VERSION:
            return f"a new version, compared with {selector_among(event.before.target, known)}"
        case Cause.NEW_BUILD:
            return f"a new build, compared with {event.before.target.selector}"
        case Cause.EDITED:
            moved = f", and the commit before was {event.before.target.version.commit}"
            return "the reproducer was edited" + moved * (event.before.target != event.after.target)
        case Cause.IMAGE:
            own = [f"the image changed: {_describe_packages(packages)}"] * (event.before.image != event.after.image)
            return "; ".join([*own, *_role_updates(tx, event.before, event.after)])
        case Cause.HOST:
            return f"the host changed: {', '.join(_host_updates(event.before.host, event.after.host))}"
        case Cause.NOTHING:
            return "nothing that crossver records has changed"


def _describe_packages(packages: Mapping[str, Versions]) -> str:
    named = [_describe_update(name, versions) for name, versions in packages.items()]
    return first_few(named, _MAX_PACKAGES_NAMED) or "same packages, another recipe"


def _role_updates(tx: Transaction, before: Side, after: Side) -> Iterator[str]:
    """Describes the changed images of a mixed cluster's roles, except where that is the change of the cell's own."""
    earlier, roles = {each.role: each for each in before.roles}, defaultdict(list)
    for new in after.roles:
        old = earlier.get(new.role, new)
        if old != new and (old.target, new.target) != (before.target, after.target):
            roles[old.target, new.target, old.image, new.image].append(new.role)
    for (was, now, *images), names in roles.items():
        versions = " → ".join(selector_among(target, (was, now)) for target in (was, now))
        what = _describe_packages(_changed_packages(tx, *images)) if was == now else versions
        yield f"the image of {', '.join(names)} changed: {what}"


def _host_updates(before: Host | None, after: Host | None) -> Iterator[str]:
    for item in fields(Host):
        old, new = getattr(before, item.name, None), getattr(after, item.name, None)
        if item.name == "limits":
            old, new = describe_limits(old or {}), describe_limits(new or {})
        if old != new:
            yield _describe_update(item.name, (old, new))


def _describe_update(name: str, versions: Versions) -> str:
    return f"{name} {versions[0] or 'none'} → {versions[1] or 'none'}"
