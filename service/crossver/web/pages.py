"""The pages that only read."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import Blueprint, g, redirect, render_template, request, url_for
from werkzeug import Response

from crossver.app.admin import keeping, retractions
from crossver.app.queries import questions
from crossver.app.queries.comparisons import compare
from crossver.app.queries.front_page import front_page
from crossver.app.queries.matrix import grids_of
from crossver.app.queries.parameters import read_value
from crossver.domain.errors import InputError
from crossver.domain.targets.model import Target
from crossver.render.formats import FORMATS
from crossver.web.context import question_of, request_parameters, store
from crossver.web.errors import status_of

pages = Blueprint("pages", __name__)

View = TypeVar("View")
_Page = tuple[str, int]


def _attempt(answer: Callable[[], View], *, when: object = True) -> tuple[View | None, InputError | None]:
    """Returns the answer or the input error, so that a page can show the error beside what was typed."""
    try:
        return answer() if when else None, None
    except InputError as error:
        g.refused_parameter = error.parameter
        return None, error


def _render(template: str, error: InputError | None, **context: Any) -> _Page:
    return render_template(template, error=error, **context), status_of(error) if error else 200


def _targets() -> dict[str, list[Target]]:
    listing = questions.ListTargets(as_of=read_value("as_of", request_parameters())).answer(store())
    return {"targets": list(listing.images), "retired": sorted(listing.retired)}


@pages.get("/")
def matrix() -> _Page | Response:
    if "ask" in request.args:
        # The front page's box has two buttons but one field, which cannot be named both `q` and `script`.
        return redirect(url_for("actions.ask_form", script=request.args.get("q")))
    found, error = _attempt(lambda: front_page(store(), question_of(questions.ListRows)))
    return _render("matrix.html", error, front=found)


@pages.get("/drains")
def drains() -> _Page:
    found, error = _attempt(lambda: question_of(questions.ListDrains).answer(store()))
    return _render("drains.html", error, drains=found)


@pages.get("/reproducers/<path:name>")
def reproducer(name: str) -> _Page:
    question = question_of(questions.Compare, name=name)
    comparison = question.answer(store())
    matching, error = _attempt(
        lambda: question_of(questions.Match, name=name).answer(store()), when=request.args.get("pattern")
    )
    [section] = comparison.answer.sections
    id = section.reproducer.id
    return _render(
        "reproducer.html",
        error,
        comparison=comparison,
        section=section,
        grids=grids_of([section], section.targets),
        nearby=compare(comparison.answer.of_neighbours, None),
        matching=matching,
        one_off=keeping.one_off(store(), id, question.as_of),
        retractions=retractions.retractions_of(store(), id, question.as_of),
    )


@pages.get("/tables/<path:name>")
def table(name: str) -> str:
    return render_template("table.html", table=question_of(questions.Tabulate, name=name).answer(store()))


@pages.get("/outcomes/<outcome>")
def outcome(outcome: str) -> str:
    return render_template("outcome.html", evidence=question_of(questions.ShowOutcome, outcome=outcome).answer(store()))


@pages.get("/cells/<key>")
def cell(key: str) -> str:
    return render_template("outcome.html", evidence=question_of(questions.ShowCell, key=key).answer(store()))


@pages.get("/targets")
def targets() -> _Page:
    if selector := request.args.get("on", "").strip():
        return target(selector)
    return _render("targets.html", None, **_targets())


@pages.get("/targets/<selector>")
def target(selector: str) -> _Page:
    answer, error = _attempt(lambda: question_of(questions.ShowTargets, on=selector).answer(store()))
    if not answer:
        return _render("targets.html", error, **_targets())
    sections = answer.sections or answer.nearby
    grids = grids_of(sections, {target for section in sections for target in section.targets})
    return _render("target.html", None, selector=selector, answer=answer, grids=grids, **_targets())


@pages.get("/diff")
def diff() -> _Page:
    begun = request.args.get("from") or request.args.get("to")
    found, error = _attempt(lambda: question_of(questions.Diff).answer(store()), when=begun)
    return _render("diff.html", error, diff=found, **_targets())


@pages.get("/search")
def search() -> _Page:
    found, error = _attempt(lambda: question_of(questions.Search).answer(store()), when=request.args.get("q"))
    return _render("search.html", error, search=found)


@pages.get("/changes")
def changes() -> _Page:
    found, error = _attempt(lambda: question_of(questions.ListChanges).answer(store()))
    return _render("changes.html", error, found=found)


@pages.get("/runs")
def runs() -> str:
    return render_template("runs.html", found=question_of(questions.ListRuns).answer(store()))


@pages.get("/runs/<run>")
def run(run: str) -> str:
    report = question_of(questions.RunAnswer, run=run).answer(store())
    ids = [section.reproducer.id for section in report.answer.sections]
    one_off = keeping.one_off(store(), ids[0]) if len(ids) == 1 else None
    return render_template("run.html", report=report, comparison=compare(report.answer, None), one_off=one_off)


@pages.get("/rehearsals/<run>")
def rehearsal(run: str) -> str:
    report = question_of(questions.ShowRehearsal, run=run).answer(store())
    markdown = FORMATS[questions.ShowRehearsal].printed(report, "markdown").text
    return render_template("rehearsal.html", report=report, markdown=markdown)
