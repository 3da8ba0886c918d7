"""Carries out `run --accept`, which writes what a run measured into the reproducers' files as expectations."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from crossver.app.queries import show
from crossver.app.queries.latest import latest_sections
from crossver.app.queries.results import Result
from crossver.app.queries.views import Section
from crossver.app.reproducers import loading
from crossver.app.reproducers.atomic_write import atomic_write
from crossver.app.reproducers.checkouts import names_beside
from crossver.app.reproducers.includes import as_on_disk
from crossver.domain.checks.steadiness import rest_of
from crossver.domain.errors import InputError
from crossver.domain.events import ReproducerRegistered
from crossver.domain.outcomes.expectations import judge
from crossver.domain.outcomes.model import Outcome
from crossver.domain.reproducers.acceptance import Amendment, Measured, amend
from crossver.domain.reproducers.header import default_subject, read_reproducer
from crossver.domain.reproducers.header.editing import entry_places, keys_of_a_new_header, rewrite
from crossver.domain.reproducers.header.framing import has_header
from crossver.domain.reproducers.header.includes import reader_of
from crossver.domain.reproducers.model import Params, Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import Source
from crossver.domain.targets.spans import listed
from crossver.domain.targets.subjects import NameCheck, unchecked
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import printable, quoted
from crossver.domain.toml.values import MAX_ENTRIES
from crossver.store import blobs
from crossver.store.database import Database
from crossver.store.events.log import appending
from crossver.store.reads import records

_MAX_NAMED = 3


@dataclass(frozen=True, slots=True)
class Draft:
    """A reproducer's file as it was when the run began, kept so that an edit during the run is noticed."""

    path: Path
    content: bytes
    reproducer: Reproducer


@dataclass(frozen=True, slots=True)
class Acceptance:
    """The result of accepting a run's outcomes into one file."""

    reproducer: Reproducer
    """The reproducer as its file reads after the edit."""
    summary: str
    messages: Sequence[str] = ()
    skipped: int = 0
    refused: bool = False


def drafts_of(
    arguments: Sequence[str], subject: str | None, check: NameCheck = unchecked, *, fit: bool = True
) -> list[Draft]:
    """Reads the files before the run, and refuses at once any that could not be written afterwards."""
    located = loading.locate(arguments, subject, check, fit=fit)
    for name in filter(loading.names_the_catalogue, arguments):
        raise InputError(f"--accept edits files, and {quoted(name)} is a name in the catalogue; give a file's path")
    included = {
        path.resolve().parent / as_on_disk(path.resolve().parent, name): reproducer.id
        for path, reproducer in located.items()
        for name in names_beside(path, reproducer.script)
    }
    for path, reproducer in located.items():
        real, shown = path.resolve(), printable(str(path))
        if not real.is_file():
            raise InputError(f"{shown}: --accept edits only a regular file; save the script first")
        if not (os.access(real, os.W_OK) and os.access(real.parent, os.W_OK)):
            raise InputError(f"{shown}: --accept may not write this file, or its folder; check their permissions")
        if not fit and has_header(_content(path)) and loading.load_file(path, reproducer.script.subject).fitting:
            raise InputError(
                f"{shown}: its header says fit = true, so it cannot expect what --no-fit gives; remove one"
            )
        if real in included:
            raise InputError(
                f"{shown}: {included[real]} includes this file, so --accept would change its revision; "
                'name only what it needs in "include"'
            )
    return [Draft(path, _content(path), reproducer) for path, reproducer in located.items()]


def accept(store: Database, run: str, drafts: Sequence[Draft], sources: Sequence[Source]) -> Iterator[Acceptance]:
    """Writes the run's outcomes into each file. A file that is refused does not hold up the others."""
    sections = {section.reproducer.id: section for section in show.answer_of_run(store, run).sections}
    with store.read() as tx:
        on_record = {s.reproducer.id: s for s in latest_sections(tx, [draft.reproducer for draft in drafts], None)}
        built = records.known_targets(tx)
    names = {target.source for target in built}
    offered = [*built, *(target for source in sources if source.name not in names for target in source.expected)]
    for draft in drafts:
        id = draft.reproducer.id
        results = _results(sections.get(id))
        measured = {result.target for result in (*results, *_results(on_record.get(id))) if not result.stale}
        try:
            acceptance = _accept(draft, results, measured, offered)
        except InputError as error:
            acceptance = Acceptance(draft.reproducer, str(error), refused=True)
        if acceptance.reproducer != draft.reproducer:
            _register(store, acceptance.reproducer)
        yield acceptance


def _results(section: Section | None) -> list[Result]:
    return [result for row in section.rows for result in row.results.values()] if section else []


def _accept(
    draft: Draft, results: Sequence[Result], measured: Collection[Target], offered: Collection[Target]
) -> Acceptance:
    where, old = printable(str(draft.path)), draft.reproducer
    cells, skipped = _acceptable(results)
    messages = [f"{where}: skipped {_describe_cells(old, some, offered)}: {why}" for why, some in skipped.items()]
    _check_unedited(draft)
    try:
        amendment = amend(old, cells, measured, offered)
        content, new = amended(draft.content, old, amendment, cells)
    except InputError as error:
        raise InputError(f"{where}: nothing is accepted: {error}") from None
    if content == draft.content:
        summary = f"unchanged; it already expects {counted(len(cells), 'cell')}" if cells else "nothing to accept"
    else:
        _write(draft, content)
        entries = len(new.expectations)
        summary = (
            f"accepted {counted(len(cells), 'cell')}; it has {entries} [[expect]] entr{'y' if entries == 1 else 'ies'}"
        )
    messages += _describe_changes(draft, amendment, where, offered)
    return Acceptance(new, f"{where}: {summary}", messages, sum(map(len, skipped.values())))


def _acceptable(results: Sequence[Result]) -> tuple[list[Measured], Mapping[str, list[tuple[Params, Target]]]]:
    """Returns the cells that can be accepted, and the other cells grouped by the reason to skip them."""
    cells, skipped = [], defaultdict(list)
    for result in results:
        event = result.record.event
        # An entry can name a suite's flaky checks, so only a difference in anything else is in the way.
        flaky = len(set(map(rest_of, result.all_seen))) > 1
        if why := result.why_unanswered or (flaky and "flaky: it did not do the same each time"):
            skipped[why].append((event.cell.params, result.target))
        else:
            assert result.behaviour
            outcome = Outcome(result.behaviour, event.settled)
            cells.append(Measured(event.cell.params, result.target, outcome, result.others))
    return cells, skipped


def amended(
    content: bytes, old: Reproducer, amendment: Amendment, cells: Sequence[Measured]
) -> tuple[bytes, Reproducer]:
    """Returns the edited file and its reproducer, after checking that it reads back as intended."""
    new = old
    if amendment.entries != old.expectations:
        subject = old.script.subject
        # A subject that only --on chose must be written down, or the next run would refuse the new selectors.
        missing = [] if default_subject(content) == subject else [f'subject = "{subject}"']
        missing += keys_of_a_new_header(old)
        content = rewrite(content, old.expectations, amendment.successors, amendment.added, missing)
        includes = reader_of(old.script.includes, old.id)
        new = read_reproducer(content, where="its new text", id=old.id, subject=None, read_includes=includes)
    if new != replace(old, text=new.text, expectations=amendment.entries):
        raise InputError("the new header would not read back as it was meant; indent all its lines alike")
    for cell in cells:
        judgement = judge(new, cell.row, cell.target, cell.outcome.behaviour)
        if not judgement or judgement.failures:
            raise InputError(f"no selector tells {cell.target.selector} from another version; write its entry by hand")
    return content, new


def _describe_changes(draft: Draft, amendment: Amendment, where: str, known: Collection[Target]) -> Iterator[str]:
    places = entry_places(draft.content)
    for found in amendment.contradictions:
        action = "narrowed to leave out" if amendment.successors[found.entry] else "replaced, for"
        cells = _describe_cells(draft.reproducer, [(cell.row, cell.target) for cell in found.cells], known)
        yield f"{where}:{places[found.entry]}: this entry is {action} {cells}: {found.failure}"
    if amendment.abridged:
        yield f"{where}: outputs are cut short or left out, as a header holds only {MAX_ENTRIES} entries"


def _describe_cells(reproducer: Reproducer, cells: Sequence[tuple[Params, Target]], known: Collection[Target]) -> str:
    rows = list(dict.fromkeys(filter(None, (reproducer.label_of(row) for row, _ in cells))))
    more = [f"{len(rows) - _MAX_NAMED} more"] if rows[_MAX_NAMED:] else []
    which = f" ({'; '.join([*rows[:_MAX_NAMED], *more])})" if rows else ""
    return f"{listed((target for _, target in cells), known)}{which}"


def _check_unedited(draft: Draft) -> None:
    """Raises an error if the file, or anything that it includes, has changed since the run began."""
    with suppress(InputError):
        old = draft.reproducer
        now = loading.load_file(draft.path, old.script.subject, fit=bool(old.fitting))
        if now == old and _content(draft.path) == draft.content:
            return
    raise _edited_error(draft)


def _edited_error(draft: Draft) -> InputError:
    return InputError(
        f"{printable(str(draft.path))}: nothing is accepted: it was edited since the run began; run it again"
    )


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{printable(str(path))}: cannot be read ({error.strerror})") from None


def _write(draft: Draft, content: bytes) -> None:
    def unedited() -> None:
        if draft.path.read_bytes() != draft.content:
            raise _edited_error(draft)

    try:
        atomic_write(draft.path, content, unedited)
    except OSError as error:
        raise InputError(
            f"{printable(str(draft.path))}: cannot be written ({error.strerror}); it was left unchanged"
        ) from None


def _register(store: Database, reproducer: Reproducer) -> None:
    definition = blobs.Blob(reproducer)
    with appending(store) as log:
        blobs.put(log.tx, definition)
        log.append(ReproducerRegistered(reproducer.id, definition.digest, True))
