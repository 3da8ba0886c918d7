"""The report of `crossver rehearse`."""

from collections.abc import Iterator, Sequence

from crossver.app.rehearsals.jobs import Reach
from crossver.app.rehearsals.report import RehearsalReport
from crossver.app.rehearsals.verdicts import Remark
from crossver.domain.rehearsals.model import Severity
from crossver.domain.text.times import format_time
from crossver.render.json import shapes
from crossver.render.json.documents import SCHEMA, cell_document, gap_documents
from crossver.render.text.blocks import (
    Abridged,
    Block,
    Bullet,
    Heading,
    Item,
    ItemOutput,
    Line,
    MarkdownOnly,
    Span,
    Styled,
    Table,
)


def document(report: RehearsalReport) -> shapes.Rehearsal:
    found = report.evidence
    judgements = dict(zip(found.names, (found.old_judgement, found.new_judgement), strict=True))
    return {
        "schema": SCHEMA,
        "from": found.names[0],
        "to": found.names[1],
        "run": report.run,
        "site": found.rehearsal.site,
        "blockers": list(map(_remark_document, report.blockers)),
        "untried": list(map(_remark_document, report.untried)),
        "between": list(map(str, found.rehearsal.between)),
        "findings": [
            {
                "target": target,
                "severity": each.severity,
                "key": each.key or None,
                "value": each.value or None,
                "file": each.file,
                "line": next(iter(each.lines), None),
                "lines": list(each.lines),
                "daemon": each.daemon,
                "message": each.message,
            }
            for target, judgement in reversed(judgements.items())
            for each in (judgement.findings if judgement else ())
        ],
        "replaced": [
            {"key": each.key, "file": each.file, "line": each.line, "was": each.was, "now": each.now, "why": each.why}
            for each in report.replacements
        ],
        "steps": [
            {"step": each.name, "ok": each.ok, "message": each.message, "checks": dict(each.checks)}
            for each in report.steps
        ],
        "cells": [
            {"job": job.name, "stage": stage.name, **cell_document(stage.result)}
            for job in report.jobs
            for stage in job.stages
            if stage.result
        ],
        "not_covered": report.not_covered,
        "gaps": gap_documents(found.gaps),
    }


def _remark_document(remark: Remark) -> shapes.RehearsalRemark:
    return {
        "text": remark.text,
        "message": "\n".join(remark.words) or None,
        "advice": remark.advice or None,
        "outcome": remark.result.outcome if remark.result else None,
    }


def layout(report: RehearsalReport) -> Iterator[Block]:
    yield Heading(report.title)
    yield Line([Styled(report.verdict, "red" if report.blockers else "yellow" if report.untried else "green", True)])
    yield from _remarks("Blockers", report.blockers, "red")
    yield from _remarks("Could not be tried", report.untried, "yellow")
    if report.site and not report.overview.running:
        yield from _settings(report)
        yield from _steps(report)
        yield from _jobs(report)
        yield Heading("Not covered", 2)
        yield from (Bullet([text]) for text in report.not_covered)
        yield from _replacements(report)
    requested = format_time(report.overview.progress.run.requested_at)
    yield MarkdownOnly(Line(["Measured by crossver in run ", Styled(report.run, code=True), f", {requested}."]))


def _remarks(heading: str, remarks: Sequence[Remark], colour: str) -> Iterator[Block]:
    if remarks:
        yield Heading(heading, 2)
    for remark in remarks:
        yield Bullet([Styled(f"{remark.text}.", colour)], remark.words, remark.advice)


def _settings(report: RehearsalReport) -> Iterator[Block]:
    yield Heading("Settings", 2)
    yield Line([report.settings_summary], 1)
    for shown in report.findings:
        finding = shown.finding
        is_fatal = finding.severity is Severity.FATAL
        severity = Styled(finding.severity, "red" if is_fatal else "yellow", bold=True)
        spans: list[Span] = [severity, f" {finding.place} ", Styled(finding.setting or finding.daemon, code=True)]
        yield Bullet([*spans, f" ({shown.note})" * bool(shown.note)], shown.words)


def _steps(report: RehearsalReport) -> Iterator[Block]:
    yield Heading("The upgrade, step by step", 2)
    yield Line([report.steps_summary], 1)
    for step in report.steps:
        result = Styled(step.result, {True: "green", False: "red", None: "yellow"}[step.ok], bold=step.ok is False)
        summary = f", {step.summary}" * bool(step.summary)
        yield Bullet([f"{step.name}: ", result, summary], report.words_of(step))


def _jobs(report: RehearsalReport) -> Iterator[Block]:
    if report.jobs:
        yield Heading("Your jobs", 2)
        yield Line([report.jobs_summary], 1)
    for job in report.jobs:
        yield Heading(f"{job.name} {job.summary}", 3)
        for stages in job.groups:
            first = stages[0]
            headline = Styled(first.headline, None if first.reach is Reach.WORKED else "yellow")
            yield Item(", ".join(stage.name for stage in stages), headline, first.detail)
            yield from (
                ItemOutput(name, text, job.first_differences(first, name)) for name, text in first.outputs.items()
            )
        yield from (Line([Styled(f"caveat: {text}", "yellow")], 1) for text in job.caveats)


def _replacements(report: RehearsalReport) -> Iterator[Block]:
    """Markdown always lists these, and a terminal only when it is asked for everything."""
    rows: list[list[Span]] = [
        [each.place, each.key, Styled(each.was, code=True), Styled(each.now, code=True), each.why]
        for each in report.replacements
    ]
    heading = Heading("What the test cluster has in place of your settings", 2)
    yield MarkdownOnly(heading)
    yield MarkdownOnly(Table(("where", "key", "yours", "in the test", "why"), rows))
    yield Abridged([], lambda: [heading, *(Bullet([str(each)]) for each in report.replacements)])
