"""The routes behind the pages' forms. `access.py` has checked each request before it gets here."""

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response

from crossver.app.admin import notes, retractions
from crossver.app.queries import questions
from crossver.app.queries.parameters import read_id
from crossver.app.reproducers.loading import content_of
from crossver.app.runs.finish import CANCELLED, cancel_run
from crossver.app.runs.submissions import Submission
from crossver.app.targets.images import shared_offer
from crossver.domain.errors import BusyError, InputError
from crossver.domain.plans import read_params
from crossver.domain.reproducers.header import default_subject, was_left_unfitted
from crossver.web.context import service, store
from crossver.web.errors import status_of

actions = Blueprint("actions", __name__)


@actions.get("/ask")
def ask_form() -> str:
    if not (like := request.args.get("like")):
        return _ask_page("", None)
    [section] = questions.Show(name=like).answer(store()).sections
    text, subject = section.reproducer.text, section.reproducer.script.subject
    # If the script alone does not imply its subject, that subject's versions are ticked so that it is not lost.
    chosen = None if default_subject(content_of(text)) == subject else subject
    return _ask_page(text, None, chosen, fit=not was_left_unfitted(section.reproducer))


@actions.post("/ask")
def ask() -> Response | tuple[str, int]:
    script, fit = request.form.get("script", ""), "no_fit" not in request.form
    try:
        submission = Submission(script, on=request.form.getlist("on"), fit=fit)
        return _redirect_to("pages.run", run=service().submit(submission))
    except (InputError, BusyError) as error:
        return _ask_page(script, error, fit=fit), status_of(error)


@actions.post("/measure")
def measure() -> Response:
    params = {name: list(values) for name, values in read_params(request.form.getlist("param")).items()}
    again = Submission(recorded=[request.form["name"]], on=request.form.getlist("on"), params=params)
    return _redirect_to("pages.run", run=service().submit(again))


@actions.post("/runs/<run>/cancel")
def cancel(run: str) -> Response:
    cancel_run(store(), run, CANCELLED)
    return _redirect_to("pages.run", run=run)


@actions.post("/runs/<run>/retry")
def retry(run: str) -> Response:
    return _redirect_to("pages.run", run=service().retry(run) or run)


@actions.post("/outcomes/<outcome>/note")
def add_note(outcome: str) -> Response | tuple[str, int]:
    try:
        notes.add_note(store(), read_id(outcome), request.form["text"], request.form.get("link", ""))
    except InputError as error:
        return _outcome_page(outcome, error)
    return _redirect_to("pages.outcome", outcome=outcome)


@actions.post("/outcomes/<outcome>/withdraw-note")
def withdraw_note(outcome: str) -> Response:
    notes.withdraw_note(store(), read_id(request.form["note"]))
    return _redirect_to("pages.outcome", outcome=outcome)


@actions.post("/outcomes/<outcome>/retract")
def retract(outcome: str) -> Response | tuple[str, int]:
    try:
        retractions.retract(store(), read_id(outcome), request.form["reason"])
    except InputError as error:
        return _outcome_page(outcome, error)
    return _redirect_to("pages.outcome", outcome=outcome)


def _ask_page(script: str, error: Exception | None, subject: str | None = None, *, fit: bool = True) -> str:
    targets = shared_offer(store(), service().sources()).targets
    ticked = [*request.form.getlist("on"), *(target.selector for target in targets if target.subject == subject)]
    return render_template("ask.html", script=script, targets=targets, ticked=ticked, fit=fit, error=error)


def _outcome_page(outcome: str, error: InputError) -> tuple[str, int]:
    evidence = questions.ShowOutcome(outcome=read_id(outcome)).answer(store())
    return render_template("outcome.html", evidence=evidence, error=error), status_of(error)


def _redirect_to(page: str, **path: str) -> Response:
    return redirect(url_for(page, **path), 303)  # type: ignore[arg-type]
