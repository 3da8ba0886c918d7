"""The pages that only read."""

from collections.abc import Callable
from dataclasses import replace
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
from crossver.render.formats import FORMATS
from crossver.web.context import advised, answer_to, question_of, request_parameters, store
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


def _targets() -> dict[str, object]:
    listing = questions.ListTargets(as_of=read_value("as_of", request_parameters())).answer(store())
    return {"targets": list(listing.images), "retired": sorted(listing.retired), "listing": listing}


@pages.get("/")
def matrix() -> _Page | Response:
    if "ask" in request.args:
        # The front page's box has two buttons but one field, which cannot be named both `q` and `script`.
        return redirect(url_for("actions.ask_form", script=request.args.get("q")))
    found, error = _attempt(lambda: front_page(store(), question_of(questions.ListRows)))
    found = found and replace(found, matrix=advised(found.matrix))
    return _render("matrix.html", error, front=found)


@pages.get("/drains")
def drains() -> _Page:
    found, error = _attempt(lambda: answer_to(questions.ListDrains))
    return _render("drains.html", error, drains=found)


@pages.get("/reproducers/<path:name>")
def reproducer(name: str) -> _Page:
    question = question_of(questions.Compare, name=name)
    comparison = advised(question.answer(store()))
    matching, error = _attempt(lambda: answer_to(questions.Match, name=name), when=request.args.get("pattern"))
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
    return render_template("table.html", table=answer_to(questions.Tabulate, name=name))


@pages.get("/outcomes/<outcome>")
def outcome(outcome: str) -> str:
    return render_template("outcome.html", evidence=answer_to(questions.ShowOutcome, outcome=outcome))


@pages.get("/cells/<key>")
def cell(key: str) -> str:
    return render_template("outcome.html", evidence=answer_to(questions.ShowCell, key=key))


@pages.get("/targets")
def targets() -> _Page:
    if selector := request.args.get("on", "").strip():
        return target(selector)
    return _render("targets.html", None, **_targets())


@pages.get("/targets/<selector>")
def target(selector: str) -> _Page:
    answer, error = _attempt(lambda: answer_to(questions.ShowTargets, on=selector))
    if not answer:
        return _render("targets.html", error, **_targets())
    sections = answer.sections or answer.nearby
    grids = grids_of(sections, {target for section in sections for target in section.targets})
    return _render("target.html", None, selector=selector, answer=answer, grids=grids, **_targets())


@pages.get("/diff")
def diff() -> _Page:
    begun = request.args.get("from") or request.args.get("to")
    found, error = _attempt(lambda: answer_to(questions.Diff), when=begun)
    return _render("diff.html", error, diff=found, **_targets())


@pages.get("/search")
def search() -> _Page:
    found, error = _attempt(lambda: answer_to(questions.Search), when=request.args.get("q"))
    return _render("search.html", error, search=found)


@pages.get("/changes")
def changes() -> _Page:
    found, error = _attempt(lambda: answer_to(questions.ListChanges))
    return _render("changes.html", error, found=found)


@pages.get("/runs")
def runs() -> str:
    return render_template("runs.html", found=answer_to(questions.ListRuns))


@pages.get("/runs/<run>")
def run(run: str) -> str:
    report = answer_to(questions.RunAnswer, run=run)
    ids = [section.reproducer.id for section in report.answer.sections]
    one_off = keeping.one_off(store(), ids[0]) if len(ids) == 1 else None
    return render_template("run.html", report=report, comparison=compare(report.answer, None), one_off=one_off)


@pages.get("/rehearsals/<run>")
def rehearsal(run: str) -> str:
    report = answer_to(questions.ShowRehearsal, run=run)
    markdown = FORMATS[questions.ShowRehearsal].printed(report, "markdown").text
    return render_template("rehearsal.html", report=report, markdown=markdown)
