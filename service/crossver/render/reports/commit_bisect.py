"""The report of `crossver bisect --source`."""

from collections.abc import Iterator, Mapping

from crossver.app.queries.results import qualifier_of
from crossver.app.queries.views import Answer
from crossver.app.targets.bisecting import Boundary
from crossver.app.targets.commit_bisecting import CommitBisection
from crossver.domain.targets.commit_search import MAX_SKIPS_IN_A_ROW, Commit, Conclusion
from crossver.domain.text.plurals import counted
from crossver.render.json.documents import SCHEMA, cell_document
from crossver.render.json.shapes import Document, JsonObject
from crossver.render.text import answer
from crossver.render.text.blocks import BlankLine, Block, Heading, Line, Span, Styled, more_line

_MOST_CANDIDATES = 100


class CommitBisectionDocument(Document):
    reproducer: str
    params: Mapping[str, str]
    check: str | None
    source: str
    implementation: str
    old: JsonObject
    new: JsonObject
    conclusion: str
    commit: str | None
    subject: str | None
    candidates: list[JsonObject]
    before: JsonObject | None
    after: JsonObject | None
    summary: str | None
    next_range: str | None
    skipped: list[JsonObject]
    tried: int
    builds: int


def layout(found: CommitBisection) -> Iterator[Block]:
    if found.results:
        yield from answer.layout(Answer([found.section]))
    if found.question.check is not None:
        yield Line(["The search follows only the check ", Styled(found.question.check, code=True), "."])
    yield from _conclusion(found)
    if found.skipped:
        yield Heading("Skipped:", 2)
    for commit, reason in found.skipped.items():
        yield Line(_named(commit), 1)
        first, rest = answer.split_message(reason)
        yield from (Line([Styled(first, "yellow")], 2), *rest)
    yield BlankLine()
    yield Line([f"{counted(found.tried, 'commit')} tried, with {counted(found.builds, 'build')}."])


def _conclusion(found: CommitBisection) -> Iterator[Block]:
    finding, ends = found.finding, found.ends
    if not finding.sides:
        yield Heading("The search could not start, since it needs one steady behaviour at each end.")
        if ends.base != ends.old and ends.base in found.skipped:
            yield Line(["The ends' branches part at ", *_named(ends.base), ", so that counts as an end."], 1)
        yield Line(["Put right what is said below, or choose other ends."], 1)
        return
    before, after = finding.sides
    if finding.conclusion is Conclusion.ALIKE:
        yield Heading("Both ends behave alike, so there is no change to search for.")
        yield from (Line(_named(commit), 1) for commit in finding.sides)
        yield Line(["The commits between them were not tried."], 1)
        return
    yield from _change(found, before, after)
    yield Line([Styled(str(_summary(found)), code=True)], 1)
    if finding.next_range:
        on_old_branch = finding.conclusion is Conclusion.ON_OLD_BRANCH
        lead = "To find the commit" if on_old_branch else "The new end behaves in a third way. To find the next change"
        yield Line([f"{lead}, use ", Styled(f"--range {finding.next_range}", code=True)], 1)


def _change(found: CommitBisection, before: Commit, after: Commit) -> Iterator[Block]:
    finding, candidates = found.finding, found.finding.candidates
    qualifier = qualifier_of(found.results.values())
    if finding.conclusion is Conclusion.ON_OLD_BRANCH:
        yield Heading(f"The behaviour changed on the old end's own branch{qualifier}.")
        yield Line(["That branch leaves the new end's history at ", *_named(before)], 1)
    elif finding.conclusion is Conclusion.HIDDEN:
        yield Heading(f"Skipped commits hide the change. It is at one of these {len(candidates):,}{qualifier}:")
        yield from (Line(_named(commit), 1) for commit in candidates[:_MOST_CANDIDATES])
        yield from more_line(len(candidates) - _MOST_CANDIDATES, "commit", "json")
        if any(commit not in found.skipped for commit in candidates[:-1]):
            yield Line([f"It stopped after {MAX_SKIPS_IN_A_ROW} skips in a row. Run it again to try further."], 1)
    else:
        yield Heading(f"The behaviour changes at this commit{qualifier}:")
        yield Line([Styled(after.id, "cyan", bold=True, code=True), " ", after.subject], 1)
        if before.id not in after.parents:
            yield Line(["Its parent was skipped, but an ancestor and a descendant of that have the old behaviour."], 1)
        if finding.merges_alike:
            yield Line(["It is a merge, and each of its parents has the old behaviour."], 1)
        elif after.parents[1:]:
            yield Line(["It is a merge, so the cause may be one of the commits that it brings."], 1)


def _named(commit: Commit) -> list[Span]:
    return [Styled(commit.short, "cyan", code=True), " ", commit.subject]


def _summary(found: CommitBisection) -> str | None:
    if not found.finding.sides or found.finding.conclusion is Conclusion.ALIKE:
        return None
    before, after = found.finding.sides
    return Boundary(found.results[before], found.results[after], ()).summary


def document(found: CommitBisection) -> CommitBisectionDocument:
    question, finding = found.question, found.finding
    sides = [{**_commit(commit), "cell": cell_document(found.results[commit])} for commit in finding.sides or ()]
    culprit = finding.candidates[0] if finding.conclusion is Conclusion.FOUND else None
    return {
        "schema": SCHEMA,
        "reproducer": question.reproducer.id,
        "params": dict(question.params),
        "check": question.check,
        "source": question.source.name,
        "implementation": question.implementation,
        "old": _commit(found.ends.old),
        "new": _commit(found.ends.new),
        "conclusion": finding.conclusion,
        "commit": culprit.id if culprit else None,
        "subject": culprit.subject if culprit else None,
        "candidates": list(map(_commit, finding.candidates)),
        "before": sides[0] if sides else None,
        "after": sides[1] if sides else None,
        "summary": _summary(found),
        "next_range": finding.next_range,
        "skipped": [{**_commit(commit), "reason": reason} for commit, reason in found.skipped.items()],
        "tried": found.tried,
        "builds": found.builds,
    }


def _commit(commit: Commit) -> JsonObject:
    return {"commit": commit.id, "subject": commit.subject, "parents": list(commit.parents)}
