"""Builds the JSON documents of the matrix, comparisons, evidence, diffs and searches."""

from collections.abc import Callable, Mapping, Sequence

from crossver.app.queries.comparisons import ComparedRow, Comparison
from crossver.app.queries.diffs import Diff
from crossver.app.queries.evidence import AnswerEvidence, Evidence
from crossver.app.queries.matrix import Drains, Grid, Matrix
from crossver.app.queries.patterns import MatchedRow, Matching
from crossver.app.queries.results import Result
from crossver.app.queries.search import Hit, Search
from crossver.app.queries.views import Group, Row
from crossver.domain.events import Host
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.observations import Timeline
from crossver.domain.outcomes.summary import summary_of
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import selectors_for
from crossver.domain.text.times import format_time
from crossver.render.json import shapes
from crossver.render.json.documents import (
    SCHEMA,
    cell_document,
    changed_check_documents,
    gap_documents,
    job_documents,
    names,
    note_document,
    noticed_row,
    row_name,
)


def matrix_document(matrix: Matrix) -> shapes.Matrix:
    return _grids(matrix.grids, matrix.gaps)


def drains_document(drains: Drains) -> shapes.Drains:
    return {
        **_grids([drains.grid], drains.gaps),
        "spared": drains.not_draining,
        "unanswered": list(map(row_name, drains.unanswered)),
        "spared_with_caveats": list(map(noticed_row, drains.doubtful)),
    }


def _grids(grids: Sequence[Grid], gaps: Sequence[Gap]) -> shapes.Matrix:
    return {
        "schema": SCHEMA,
        "targets": [name for grid in grids for name in names(grid.targets, grid.known)],
        "rows": [row for grid in grids for row in _rows(grid)],
        "gaps": gap_documents(gaps),
    }


def _rows(grid: Grid) -> list[shapes.Row]:
    selectors = selectors_for(grid.targets, grid.known)
    return [_row(row, grid, selectors) for row in grid.rows]


def _row(row: Row, grid: Grid, selectors: Mapping[Target, str]) -> shapes.Row:
    def targets_where(wanted: Callable[[Result], object]) -> list[str]:
        return [selectors[result.target] for result in filter(wanted, row.results.values())]

    return {
        **noticed_row(row),
        "title": row.reproducer.title,
        "subject": grid.subject,
        "tags": list(row.reproducer.tags),
        "divergent": row.diverges,
        "drains": row.may_drain,
        "behaviours": [_group(group, selectors) for group in row.groups],
        "draining": targets_where(lambda result: result.may_drain),
        "flaky": targets_where(lambda result: result.flaky),
        "failed": targets_where(lambda result: result.failures),
        "stale": targets_where(lambda result: result.stale and result.behaviour),
        "erred": targets_where(lambda result: not result.behaviour),
        "not_measured": [selectors[target] for target in grid.missing_in(row)],
    }


def _group(group: Group, selectors: Mapping[Target, str]) -> shapes.Group:
    seen = group.behaviour
    return {
        "letter": group.letter,
        "behaviour": group.digest,
        "targets": [selectors[target] for target in group.targets],
        "status": seen.status,
        "exit_code": seen.exit_code,
        "drained": seen.drained,
        "drain_reasons": seen.drain_reasons,
        "jobs": job_documents(seen.jobs),
        "finding": str(summary_of(seen, group.targets[0].subject)),
        "label": group.summary.headline,
        "notes": list(map(note_document, group.notes)),
    }


def comparison_document(comparison: Comparison) -> shapes.Comparison:
    return {"schema": SCHEMA, "rows": list(map(_compared, comparison.rows)), "gaps": gap_documents(comparison.gaps)}


def _compared(compared: ComparedRow) -> shapes.ComparedRow:
    others: list[shapes.Contrast] = [
        {
            "behaviour": group.digest,
            "targets": names(group.targets, compared.row.known),
            "kinds": contrast.kinds,
            "changed_checks": changed_check_documents(contrast.checks),
            "texts": {name: [{"edit": p.edit, "text": p.text} for p in each] for name, each in contrast.texts.items()},
        }
        for group, contrast in compared.contrasts
    ]
    return {
        **noticed_row(compared.row),
        "against": names(compared.base.targets if compared.base else (), compared.row.known),
        "others": others,
    }


def matching_document(matching: Matching) -> shapes.Matching:
    return {
        "schema": SCHEMA,
        "pattern": matching.pattern,
        "rows": list(map(_matched, matching.rows)),
        "gaps": gap_documents(matching.answer.gaps),
    }


def _matched(matched: MatchedRow) -> shapes.MatchedRow:
    shared, selectors = matched.shared, selectors_for(matched.found, matched.row.known)
    return {
        **noticed_row(matched.row),
        "matches": [
            {"target": selectors[t], "stream": e.stream, "text": e.text} for t, e in matched.found.items() if e
        ],
        "misses": names(matched.missed, matched.row.known),
        "shared": {"stream": shared.stream, "text": shared.text} if shared else None,
    }


def answer_evidence_document(found: AnswerEvidence) -> shapes.Dossier:
    return {"schema": SCHEMA, "cells": list(map(_evidence, found.cells)), "gaps": gap_documents(found.answer.gaps)}


def evidence_document(evidence: Evidence) -> shapes.Dossier:
    return {"schema": SCHEMA, "cells": [_evidence(evidence)], "gaps": []}


def _evidence(evidence: Evidence) -> shapes.Evidence:
    event, raw = evidence.result.record.event, evidence.raw
    return {
        **cell_document(evidence.result),
        "raw_stdout": raw.get("stdout"),
        "raw_stderr": raw.get("stderr"),
        "masks": [{"name": each.name, "where": each.where, "text": each.text} for each in evidence.replacements],
        "renormalised_at": format_time(evidence.renormalised.occurred_at) if evidence.renormalised else None,
        "logs": [{"name": x.name, "lines": list(x.lines), "drain_lines": list(x.drain_lines)} for x in evidence.logs],
        "timeline": _timeline(evidence.timeline) if evidence.timeline else None,
        "image": event.image,
        "workarounds": evidence.provenance.get("workarounds"),
        "packages": dict(evidence.image.packages) if evidence.image else {},
        "host": _host(event.host) if event.host else None,
        "seconds": event.seconds,
        "command": evidence.command,
        "history": [_past(past.result) for past in evidence.history],
    }


def _host(host: Host) -> shapes.Host:
    return {
        "name": host.name,
        "kernel": host.kernel,
        "architecture": host.architecture,
        "sandbox": host.sandbox,
        "limits": dict(host.limits),
        "caps": host.caps or None,
    }


def _timeline(timeline: Timeline) -> shapes.Timeline:
    return {
        "seconds": timeline.seconds,
        "nodes": {
            name: [{"seconds": change.seconds, "state": change.state} for change in changes]
            for name, changes in timeline.nodes.items()
        },
    }


def _past(result: Result) -> shapes.Past:
    event = result.record.event
    return {
        "outcome": result.outcome,
        "run": event.run,
        "measured_at": format_time(result.record.occurred_at),
        "status": event.status,
        "behaviour": event.behaviour,
        "revision": event.revision,
        "retracted": result.retraction.event.reason if result.retraction else None,
    }


def diff_document(diff: Diff) -> shapes.Diff:
    return {
        "schema": SCHEMA,
        "before": diff.names[0],
        "after": diff.names[1],
        "compared": diff.compared,
        "only_before": list(map(row_name, diff.only_before)),
        "only_after": list(map(row_name, diff.only_after)),
        "neither": diff.neither,
        "limits": diff.limits,
        "builds": dict(zip(names(diff.builds, diff.known), diff.builds.values(), strict=True)),
        "alike_with_notices": list(map(noticed_row, diff.alike)),
        "differences": [
            {
                **row_name(each.row),
                "title": each.row.reproducer.title,
                "effect": each.assessment.effect,
                "doubts": list(each.doubts),
                "summary": each.summary,
                "error": each.assessment.error,
                "kind": each.kind,
                "kinds": each.contrast.kinds,
                "changed_checks": changed_check_documents(each.contrast.checks),
                "before": cell_document(each.before),
                "after": cell_document(each.after),
            }
            for each in diff.differences
        ],
        "gaps": gap_documents(diff.gaps),
    }


def search_document(search: Search) -> shapes.Search:
    return {
        "schema": SCHEMA,
        "searched": search.searched,
        "searched_in_part": [
            {**noticed_row(p.row, p.results), "targets": names(p.targets, p.row.known), "reason": reason}
            for reason, places in search.in_part.items()
            for p in places
        ],
        "hits": list(map(_hit, search.hits)),
        "left_out": search.left_out,
        "gaps": gap_documents(search.gaps),
    }


def _hit(hit: Hit) -> shapes.Hit:
    return {
        "line": hit.line,
        "where": list(hit.where),
        "exact": hit.exact,
        "closeness": hit.closeness,
        "places": [
            {
                **noticed_row(p.row, p.results),
                "targets": names(p.targets, p.row.known),
                "not_on": names(p.silent, p.row.known),
            }
            for p in hit.places
        ],
    }
