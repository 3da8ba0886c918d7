"""Maps each question to the formats of its answer, and to the exit code that goes with the answer."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from crossver.app.queries import questions
from crossver.app.queries.questions import Question
from crossver.app.queries.views import Answer
from crossver.app.runs.reports import Report
from crossver.domain.outcomes.cells import Gap
from crossver.render.exit_codes import ExitCode
from crossver.render.json import documents, query_documents, shapes
from crossver.render.reports import table
from crossver.render.text import answer, changes, diff, layouts, markdown, terminal
from crossver.render.text.blocks import Block, Heading

if TYPE_CHECKING:
    from crossver.app.rehearsals.report import RehearsalReport

View = TypeVar("View")


@dataclass(frozen=True, slots=True)
class Printed:
    """The text that a command prints for an answer, with its exit code and its warnings."""

    text: str
    code: ExitCode = ExitCode.DONE
    warnings: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Formats(Generic[View]):
    document: Callable[[View], shapes.Document]
    text: Callable[[View, bool], str] | None = None
    markdown: Callable[[View], str] | None = None
    code: Callable[[View], ExitCode] = lambda view: ExitCode.DONE
    warnings: Callable[[View], Sequence[str]] = lambda view: ()
    paged: str | None = None
    """The key of the list in the JSON document that the API splits into pages."""
    junit: Callable[[View], str] | None = None

    @property
    def names(self) -> list[str]:
        renderers = {"json": self.document, "text": self.text, "markdown": self.markdown, "junit": self.junit}
        return [format for format, render in renderers.items() if render]

    def printed(self, view: View, format: str, full: bool = False) -> Printed:
        if format == "text" and self.text:
            text = self.text(view, full)
        elif format == "markdown" and self.markdown:
            text = self.markdown(view)
        elif format == "junit" and self.junit:
            text = self.junit(view)
        else:
            text = json_text(self.document(view))
        return Printed(text, self.code(view), self.warnings(view))


def json_text(document: object) -> str:
    return json.dumps(document, indent=1) + "\n"


def laid_out(
    document: Callable[[View], shapes.Document],
    layout: Callable[[View], Iterable[Block]],
    paged: str | None = None,
    gaps: Callable[[View], Sequence[Gap]] = lambda view: (),
) -> Formats[View]:
    """Returns the formats of an answer whose text and Markdown are both rendered from one layout."""
    return Formats(
        document,
        lambda view, full: terminal.render(layout(view), full),
        lambda view: markdown.render(layout(view)),
        lambda view: ExitCode.NOT_MEASURED if gaps(view) else ExitCode.DONE,
        paged=paged,
    )


def _with_warnings(formats: Formats[View], warnings: Callable[[View], Sequence[str]]) -> Formats[View]:
    """Puts the warnings in the JSON document too, because few of its readers look at a header or at stderr."""

    def document(view: View) -> shapes.Document:
        found, said = formats.document(view), list(warnings(view))
        return cast(shapes.Document, {**found, "warnings": said}) if said else found

    return replace(formats, document=document, warnings=warnings)


def _report_document(report: Report) -> shapes.Answer:
    return documents.answer_document(report.answer)


def _report_text(report: Report, full: bool) -> str:
    return terminal.render(_report_layout(report), full)


# Every command loads this module, so the reports that few commands need are imported where they are used.
def answer_markdown(found: Answer) -> str:
    from crossver.render.reports import repeating

    return markdown.render(chain(answer.layout(found), repeating.layout(found)))


def _report_markdown(report: Report) -> str:
    from crossver.render.reports import repeating
    from crossver.render.reports.ci_summary import report_markdown

    return report_markdown(report, chain(_report_layout(report), repeating.layout(report.answer)))


def _report_junit(report: Report) -> str:
    from crossver.render.reports.junit import report_junit

    return report_junit(report)


def _report_layout(report: Report) -> Iterator[Block]:
    yield from answer.layout(report.answer)
    if (run := report.overview.progress.run).request.rehearsal:
        yield Heading(
            f'These are the cells of a rehearsal; "crossver rehearse --report {run.id}" gives its verdict.', 3
        )
    if report.changes:
        yield Heading("Changed since it was last measured")
        yield from changes.each_change(report.changes)
    if found := report.flakiness():
        from crossver.render.reports import flakiness

        yield from flakiness.layout(found)


def _report_code(report: Report) -> ExitCode:
    found = report.answer
    if report.fail_on.failures or any(result.failures for result in found.results):
        return ExitCode.FAILED
    unknown = found.gaps or report.fail_on.unknowns or report.overview.running or any(r.unanswered for r in found.rows)
    return ExitCode.NOT_MEASURED if unknown else ExitCode.DONE


def _rehearsal_document(report: Any) -> shapes.Rehearsal:
    from crossver.render.reports import rehearsal

    return rehearsal.document(report)


def _rehearsal_layout(report: "RehearsalReport") -> Iterator[Block]:
    from crossver.render.reports import rehearsal

    return rehearsal.layout(report)


_REHEARSAL: "Formats[RehearsalReport]" = replace(
    laid_out(_rehearsal_document, _rehearsal_layout),
    code=lambda view: ExitCode.FAILED if view.blockers else ExitCode.NOT_MEASURED if view.untried else ExitCode.DONE,
)
_ANSWER = laid_out(documents.answer_document, answer.layout, "cells", lambda v: v.gaps)
_REPORT: Formats[Report] = Formats(
    _report_document,
    _report_text,
    _report_markdown,
    _report_code,
    lambda report: (*report.fail_on.failures, *report.fail_on.unknowns),
    paged="cells",
    junit=_report_junit,
)
_EVIDENCE = laid_out(query_documents.evidence_document, layouts.evidence)

FORMATS: Mapping[type[Question[object]], Formats[Any]] = {
    questions.ListRows: _with_warnings(
        laid_out(query_documents.matrix_document, layouts.matrix, "rows", lambda v: v.gaps), lambda v: v.left_out
    ),
    questions.ListDrains: laid_out(query_documents.drains_document, layouts.drains, "rows", lambda v: v.gaps),
    questions.Show: _with_warnings(replace(_ANSWER, markdown=answer_markdown), lambda v: v.left_out),
    questions.Tabulate: _with_warnings(
        laid_out(table.document, table.layout, gaps=lambda v: v.gaps), lambda v: v.left_out
    ),
    questions.Compare: _with_warnings(
        laid_out(query_documents.comparison_document, layouts.comparison, "rows", lambda v: v.gaps),
        lambda v: v.answer.left_out,
    ),
    questions.Match: _with_warnings(
        laid_out(query_documents.matching_document, layouts.matching, "rows", lambda v: v.answer.gaps),
        lambda v: v.answer.left_out,
    ),
    questions.ShowRaw: _with_warnings(
        laid_out(query_documents.answer_evidence_document, layouts.answer_evidence, "cells", lambda v: v.answer.gaps),
        lambda v: v.answer.left_out,
    ),
    questions.ShowCell: _EVIDENCE,
    questions.ShowOutcome: _EVIDENCE,
    questions.ShowTargets: _ANSWER,
    questions.ListTargets: laid_out(documents.targets_document, layouts.targets, "targets"),
    questions.Diff: replace(
        laid_out(query_documents.diff_document, diff.layout, "differences", lambda v: v.gaps),
        text=lambda view, full: terminal.render(diff.layout(view, brief=not full), full),
    ),
    questions.Search: laid_out(query_documents.search_document, layouts.search, "hits", lambda v: v.gaps),
    questions.ListChanges: laid_out(documents.changes_document, changes.layout, "changes"),
    questions.ListRuns: laid_out(documents.runs_document, layouts.runs),
    questions.RunStatus: Formats(documents.overview_document),
    questions.RunAnswer: _REPORT,
    questions.ShowRehearsal: _REHEARSAL,
    questions.FollowLog: Formats(documents.events_document),
}
