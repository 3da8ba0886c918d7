"""Answers what a reproducer, a version or a run did."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from crossver.app.queries.latest import ResultReader, kept_reproducers, latest_sections
from crossver.app.queries.scope import scope_of
from crossver.app.queries.views import Answer, Section
from crossver.domain.errors import InputError, UnknownNameError, did_you_mean
from crossver.domain.outcomes.cells import NOT_MEASURED, Gap, RowKey
from crossver.domain.plans import Request, own_selectors
from crossver.domain.reproducers.model import Reproducer, Script, composed
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import Selector, parse_selector, select
from crossver.domain.targets.spans import selectors_for
from crossver.domain.targets.subjects import NameCheck, unchecked
from crossver.domain.text.quoting import quoted
from crossver.store import blobs
from crossver.store.database import Database, Transaction
from crossver.store.reads import records, renormalisations


def answer_of_run(store: Database, run: str) -> Answer:
    with store.read() as tx:
        return run_answer(tx, records.run(tx, run))


def run_answer(
    tx: Transaction,
    run: records.Run,
    as_of: datetime | None = None,
    awaited: Collection[RowKey] = (),
    edited: Mapping[str, Reproducer] | None = None,
) -> Answer:
    """Returns what a run measured. A reproducer whose id is in `edited` is judged by that definition, not the run's."""
    definitions = blobs.get_all(tx, run.request.definitions, Reproducer)
    reproducers = [definitions[digest] for digest in run.request.definitions]
    reproducers = [(edited or {}).get(reproducer.id, reproducer) for reproducer in reproducers]
    found = [record for record in records.of_run(tx, run.id) if not as_of or record.occurred_at <= as_of]
    found = renormalisations.applied(tx, found, as_of)
    ending = records.ending(tx, run.id) if run.ended_at else None
    gaps = (*run.request.gaps, *(ending.gaps if ending else ()))
    return Answer(ResultReader(tx, as_of, flaky_at=run.ended_at).sections(reproducers, found, awaited), gaps)


def show(
    store: Database,
    name: str,
    on: Sequence[Selector] = (),
    as_of: datetime | None = None,
    params: Mapping[str, tuple[str, ...]] | None = None,
) -> Answer:
    with store.read() as tx:
        reproducer = reproducer_named(tx, name, as_of)
        subject = reproducer.script.subject
        on, left_out = of_subject(on, subject, f"the subject of {reproducer.id}")
        scope = scope_of(tx, on, as_of)
        [whole] = scope.shown(latest_sections(tx, [reproducer], as_of))
    on, known = scope.on, {*scope.known, *whole.targets}
    request = Request([reproducer], params=params or {})
    try:
        request.check()
    except InputError as error:
        error.parameter = "param"
        raise
    rows = request.rows_of(reproducer)
    whole = whole.where(lambda row: row.params in rows) if params else whole
    if not on:
        return Answer([whole], [] if any(row.groups for row in whole.rows) else [Gap(subject)])
    gaps = list(
        dict.fromkeys(gap for selector in on for gap in _gaps(selector, whole, len(rows), known, scope.optional))
    )
    asked = set(select(on, known))
    return Answer([whole.on(asked)], gaps, _nearby([whole], gaps, asked), left_out)


def of_targets(store: Database, on: Sequence[Selector], as_of: datetime | None = None) -> Answer:
    """Returns what these versions do in every kept reproducer."""
    subjects = {selector.subject for selector in on}
    with store.read() as tx:
        whole = latest_sections(tx, [r for r in kept_reproducers(tx, as_of) if r.script.subject in subjects], as_of)
        scope = scope_of(tx, on, as_of)
    on, whole = scope.on, scope.shown(whole)
    asked = set(select(on, {target for section in whole for target in section.targets}))
    gaps = gaps_among(on, answered(whole))
    return Answer(narrowed(whole, asked), gaps, _nearby(whole, gaps, asked))


def known_targets(store: Database, as_of: datetime | None = None) -> list[Target]:
    with store.read() as tx:
        return records.known_targets(tx, as_of)


def of_subject(on: Sequence[Selector], subject: str, role: str) -> tuple[list[Selector], list[str]]:
    """Returns the subject's own selectors, and a warning for each of the others. It refuses to leave out all."""
    own = [selector for selector in on if selector.subject == subject]
    faults = [
        f"{quoted(selector.text)} names no target of {subject}, which is {role}; it belongs to {selector.subject}"
        for selector in dict.fromkeys(on)
        if selector.subject != subject
    ]
    if faults and not own:
        raise InputError(faults[0], parameter="on")
    return own, [f"{fault}, and is left out" for fault in faults]


def answered(sections: Sequence[Section]) -> set[Target]:
    return {target for s in sections for row in s.rows for target, result in row.results.items() if result.digest}


def gaps_among(on: Sequence[Selector], measured: Collection[Target]) -> list[Gap]:
    missing = (selector for selector in dict.fromkeys(on) if not selector.select(measured))
    return [Gap(str(selector), neighbours=tuple(selector.neighbours(measured))) for selector in missing]


def narrowed(sections: Sequence[Section], targets: Collection[Target]) -> list[Section]:
    return [filtered for section in sections if (filtered := section.on(targets)).rows]


def reproducer_named(tx: Transaction, name: str, as_of: datetime | None = None) -> Reproducer:
    """Finds a reproducer by its id, or by a stem that no other has. A catalogue entry is found even if it never ran."""
    name = composed(name)
    if name.isprintable() and (entry := records.registrations(tx, [name], as_of=as_of).get(name)):
        return blobs.get(tx, entry.definition, Reproducer)
    ids = records.reproducer_ids(tx)
    match [id for id in ids if name in (id, id.partition("/")[2])]:
        case [id]:
            if entry := records.registrations(tx, [id], as_of=as_of).get(id):
                return blobs.get(tx, entry.definition, Reproducer)
            # The reproducer was registered after `as_of`. The answer "not measured" needs only its name and subject.
            later = blobs.get(tx, records.registrations(tx, [id])[id].definition, Reproducer)
            return Reproducer(id, "", Script(b"", later.script.subject), params=later.params)
        case [_, *_] as several:
            raise InputError(f"{quoted(name)} may mean {' or '.join(several)}; give the whole id")
    from crossver.app.reproducers.loading import catalogue  # This is slow to import, and seldom needed here.

    shipped = catalogue()
    for reproducer in shipped:
        if name in (reproducer.id, reproducer.id.partition("/")[2]):
            return reproducer
    names = {form for id in (*ids, *(r.id for r in shipped)) for form in (id, id.partition("/")[2])}
    raise UnknownNameError(f"no reproducer called {quoted(name)} has been run{did_you_mean(name[:200], names)}")


def id_of(name_or_path: str, check: NameCheck = unchecked) -> str:
    """Returns the id of the reproducer at a path, or else the name as it is.

    Only commands may call this. A web request must not be able to make the server read its own files.
    """
    if not os.path.isfile(name_or_path):
        return name_or_path
    from crossver.app.reproducers.loading import load_file

    return load_file(Path(name_or_path), check=check).id


def _nearby(whole: Sequence[Section], gaps: Sequence[Gap], asked: set[Target]) -> list[Section]:
    return narrowed(whole, {target for gap in gaps for target in gap.neighbours} - asked) if gaps else []


def _gaps(
    selector: Selector, whole: Section, rows: int, known: Collection[Target], optional: Collection[Target]
) -> Iterator[Gap]:
    measured = [result.target for row in whole.rows for result in row.results.values() if result.digest]
    asked = selector.select({*select(own_selectors(whole.reproducer), known), *measured})
    if not set(asked) & set(measured):
        yield Gap(str(selector), neighbours=tuple(selector.neighbours(set(measured))))
        return
    for target, name in selectors_for([each for each in asked if each not in optional], known).items():
        missing = rows - measured.count(target)
        if missing == rows:
            single_target = parse_selector(name)
            yield Gap(name, neighbours=tuple(single_target.neighbours(set(measured))))
        elif missing:
            yield Gap(name, f"{NOT_MEASURED} for {missing} of its {rows} rows")
