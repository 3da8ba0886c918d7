"""Works out how a header's `[[expect]]` entries must change to describe what was measured."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from crossver.domain.errors import InputError
from crossver.domain.outcomes.expectations import applying, failures_of
from crossver.domain.outcomes.model import Behaviour, Outcome
from crossver.domain.reproducers.acceptance.claims import Detail, checks_only_status, claim_of, not_covered, split_claim
from crossver.domain.reproducers.acceptance.scopes import Rows, RowSets, named_in, names_of, without
from crossver.domain.reproducers.header.expect_lines import entry_lines
from crossver.domain.reproducers.model import Expectation, Params, Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.toml.values import MAX_ENTRIES

_DETAILS = (
    (Detail.WHOLE, Detail.WHOLE),
    (Detail.WHOLE, Detail.SHARED),
    (Detail.SHARED, Detail.SHARED),
    (Detail.SHARED, Detail.NONE),
    (Detail.NONE, Detail.NONE),
)
"""How much of stdout and of stderr to write down. The first pair that fits in a header is used."""


@dataclass(frozen=True, slots=True)
class Measured:
    row: Params
    target: Target
    outcome: Outcome
    others: Sequence[Behaviour] = ()
    """These are a suite's other behaviours, which differ from this one only in some flaky checks."""


@dataclass(frozen=True, slots=True)
class Contradiction:
    entry: int
    cells: Sequence[Measured]
    failure: str
    """How the first of the cells fails the entry."""


@dataclass(frozen=True, slots=True)
class Amendment:
    successors: Sequence[Sequence[Expectation]]
    """For each existing entry, the entries that replace it. They differ from it only in `on` and `params`."""
    added: Sequence[Expectation]
    contradictions: Sequence[Contradiction]
    abridged: bool
    """Whether outputs were cut or left out, to stay within a header's limit."""

    @property
    def entries(self) -> tuple[Expectation, ...]:
        return (*(entry for entries in self.successors for entry in entries), *self.added)


def amend(
    reproducer: Reproducer,
    cells: Sequence[Measured],
    measured: Collection[Target] = (),
    offered: Collection[Target] = (),
) -> Amendment:
    """Narrows the entries that the cells contradict, and adds entries for what no entry says yet.

    `measured` holds the other targets on which the reproducer has outcomes. `offered` holds every target that a version
    range may have meant.
    """
    table = RowSets(reproducer)
    seen = {*measured, *(cell.target for cell in cells)}
    spelled = [text for entry in reproducer.expectations for text in entry.on]
    sources = {(target.implementation, target.source) for target in seen}
    known = seen | {target for target in offered if (target.implementation, target.source) not in sources}
    only_in_header = named_in(spelled, known)
    # What one build was seen to do says nothing of another of the same version.
    versions = {(target.implementation, target.version) for target in seen}
    other_builds = {target for target in offered if (target.implementation, target.version) in versions}
    contradictions = _contradictions(reproducer, cells)
    successors = [[entry] for entry in reproducer.expectations]
    for found in contradictions:
        entry = reproducer.expectations[found.entry]
        successors[found.entry] = _narrowed(
            entry, found.cells, table, reproducer.script.subject, known | only_in_header
        )
    amendment = Amendment(successors, [], contradictions, abridged=False)
    # Entries are added until no more fit, so that accepting again changes nothing.
    while True:
        added, abridged = _additions(
            replace(reproducer, expectations=amendment.entries), cells, table, seen | other_builds | only_in_header
        )
        amendment = replace(_joined(amendment, added), abridged=amendment.abridged or abridged)
        if not (added and abridged):
            return amendment


def _contradictions(reproducer: Reproducer, cells: Sequence[Measured]) -> list[Contradiction]:
    numbers = {id(entry): number for number, entry in enumerate(reproducer.expectations)}
    failing: dict[int, list[tuple[Measured, str]]] = defaultdict(list)
    for cell in cells:
        for entry in applying(reproducer, cell.row, cell.target):
            failures = (
                failure for seen in (cell.outcome.behaviour, *cell.others) for failure in failures_of(entry, seen)
            )
            if failure := next(failures, None):
                failing[numbers[id(entry)]].append((cell, failure))
    return [Contradiction(n, [cell for cell, _ in found], found[0][1]) for n, found in sorted(failing.items())]


def _narrowed(
    entry: Expectation, failing: Sequence[Measured], table: RowSets, subject: str, known: Collection[Target]
) -> list[Expectation]:
    own = untouched = table.picked(entry.params)
    rows_on: dict[tuple[str, ...], Rows] = defaultdict(int)
    for targets, rows in table.by_row(_by_target(failing, table)).items():
        untouched &= ~rows
        if on := without(entry.on or (subject,), targets, known):
            rows_on[on] |= rows
    return [
        replace(entry, on=on, params=params)
        for on, rows in {entry.on: untouched, **rows_on}.items()
        for params in ([entry.params] if rows == own else table.cover(rows))
    ]


def _additions(
    reproducer: Reproducer, cells: Sequence[Measured], table: RowSets, known: Collection[Target]
) -> tuple[list[Expectation], bool]:
    room = MAX_ENTRIES - len(reproducer.expectations)
    applicable = [(cell, applying(reproducer, cell.row, cell.target)) for cell in cells]
    for details in _DETAILS:
        claims = [
            (cell, claim)
            for cell, entries in applicable
            for claim in [
                not_covered(claim_of(cell.outcome, cell.row, reproducer.script, *details, cell.others), entries)
            ]
            if not (entries and checks_only_status(claim))
        ]
        together = _entries(claims, table, known)
        split = _entries(((cell, piece) for cell, claim in claims for piece in split_claim(claim)), table, known)
        # One entry for a whole cell is easier to read, so entries are split only if that saves a third.
        ways = (split, together) if 3 * _length(split) < 2 * _length(together) else (together, split)
        for entries in ways:
            if len(entries) <= room:
                return entries, details != _DETAILS[0]
    raise InputError(f"what was measured needs more than {MAX_ENTRIES} [[expect]] entries; split the reproducer")


def _entries(
    claims: Iterable[tuple[Measured, Expectation]], table: RowSets, known: Collection[Target]
) -> list[Expectation]:
    alike: dict[str, tuple[Expectation, list[Measured]]] = {}
    for cell, claim in claims:
        alike.setdefault(repr(claim), (claim, []))[1].append(cell)
    entries = []
    for claim, cells in alike.values():
        for targets, params in table.scopes(_by_target(cells, table)):
            if on := names_of(targets, [target for target in known if target not in targets]):
                entries.append(replace(claim, on=on, params=params))
    return entries


def _joined(amendment: Amendment, new: Iterable[Expectation]) -> Amendment:
    """Adds the new entries. If an existing one says the same of the same rows, its `on` is extended instead."""
    groups = [list(entries) for entries in (*amendment.successors, amendment.added)]
    places = {
        _key_without_targets(entry): (group, at) for group in groups for at, entry in enumerate(group) if entry.on
    }
    for entry in new:
        if place := places.get(_key_without_targets(entry)):
            group, at = place
            group[at] = replace(group[at], on=tuple(dict.fromkeys((*group[at].on, *entry.on))))
        else:
            groups[-1].append(entry)
    return replace(amendment, successors=groups[:-1], added=groups[-1])


def _key_without_targets(entry: Expectation) -> str:
    return repr(
        replace(entry, on=(), params={name: tuple(sorted(entry.params[name])) for name in sorted(entry.params)})
    )


def _by_target(cells: Iterable[Measured], table: RowSets) -> Mapping[Target, Rows]:
    rows: dict[Target, Rows] = defaultdict(int)
    for cell in cells:
        rows[cell.target] |= table.bit(cell.row)
    return rows


def _length(entries: Iterable[Expectation]) -> int:
    return sum(len(line) for entry in entries for line in entry_lines(entry))
