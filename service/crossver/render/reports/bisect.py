"""What `bisect` prints."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

from crossver.app.targets.bisecting import BisectedVersions, Bisection, Boundary
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import listed, version_names
from crossver.render.json.documents import SCHEMA, behaviour_document, gap_documents, row_name
from crossver.render.json.shapes import Document
from crossver.render.text.answer import gap_lines
from crossver.render.text.blocks import Block, Heading, Line, Styled

_Json = Mapping[str, object]


class BisectionDocument(Document):
    bisections: list[_Json]
    runs: list[str]
    gaps: list[_Json]


def layout(found: Bisection) -> Iterator[Block]:
    yield Heading(found.reproducer.title or found.reproducer.id)
    for label, ladders in groupby(found.bisected, key=lambda ladder: ladder.row.label):
        for ladder in ladders:
            yield Heading(f"{' '.join(filter(None, [label, ladder.implementation]))}: {_summary(ladder)}", 2)
            yield from _ladder(ladder)
    if any(ladder.untried for ladder in found.bisected):
        yield Heading("A version that was not tried may differ from both its neighbours; --all tries every one.", 3)
    yield from gap_lines(found.gaps)


def _summary(ladder: BisectedVersions) -> str:
    count, answered = len(ladder.boundaries), len(ladder.row.results)
    found = f"{count} boundaries" if count > 1 else "1 boundary" if count else "no boundary"
    return f"{found} in the {answered} of {len(ladder.versions)} versions measured" if answered else "nothing measured"


def _ladder(ladder: BisectedVersions) -> Iterator[Block]:
    # A build that was left out makes no other's name longer.
    known = {*ladder.versions, *ladder.stepped_over}
    names = version_names(known)

    def versions(targets: Collection[Target]) -> Styled:
        return Styled(listed(targets, known), "cyan")

    for before, span in zip([None, *ladder.boundaries], ladder.ranges, strict=False):
        if before:
            unsure = f" (or at {listed(before.between, known)})" if before.between else ""
            step = f"{names[before.before.target]} → {names[before.after.target]}"
            yield Line([Styled(step, bold=True), f"{unsure}: ", Styled(before.summary, code=True)], 3)
        group = ladder.row.group_of[span.behaviour]
        yield Line([Styled(group.letter, bold=True), "  ", versions(span.targets), f": {group.summary}"], 1)
    remarks = defaultdict(list)
    for target, why in ladder.stepped_over.items():
        remarks[f"stepped over: {why}"].append(target)
    for target, result in ladder.row.results.items():
        for caveat in result.caveats:
            remarks[caveat].append(target)
    for remark, targets in remarks.items():
        first, *rest = remark.split("\n")
        yield Line([versions(targets), ": ", Styled(first, "yellow")], 1)
        yield from (Line([line], 2) for line in rest)
    if ladder.untried:
        yield Line([Styled("not tried", "yellow"), ": ", versions(ladder.untried)], 1)
    if ladder.other_builds:
        yield Line(["other builds, left out: ", versions(ladder.other_builds)], 1)


def document(found: Bisection) -> BisectionDocument:
    ladders = list(map(_ladder_document, found.bisected))
    return {"schema": SCHEMA, "bisections": ladders, "runs": list(found.runs), "gaps": list(gap_documents(found.gaps))}


def _ladder_document(ladder: BisectedVersions) -> _Json:
    groups = ladder.row.group_of
    return {
        **row_name(ladder.row),
        "implementation": ladder.implementation,
        "ranges": [
            {
                "targets": list(map(_target, span.targets)),
                "behaviour": span.behaviour,
                "status": groups[span.behaviour].behaviour.status,
                **behaviour_document(groups[span.behaviour].behaviour),
            }
            for span in ladder.ranges
        ],
        "boundaries": list(map(_boundary, ladder.boundaries)),
        "stepped_over": [{**_target(target), "reason": why} for target, why in ladder.stepped_over.items()],
        "untried": list(map(_target, ladder.untried)),
        "other_builds": list(map(_target, ladder.other_builds)),
    }


def _boundary(found: Boundary) -> _Json:
    return {
        "before": _target(found.before.target),
        "after": _target(found.after.target),
        "between": list(map(_target, found.between)),
        "summary": found.summary,
    }


def _target(target: Target) -> _Json:
    return {"target": str(target), "source": target.source}
