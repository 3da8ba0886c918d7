"""Lays out the answer to each question as blocks. The main answer is in `answer.py`."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from crossver.app.queries.comparisons import Comparison, Contrast
from crossver.app.queries.evidence import AnswerEvidence, Evidence
from crossver.app.queries.matrix import Drains, Grid, Matrix
from crossver.app.queries.patterns import Matching
from crossver.app.queries.questions import Runs
from crossver.app.queries.results import qualifier_of
from crossver.app.queries.search import Search
from crossver.app.queries.topics import topics_of
from crossver.app.queries.views import Row
from crossver.app.runs.request import Progress
from crossver.app.targets.images import Listing
from crossver.domain.outcomes.cells import NOT_MEASURED
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import column_names, listed
from crossver.domain.text.quoting import shortened
from crossver.domain.text.times import format_readable, format_time
from crossver.domain.text.word_diff import Edit
from crossver.render.text.answer import fitting_lines, gap_lines, remark_lines, remarks, split_message, summary_item
from crossver.render.text.blocks import Block, Heading, Item, Line, Output, Span, Styled, Table, more_line
from crossver.render.text.checks import changed_check_lines, check_blocks

_LEGEND = (
    "In a row, versions with the same letter behave alike. "
    "! drains a node, ~ flaky, x fails an expectation, ? has a caveat, - not measured."
)
_BRACKETS = {Edit.SAME: "{}", Edit.REMOVED: "[-{}-]", Edit.ADDED: "{{+{}+}}"}
_PLACES = 8


def matrix(found: Matrix) -> Iterator[Block]:
    for grid in found.grids:
        yield Heading(grid.subject)
        for topic in topics_of(grid):
            yield Heading(topic.title, 2)
            yield _grid(topic.grid)
        yield from _notices(grid)
    if found.grids:
        yield Line([_LEGEND])
    elif found.empty and found.as_of:
        yield Line([f"Nothing had been measured by {format_readable(found.as_of)}."])
    elif found.empty:
        yield Line(['Nothing is measured yet. Start with "crossver demo --no-serve", or "crossver run SCRIPT".'])
    elif not found.gaps:
        yield Line([found.no_match])
    yield from gap_lines(found.gaps)


def _grid(grid: Grid) -> Table:
    names = column_names(grid.targets, grid.known)
    kinds = groupby(grid.targets, key=lambda target: target.implementation)
    heading = [names[t] if place else f"{kind} {names[t]}" for kind, same in kinds for place, t in enumerate(same)]
    return Table([*heading, "reproducer"], [line for row in grid.rows for line in _grid_lines(row, grid)])


def _grid_lines(row: Row, grid: Grid) -> Iterator[list[Span]]:
    """Yields a row's letters and its name, and below the name what each letter stands for."""
    marks = (_mark(row, t) if t in row.results or t not in grid.optional else "" for t in grid.targets)
    yield [*marks, f"{_name(row)} ({row.mark})" if row.mark else _name(row)]
    for group in row.groups:
        colour = "red" if group.behaviour.drained else "cyan" if group.index else None
        yield [*[""] * len(grid.targets), Styled(f"  {group.letter}: {row.caption_of(group)}", colour)]


def _notices(grid: Grid) -> Iterator[Block]:
    for notice, rows in grid.notices.items():
        yield Line([Styled(notice, "yellow")])
        yield from (Line([_name(row), ": ", _versions(row.notices[notice], row.known)], 1) for row in rows[:_PLACES])
        yield from more_line(len(rows) - _PLACES, "row", "json")


def _rows_with_notices(heading: str, rows: Sequence[Row]) -> Iterator[Block]:
    if rows:
        yield Heading(f"{heading} ({len(rows):,})")
    for row in rows:
        yield Line([_name(row)], 1)
        yield from remark_lines(row.notices, row.known, 2)


def _mark(row: Row, target: Target) -> Span:
    if not (result := row.results.get(target)):
        return "-"
    if not (group := row.group_of.get(result.digest)):
        return Styled(result.state, "yellow")
    signs = "!" * result.may_drain + "~" * result.flaky + "x" * bool(result.failures) + "?" * bool(result.caveats)
    return Styled(group.letter + signs, "red" if result.may_drain else "cyan" if group.index else None)


def _name(row: Row) -> str:
    return " ".join(filter(None, [row.reproducer.id, row.label]))


def _versions(targets: Iterable[Target], known: Collection[Target]) -> Styled:
    return Styled(listed(targets, known), "cyan")


def drains(found: Drains) -> Iterator[Block]:
    for row in found.grid.rows:
        yield Heading(_name(row), 2)
        yield from fitting_lines(row.reproducer)
        yield from map(summary_item, row.groups)
        yield from remarks(row)
        if missing := found.grid.missing_in(row):
            yield Item(listed(missing, found.grid.known), Styled(NOT_MEASURED))
    if not found.gaps or found.grid.targets:
        yield Heading(f"{found.summary}.", 2)
    for row in found.unanswered:
        yield Line([_name(row)], 1)
        yield from remark_lines(row.unanswered, row.known, 2)
    yield from _rows_with_notices("No drain, with a caveat", found.doubtful)
    yield from gap_lines(found.gaps)


def comparison(found: Comparison) -> Iterator[Block]:
    for compared in found.rows:
        yield Heading(_name(compared.row))
        yield from fitting_lines(compared.row.reproducer)
        if compared.base and len(compared.row.groups) == 1:
            yield Line(
                [_versions(compared.base.targets, compared.row.known), f" all behave alike{compared.base.qualifier}"]
            )
        for group, contrast in compared.contrasts:
            assert compared.base
            sides = (listed(side.targets, compared.row.known) for side in (compared.base, group))
            yield Heading(f"{' → '.join(sides)}: {contrast.differing_in}", 2)
            yield Line([f"{compared.base.summary} → {group.summary}"], 1)
            yield from changed_check_lines(contrast.checks, 2)
            yield from _word_diffs(contrast)
        yield from remarks(compared.row)
    yield from gap_lines(found.gaps)


def _word_diffs(contrast: Contrast) -> Iterator[Block]:
    for name, pieces in contrast.texts.items():
        lines = ((piece.edit, line) for piece in pieces for line in piece.shown.splitlines(keepends=True))
        marked = (_BRACKETS[edit].format(line.removesuffix("\n")) + "\n" * line.endswith("\n") for edit, line in lines)
        yield Output(name, "".join(marked))


def matching(found: Matching) -> Iterator[Block]:
    yield Line([Styled(found.pattern, bold=True, code=True), f": {found.summary}"])
    for matched in found.rows:
        yield Heading(_name(matched.row), 2)
        yield from fitting_lines(matched.row.reproducer)
        for word, colour, targets in (("matches", "green", matched.matched), ("misses", "red", matched.missed)):
            if targets:
                yield Line([Styled(word, colour, bold=True), " ", _versions(targets, matched.row.known)], 1)
        if shared := matched.shared:
            yield Line([f"longest text in every {shared.stream}: ", Styled(shared.text, code=True)], 1)
        elif matched.found:
            yield Line(["no text is common to all"], 1)
        yield from remarks(matched.row)
    yield from gap_lines(found.answer.gaps)


def answer_evidence(found: AnswerEvidence) -> Iterator[Block]:
    for cell in found.cells:
        yield from evidence(cell)
    yield from gap_lines(found.answer.gaps)


def evidence(found: Evidence) -> Iterator[Block]:
    result, event = found.result, found.result.record.event
    label = result.reproducer.label_of(event.cell.params)
    yield Heading(f"{' '.join(filter(None, [event.cell.reproducer, label]))} on {result.name}")
    summary = f"{result.summary}{qualifier_of([result])}" if result.summary else f"{event.status}: {event.cause}"
    first, rest = split_message(summary)
    yield from (Line([f"{first}, at {format_time(result.record.occurred_at)}"], 1), *rest)
    if not result.stale:
        yield from fitting_lines(result.reproducer, with_header=True)
    for remark in filter(None, [result.why_unanswered if result.behaviour else None, *result.remarks]):
        first, rest = split_message(remark)
        yield from (Line([Styled(first, "yellow")], 1), *rest)
    yield from check_blocks(found.checks)
    for name, raw in found.raw.items():
        if result.suite:
            yield from [Output(f"{name}, not compared", raw)] * bool(raw)
            continue
        normalised = result.behaviour.streams[name] if result.behaviour else raw
        if raw:
            yield Output(f"{name}, raw" if raw != normalised else f"{name}, raw and normalised alike", raw)
        if raw != normalised:
            yield Output(f"{name}, normalised", normalised)
    for replacement in found.replacements:
        yield Line(
            [f"mask <{replacement.name}> replaced ", Styled(replacement.text, code=True), f" in {replacement.where}"], 1
        )
    for bar in found.bars:
        yield Line([f"{bar.node} over time: ", Styled(" → ".join(map(str, bar.stretches)), code=True)], 1)
    for log in found.logs:
        yield Output(log.name, "\n".join(log.lines), log.drain_lines)
    for name, fact in found.provenance.items():
        yield Line([f"{name}: ", Styled(fact, code=True)], 1)
    first = format_time(found.history[0].result.record.occurred_at)
    yield Line([f"history since {first}: ", Styled(" ".join(past.sign for past in found.history), code=True)], 1)
    yield Line(["repeat it: ", Styled(found.command, code=True)], 1)


def search(found: Search) -> Iterator[Block]:
    for hit in found.hits:
        yield Heading(shortened(hit.line.strip(), 300))
        yield Line([f"{hit.closeness.words}, in {', '.join(hit.where)}"], 1)
        for place in hit.places[:_PLACES]:
            not_seen = f" (not seen on {listed(place.silent, place.row.known)})" if place.silent else ""
            yield Line([_name(place.row), ": ", _versions(place.targets, place.row.known), not_seen], 1)
            yield from remark_lines(place.notices, place.row.known, 2)
        yield from more_line(len(hit.places) - _PLACES, "row", "json")
    yield Heading(found.summary, 3)
    for reason, places in found.in_part.items():
        yield Line([Styled(f"searched only in part: {reason}", "yellow")])
        yield from (Line([_name(p.row), ": ", _versions(p.targets, p.row.known)], 1) for p in places[:_PLACES])
        yield from more_line(len(places) - _PLACES, "row", "json")
    yield from gap_lines(found.gaps)


def runs(found: Runs) -> Iterator[Block]:
    yield Table(("run", "requested", "by", "state", "done", "errors", "asked"), list(map(_run, found.runs)))


def _run(progress: Progress) -> tuple[str, ...]:
    run = progress.run
    by, done = run.request.schedule or run.request.trigger, f"{progress.done:,} of {progress.total:,}"
    on = f" (on {shortened(', '.join(progress.asked.on), 60)})" if progress.asked.on else ""
    return (
        run.id,
        format_time(run.requested_at),
        by,
        progress.state,
        done,
        str(run.errors or ""),
        f"{progress.asked}{on}",
    )


def targets(found: Listing) -> Iterator[Block]:
    rows = [
        (
            str(t),
            t.subject,
            t.source,
            Styled("retired", "yellow") if t in found.retired else _image(image, t.source in found.on_demand),
        )
        for t, image in found.images.items()
    ]
    yield Table(("target", "subject", "source", "image"), rows)
    yield from (Heading(note, 3) for note in found.notes)


def _image(digest: str | None, on_demand: bool) -> str:
    return (digest or "not built")[:12] + ", on demand" * on_demand
