"""Builds the JSON documents of cells, changes, runs, targets and events."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from crossver.app.queries.changes import Change
from crossver.app.queries.questions import Changes, Events, Runs
from crossver.app.queries.results import Result
from crossver.app.queries.views import Answer, Row
from crossver.app.runs.reports import RunOverview
from crossver.app.runs.request import Progress
from crossver.app.targets.images import Listing
from crossver.domain.checks.comparing import CheckChange
from crossver.domain.events import Side
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.documented import Documented
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Job
from crossver.domain.reproducers.model import Fitting
from crossver.domain.sites import site_of
from crossver.domain.sites.model import Site
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import selectors_for
from crossver.domain.text.times import format_iso, format_time
from crossver.render.json import shapes
from crossver.store.events.envelopes import Envelope
from crossver.store.reads.notes import Note

if TYPE_CHECKING:
    from crossver.app.admin.redacting import Removal

SCHEMA = 1


def answer_document(answer: Answer) -> shapes.Answer:
    return {"schema": SCHEMA, "cells": list(map(cell_document, answer.results)), "gaps": gap_documents(answer.gaps)}


def cell_document(result: Result) -> shapes.Cell:
    event, seen = result.record.event, result.behaviour
    return {
        "reproducer": event.cell.reproducer,
        "revision": event.revision,
        "params": dict(event.cell.params),
        "target": str(result.target),
        "source": result.target.source,
        "run": event.run,
        "measured_at": format_time(result.record.occurred_at),
        "status": event.status,
        **behaviour_document(seen),
        "exit_code": result.suite.exit_code if result.suite else seen.exit_code if seen else None,
        "check_messages": dict(result.check_messages),
        "settled": event.settled,
        "limits_hit": list(event.limits_hit),
        "behaviour": event.behaviour,
        "verdict": result.judgement.verdict if result.judgement else None,
        "failures": list(result.failures),
        "documented": _documented(result.documented),
        "flaky": result.flaky,
        "stale": result.stale,
        "cause": event.cause,
        "other_behaviours": list(map(behaviour_document, result.others)),
        "key": event.cell.key,
        "outcome": result.outcome,
        "origin": str(result.record.origin),
        "notes": list(map(note_document, result.notes)),
        "retracted": result.retraction.event.reason if result.retraction else None,
        "fitting": None if result.stale else _fitting(result.reproducer.fitting),
        "site_cluster": None if result.stale else _site_cluster(site_of(result.reproducer.script)),
        **notices_document(result),
    }


def notices_document(result: Result | None) -> shapes.Notices:
    caveats, settings = (result.caveats, result.obsolete_settings) if result else ((), ())
    gone = result.departure if result else None
    return {
        "roles": [
            {"role": each.role, "target": str(each.target), "source": each.target.source, "image": each.image}
            for each in (result.record.event.roles if result else ())
        ],
        "caveats": [{"kind": each.kind, "text": each.text, "remedy": each.remedy} for each in caveats],
        "obsolete_settings": list(settings),
        "left_schedule": {"schedule": gone.schedule, "noticed_at": format_time(gone.noticed_at)} if gone else None,
    }


def noticed_row(row: Row, results: Iterable[Result] | None = None) -> shapes.NoticedRow:
    """Names a row, with the notices of these results or else of all its own."""
    noticed = (result for result in (row.answered if results is None else results) if result.notices)
    notices: list[shapes.TargetNotices] = [
        {
            "target": each.name,
            **notices_document(each),
            "suite_errors": list(each.behaviour.suite_errors if each.behaviour else ()),
        }
        for each in noticed
    ]
    return {**row_name(row), "notices": notices}


def _fitting(fitting: Fitting | None) -> shapes.Fitting | None:
    return {"summary": fitting.summary, "header": fitting.header, "unmet": list(fitting.unmet)} if fitting else None


def _site_cluster(site: Site | None) -> shapes.SiteCluster | None:
    return {"summary": site.summary, "replacements": site.listed_replacements} if site else None


def _documented(found: Documented | None) -> shapes.Documented | None:
    if not found:
        return None
    says, differences = found.says or None, list(found.differences)
    return {"accord": found.accord, "source": found.source, "says": says, "differences": differences}


def behaviour_document(seen: Behaviour | None) -> shapes.Behaviour:
    if not seen:
        return {
            "exit_code": None,
            "stdout": None,
            "stderr": None,
            "drained": None,
            "nodes": None,
            "jobs": None,
            "checks": None,
            "suite_errors": [],
        }
    nodes, checks = seen.nodes, seen.checks
    return {
        "exit_code": seen.exit_code,
        "stdout": seen.stdout if checks is None else None,
        "stderr": seen.stderr if checks is None else None,
        "drained": seen.drained,
        "nodes": None if nodes is None else [{"name": n.name, "state": n.state, "reason": n.reason} for n in nodes],
        "jobs": job_documents(seen.jobs),
        "checks": None if checks is None else [{"name": check.name, "result": check.result} for check in checks],
        "suite_errors": list(seen.suite_errors),
    }


def changed_check_documents(changes: Iterable[CheckChange]) -> list[shapes.ChangedCheck]:
    return [{"name": each.name, "before": each.before, "after": each.after} for each in changes]


def job_documents(jobs: Iterable[Job] | None) -> list[shapes.Job] | None:
    if jobs is None:
        return None
    return [{"state": j.state, "exit_code": j.exit_code, "signal": j.signal, "restarts": j.restarts} for j in jobs]


def note_document(note: Note) -> shapes.Note:
    event = note.event
    return {
        "id": str(note.id),
        "text": event.text,
        "link": event.link or None,
        "added_at": format_time(note.occurred_at),
    }


def gap_documents(gaps: Iterable[Gap]) -> list[shapes.Gap]:
    return [
        {
            "selector": gap.selector,
            "reason": gap.reason,
            "neighbours": list(gap.neighbour_names.values()),
            "advice": gap.next_step or None,
            "add": gap.command or None,
        }
        for gap in gaps
    ]


def row_name(row: Row) -> shapes.RowName:
    return {"reproducer": row.reproducer.id, "params": dict(row.params)}


def names(targets: Iterable[Target], among: Collection[Target]) -> list[str]:
    """Names each target, adding its source if `among` has two builds of that version."""
    return list(selectors_for(list(targets), among).values())


def changes_document(found: Changes) -> shapes.Changes:
    return {"schema": SCHEMA, "changes": [each for change in found.changes for each in _changed_cells(change)]}


def _changed_cells(change: Change) -> Iterator[shapes.Change]:
    for recorded in change.by_version:
        event = recorded.event
        yield {
            "reproducer": event.cell.reproducer,
            "params": dict(event.cell.params),
            "target": str(event.cell.target),
            "source": event.cell.target.source,
            "run": event.run,
            "confirmed_at": format_time(recorded.occurred_at),
            "kind": change.kind,
            "effect": change.effect,
            "summary": change.summary,
            "cause": event.cause,
            "why": change.why,
            "packages": [{"name": name, "before": old, "after": new} for name, (old, new) in change.packages.items()],
            "edits": dict(change.edits),
            "changed_checks": changed_check_documents(change.checks),
            "before": _side(event.before, change.before, change.results.get(event.before.outcome)),
            "after": _side(event.after, change.after, change.results.get(event.after.outcome)),
        }


def _side(side: Side, behaviour: Behaviour, result: Result | None) -> shapes.Side:
    return {
        "target": str(side.target),
        "source": side.target.source,
        "revision": side.revision,
        "image": side.image,
        "behaviour": side.behaviour,
        "status": behaviour.status,
        **behaviour_document(behaviour),
        **notices_document(result),
    }


def runs_document(found: Runs) -> shapes.Runs:
    return {"schema": SCHEMA, "runs": list(map(_run, found.runs))}


def overview_document(overview: RunOverview) -> shapes.RunStatus:
    return {"schema": SCHEMA, **_run(overview.progress), "obstacles": list(overview.obstacles)}


def _run(progress: Progress) -> shapes.Run:
    run, asked = progress.run, progress.asked
    return {
        "id": run.id,
        "state": run.state,
        "abandoned": progress.abandoned,
        "trigger": run.request.trigger,
        "schedule": run.request.schedule,
        "requested_at": format_time(run.requested_at),
        "ended_at": format_time(run.ended_at) if run.ended_at else None,
        "done": progress.done,
        "total": progress.total,
        "errors": run.errors,
        "gaps": gap_documents(run.request.gaps),
        "asked": {
            "reproducer": asked.reproducer,
            "title": asked.title,
            "reproducers": asked.reproducers,
            "on": list(asked.on),
        },
    }


def targets_document(listing: Listing) -> shapes.Targets:
    return {
        "schema": SCHEMA,
        "targets": [
            {
                "target": str(t),
                "subject": t.subject,
                "source": t.source,
                "image": image,
                "retired": t in listing.retired,
                "on_demand": t.source in listing.on_demand,
            }
            for t, image in listing.images.items()
        ],
    }


def redaction_document(removal: "Removal") -> shapes.Redaction:
    return {
        "schema": SCHEMA,
        "reproducer": removal.reproducer,
        "goes": list(removal.goes),
        "stays": removal.stays,
        "shared_with": list(removal.shared_with),
    }


def events_document(found: Events) -> shapes.Events:
    return {"schema": SCHEMA, "events": [_event(*each) for each in found.events], "after": found.after}


def _event(position: int, envelope: Envelope) -> shapes.Event:
    return {
        "position": position,
        "id": str(envelope.id),
        "origin": str(envelope.origin),
        "stream": envelope.stream,
        "version": envelope.version,
        "type": envelope.type,
        "schema": envelope.schema,
        "occurred_at": format_iso(envelope.occurred_at),
        "payload": json.loads(envelope.payload),
        "checksum": envelope.checksum.hex(),
    }
