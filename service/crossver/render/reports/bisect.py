"""The report of `crossver bisect`."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby

from crossver.app.queries.results import qualifier_of
from crossver.app.targets.bisecting import BisectedVersions, Bisection, Boundary
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import listed, version_names
from crossver.domain.text.plurals import counted
from crossver.render.json.documents import (
    SCHEMA,
    behaviour_document,
    changed_check_documents,
    gap_documents,
    noticed_row,
)
from crossver.render.json.shapes import Document, JsonObject
from crossver.render.text.answer import fitting_lines, gap_lines, remark_lines
from crossver.render.text.blocks import Block, Heading, Line, Styled
from crossver.render.text.checks import changed_check_lines


class BisectionDocument(Document):
    bisections: list[JsonObject]
    check: str | None
    runs: list[str]
    gaps: list[JsonObject]


def layout(found: Bisection) -> Iterator[Block]:
    yield Heading(found.reproducer.title or found.reproducer.id)
    yield from fitting_lines(found.reproducer)
    if found.check is not None:
        yield Line(["only the check ", Styled(found.check, code=True)], 1)
    for label, bisections in groupby(found.bisected, key=lambda bisected: bisected.row.label):
        for bisected in bisections:
            summary = _summary(bisected) + qualifier_of(bisected.row.answered)
            yield Heading(f"{' '.join(filter(None, [label, bisected.implementation]))}: {summary}", 2)
            yield from _ranges(bisected)
    if any(bisected.untried for bisected in found.bisected):
        yield Heading("A version that was not tried may differ from both its neighbours; --all tries every one.", 3)
    yield from gap_lines(found.gaps)


def _summary(bisected: BisectedVersions) -> str:
    count, answered = len(bisected.boundaries), len(bisected.row.results)
    found = f"{count} boundaries" if count > 1 else "1 boundary" if count else "no boundary"
    versions = counted(len(bisected.versions), "version")
    return f"{found}, with {answered} of {versions} measured" if answered else "nothing measured"


def _ranges(bisected: BisectedVersions) -> Iterator[Block]:
    # Builds that were left out are not counted, so that they do not force a source into the other names.
    known = {*bisected.versions, *bisected.stepped_over}
    names = version_names(known)

    def versions(targets: Collection[Target]) -> Styled:
        return Styled(listed(targets, known), "cyan")

    for before, span in zip([None, *bisected.boundaries], bisected.ranges, strict=False):
        if before:
            unsure = f" (or at {listed(before.between, known)})" if before.between else ""
            step = f"{names[before.before.target]} → {names[before.after.target]}"
            yield Line([Styled(step, bold=True), f"{unsure}: ", Styled(before.summary, code=True)], 3)
            yield from changed_check_lines(before.checks if before.checks[1:] else (), 4)
        group = bisected.row.group_of[span.behaviour]
        yield Line(
            [Styled(group.letter, bold=True), "  ", versions(span.targets), f": {group.summary}{group.qualifier}"], 1
        )
    remarks = defaultdict(list)
    for target, why in bisected.stepped_over.items():
        remarks[f"stepped over: {why}"].append(target)
    for target, result in bisected.row.results.items():
        for remark in (*result.notices, *result.cautions):
            remarks[remark].append(target)
    yield from remark_lines(remarks, known, 1)
    if bisected.untried:
        yield Line([Styled("not tried", "yellow"), ": ", versions(bisected.untried)], 1)
    if bisected.other_builds:
        yield Line(["other builds, left out: ", versions(bisected.other_builds)], 1)


def document(found: Bisection) -> BisectionDocument:
    bisections = list(map(_bisected_document, found.bisected))
    return {
        "schema": SCHEMA,
        "bisections": bisections,
        "check": found.check,
        "runs": list(found.runs),
        "gaps": list(gap_documents(found.gaps)),
    }


def _bisected_document(bisected: BisectedVersions) -> JsonObject:
    groups = bisected.row.group_of
    return {
        **noticed_row(bisected.row),
        "implementation": bisected.implementation,
        "ranges": [
            {
                "targets": list(map(_target, span.targets)),
                "behaviour": span.behaviour,
                "status": groups[span.behaviour].behaviour.status,
                **behaviour_document(groups[span.behaviour].behaviour),
            }
            for span in bisected.ranges
        ],
        "boundaries": list(map(_boundary, bisected.boundaries)),
        "stepped_over": [{**_target(target), "reason": why} for target, why in bisected.stepped_over.items()],
        "untried": list(map(_target, bisected.untried)),
        "other_builds": list(map(_target, bisected.other_builds)),
    }


def _boundary(found: Boundary) -> JsonObject:
    return {
        "before": _target(found.before.target),
        "after": _target(found.after.target),
        "between": list(map(_target, found.between)),
        "summary": found.summary,
        "changed_checks": changed_check_documents(found.checks),
    }


def _target(target: Target) -> JsonObject:
    return {"target": str(target), "source": target.source}
