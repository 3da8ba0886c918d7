"""The routes of `/api/v1`: one for each question, and one for each kind of write."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, get_type_hints
from urllib.parse import urlencode
from uuid import UUID

import click
import msgspec
from flask import Blueprint, Response, request

from crossver.app.admin import keeping, notes, redacting, retractions
from crossver.app.queries.parameters import names_of, read_id, read_value
from crossver.app.queries.questions import Changes, Events, Question, Runs
from crossver.app.runs.finish import CANCELLED, cancel_run
from crossver.app.runs.submissions import Submission
from crossver.domain.errors import InputError, did_you_mean
from crossver.domain.text.quoting import printable, quoted
from crossver.domain.text.times import format_iso
from crossver.render.formats import FORMATS, Formats
from crossver.render.json import shapes
from crossver.render.json.documents import SCHEMA, note_document, redaction_document
from crossver.store.events.log import last_event_time
from crossver.web.context import advised, question_of, request_parameters, service, store

PREFIX = "/api/v1"
PAGE = 500
MEDIA_TYPES = {
    "json": "application/json",
    "text": "text/plain",
    "markdown": "text/markdown",
    "junit": "application/xml",
}

api = Blueprint("api", __name__, url_prefix=PREFIX)


def parameters_of(kind: type[Question[object]]) -> dict[str, bool]:
    """Maps the name of each parameter of a question's route to whether it is required."""
    formats = FORMATS[kind]
    extras = [*(["limit", "offset"] if formats.paged else []), *(["format", "full", "colour"] if formats.text else [])]
    return names_of(kind) | dict.fromkeys(extras, False)


def _read(kind: type[Question[object]], **path: str) -> Response:
    known = parameters_of(kind)
    for name in request.args.keys() - known.keys():
        hint = did_you_mean(name[:50], known) or f"; it has {', '.join(known)}"
        raise InputError(f"this route has no parameter {quoted(name)}{hint}")
    question, formats, extras = question_of(kind, **path), FORMATS[kind], request_parameters()
    format = (formats.text and read_value("format", extras)) or "json"
    if format not in formats.names:
        raise InputError(f"only a run's answer comes as {format}; this route has {', '.join(formats.names)}")
    # This is read before the answer, so that the links to later pages show the store as it was at the same time.
    with store().read() as tx:
        newest = last_event_time(tx)
    view = advised(question.answer(store()))
    if format == "json":
        pinned = min(getattr(question, "as_of", None) or newest, newest)
        response = _json(_page(formats, view, extras, format_iso(pinned)))
    else:
        text = formats.printed(view, format, bool(read_value("full", extras))).text
        response = Response(text if read_value("colour", extras) else click.unstyle(text), mimetype=MEDIA_TYPES[format])
    response.headers["Crossver-Exit-Code"] = str(int(formats.code(view)))
    if warnings := formats.warnings(view):
        response.headers["Crossver-Warnings"] = json.dumps(warnings)
    return response


def _page(formats: Formats[Any], view: object, extras: Mapping[str, Sequence[str]], as_of: str) -> dict[str, Any]:
    document: dict[str, Any] = dict(formats.document(view))
    if formats.paged:
        start = read_value("offset", extras) or 0
        end = start + (read_value("limit", extras) or PAGE)
        pinned = {"as_of": as_of} | ({"since": format_iso(view.since)} if isinstance(view, Changes) else {})
        document["next"] = _next_page_link(offset=end, **pinned) if end < len(document[formats.paged]) else None
        document[formats.paged] = document[formats.paged][start:end]
    elif isinstance(view, Runs):
        document["next"] = view.before and _next_page_link(before=format_iso(view.before))
    elif isinstance(view, Events):
        document["next"] = _next_page_link(after=view.after) if view.more else None
    return document


def _next_page_link(**changed: object) -> str:
    path = request.base_url.removeprefix(request.host_url)
    return f"/{path}?{urlencode(request.args.to_dict(flat=False) | changed, doseq=True)}"


def _json(document: object, status: int = 200) -> Response:
    return Response(json.dumps(document, separators=(",", ":")), status, mimetype="application/json")


class Keeping(msgspec.Struct, forbid_unknown_fields=True):
    reproducer: str
    title: str | None = None


class Unkeeping(msgspec.Struct, forbid_unknown_fields=True):
    reproducer: str


class NewNote(msgspec.Struct, forbid_unknown_fields=True):
    """A note is attached to this outcome's behaviour, so it shows on every version in the row that behaves alike."""

    outcome: UUID
    text: str
    link: str = ""


class Retracting(msgspec.Struct, forbid_unknown_fields=True):
    outcome: UUID
    reason: str


class Redacting(msgspec.Struct, forbid_unknown_fields=True):
    """Either `reproducer` or `outcome`. With `dry_run`, nothing is removed, and the answer says what would be."""

    reason: str
    reproducer: str | None = None
    outcome: UUID | None = None
    dry_run: bool = False


def submit(body: Submission) -> shapes.Requested:
    """Queue a run."""
    return {"schema": SCHEMA, "run": service().submit(body)}


def cancel(run: str) -> shapes.Cancelled:
    """Stop a run. What it has measured is kept."""
    return {"schema": SCHEMA, "cells": cancel_run(store(), run, CANCELLED)}


def retry(run: str) -> shapes.Retried:
    """Start a new run of the cells that ended in an error in this one, or that its killed command left."""
    return {"schema": SCHEMA, "run": service().retry(run)}


def keep(body: Keeping) -> shapes.Kept:
    """Keep a one-off reproducer, so that it appears in the matrix. A title also renames one that is kept already."""
    return {"schema": SCHEMA, "reproducer": keeping.keep(store(), body.reproducer, body.title)}


def unkeep(body: Unkeeping) -> shapes.Kept:
    """Take a one-off out of the matrix. Its outcomes stay in the record."""
    return {"schema": SCHEMA, "reproducer": keeping.unkeep(store(), body.reproducer)}


def add_note(body: NewNote) -> shapes.Noted:
    """Add a note to a behaviour."""
    return {"schema": SCHEMA, "note": note_document(notes.add_note(store(), body.outcome, body.text, body.link))}


def withdraw_note(note: str) -> shapes.Noted:
    """Take a note back."""
    return {"schema": SCHEMA, "note": note_document(notes.withdraw_note(store(), read_id(note)))}


def retract(body: Retracting) -> shapes.Retracted:
    """Withdraw a wrong outcome. It stays in the history."""
    return {"schema": SCHEMA, "outcomes": list(map(str, retractions.retract(store(), body.outcome, body.reason)))}


def redact(body: Redacting) -> shapes.Redaction:
    """Remove a reproducer, or an outcome's output, from the record for good."""
    if not (what := body.reproducer or body.outcome) or (body.reproducer and body.outcome):
        raise InputError('give either "reproducer" or "outcome"')
    return redaction_document((redacting.preview if body.dry_run else redacting.redact)(store(), what, body.reason))


@dataclass(frozen=True, slots=True)
class Write:
    path: str
    handler: Callable[..., shapes.Document]
    status: int = 200

    @property
    def body(self) -> type[msgspec.Struct] | None:
        return get_type_hints(self.handler).get("body")


WRITES = (
    Write("runs", submit, 202),
    Write("runs/{run}/cancel", cancel),
    Write("runs/{run}/retry", retry),
    Write("kept", keep),
    Write("unkept", unkeep),
    Write("notes", add_note),
    Write("notes/{note}/withdraw", withdraw_note),
    Write("retractions", retract),
    Write("redactions", redact),
)


def _write(write: Write, **arguments: object) -> Response:
    if write.body:
        try:
            arguments["body"] = msgspec.json.decode(request.get_data(), type=write.body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"the request's body is wrong: {printable(str(error)[:300])}") from None
    return _json(write.handler(**arguments), write.status)


def _rule(path: str) -> str:
    """Turns an OpenAPI path into a Flask rule, in which a reproducer's name may contain a slash."""
    return "/" + path.replace("{name}", "{path:name}").replace("{", "<").replace("}", ">")


for _kind in FORMATS:
    api.add_url_rule(_rule(_kind.PATH), _kind.__name__, partial(_read, _kind))
for _each in WRITES:
    api.add_url_rule(_rule(_each.path), _each.handler.__name__, partial(_write, _each), methods=["POST"])
