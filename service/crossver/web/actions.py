"""The routes behind the pages' forms. `access.py` has checked each request before it gets here."""

import re

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response

from crossver.app.admin import notes, retractions
from crossver.app.queries import questions
from crossver.app.queries.evidence import Evidence
from crossver.app.queries.parameters import read_id
from crossver.app.reproducers.starters import example_script
from crossver.app.runs.drafts import Draft, check_versions, draft_of_reproducer, draft_of_run
from crossver.app.runs.finish import CANCELLED, cancel_run
from crossver.app.runs.submissions import Submission, request_of
from crossver.domain.errors import BusyError, InputError
from crossver.domain.plans import read_params
from crossver.domain.reproducers.header.key_help import key_help
from crossver.web.context import run_of_form, service, store
from crossver.web.errors import status_of

actions = Blueprint("actions", __name__)

_EXAMPLES = {
    "a batch script": {"example": "batch"},
    "a failing epilog": {"example": "slurm"},
    "srun's CPUs per task": {"like": "catalogue/cpus-per-task-inherit"},
    "ls on a missing file": {"example": "coreutils"},
    "cut on UTF-8": {"like": "catalogue/multibyte-text"},
}


@actions.get("/ask")
def ask_form() -> str:
    given = request.args
    if run := given.get("run"):
        return _ask_page(draft_of_run(store(), run))
    if like := given.get("like"):
        return _ask_page(draft_of_reproducer(store(), like, service().offer()))
    script = example_script(given["example"]) if given.get("example") else given.get("script", "")
    # A browser sends each line break of the front page's box as CRLF.
    return _ask_page(Draft(script.replace("\r\n", "\n"), given.getlist("on")))


@actions.post("/ask")
def ask() -> Response | tuple[str, int]:
    draft = Draft(request.form.get("script", ""), request.form.getlist("on"), fit="no_fit" not in request.form)
    try:
        wanted = request_of(store(), Submission(draft.script, on=list(draft.on), fit=draft.fit), service().check_name)
        check_versions(wanted, service().offer())
        return _redirect_to("pages.run", run=service().start(wanted, run_of_form()))
    except (InputError, BusyError) as error:
        return _ask_page(draft, error.on_pages), status_of(error)


@actions.post("/measure")
def measure() -> Response:
    params = {name: list(values) for name, values in read_params(request.form.getlist("param")).items()}
    again = Submission(recorded=[request.form["name"]], on=request.form.getlist("on"), params=params)
    return _redirect_to("pages.run", run=service().submit(again, run_of_form()))


@actions.post("/runs/<run>/cancel")
def cancel(run: str) -> Response:
    cancel_run(store(), run, CANCELLED)
    return _redirect_to("pages.run", run=run)


@actions.post("/runs/<run>/retry")
def retry(run: str) -> Response:
    return _redirect_to("pages.run", run=service().retry(run, run_of_form()) or run)


@actions.post("/outcomes/<outcome>/note")
def add_note(outcome: str) -> Response | tuple[str, int]:
    try:
        notes.add_note(store(), read_id(outcome), request.form["text"], request.form.get("link", ""))
    except InputError as error:
        return _about_outcome("outcome.html", outcome, error)
    return _redirect_to("pages.outcome", outcome=outcome)


@actions.post("/outcomes/<outcome>/withdraw-note")
def withdraw_note(outcome: str) -> Response:
    notes.withdraw_note(store(), read_id(request.form["note"]))
    return _redirect_to("pages.outcome", outcome=outcome)


@actions.post("/outcomes/<outcome>/retract")
def retract(outcome: str) -> Response | tuple[str, int]:
    if "confirmed" not in request.form:
        return _about_outcome("retract.html", outcome)
    try:
        retractions.retract(store(), read_id(outcome), request.form["reason"])
    except InputError as error:
        # The second click of a double click finds its own retraction, with the same reason.
        done = _evidence(outcome).result.retraction
        if not done or done.event.reason.split() != request.form["reason"].split():
            return _about_outcome("retract.html", outcome, error)
    return _redirect_to("pages.outcome", outcome=outcome)


def _ask_page(draft: Draft, error: str = "") -> str:
    offer = service().offer()
    return render_template(
        "ask.html",
        draft=draft,
        targets=offer.targets,
        ticked=list(draft.ticked(offer)),
        error=_with_its_line(error, draft.script),
        examples=_EXAMPLES,
        key_help=key_help(),
    )


def _with_its_line(error: str, script: str) -> str:
    """Quotes the line that an error points at, because the box does not number its lines."""
    if not (found := re.match(r"script:(\d+): ", error)):
        return error
    line = "".join(script.split("\n")[int(found[1]) - 1 :][:1]).strip()
    return f"Line {found[1]}: {error[found.end() :]}\n{line[:200]}".rstrip()


def _about_outcome(template: str, outcome: str, error: InputError | None = None) -> tuple[str, int]:
    return render_template(template, evidence=_evidence(outcome), error=error), status_of(error) if error else 200


def _evidence(outcome: str) -> Evidence:
    return questions.ShowOutcome(outcome=read_id(outcome)).answer(store())


def _redirect_to(page: str, **path: str) -> Response:
    return redirect(url_for(page, **path), 303)  # type: ignore[arg-type]
