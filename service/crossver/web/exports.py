"""The routes for content that is used outside the site: badges, scripts, diffs and the feed of changes."""

from dataclasses import dataclass
from datetime import UTC, datetime

from flask import Blueprint, Response, render_template

from crossver.app.queries import questions
from crossver.app.queries.changes import changes_since
from crossver.app.queries.parameters import read_value
from crossver.app.queries.results import qualifier_of
from crossver.app.queries.views import Answer
from crossver.app.runs.check_verdicts import failing_checks
from crossver.domain.targets.spans import listed
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import shortened
from crossver.render.formats import FORMATS
from crossver.store.events import log
from crossver.web.context import answer_to, request_parameters, store

exports = Blueprint("exports", __name__)

_FEED_ENTRIES = 100
_RED, _AMBER, _GREEN, _GREY = "#b3261e", "#8a5a00", "#1d7336", "#5f6b77"


@dataclass(frozen=True, slots=True)
class Badge:
    label: str
    message: str
    colour: str


def badge_of(answer: Answer) -> Badge:
    """A badge is green only if several versions behaved alike with no caveat, and nothing asked for is missing."""
    badge = _unqualified_badge(answer)
    if qualifier := qualifier_of(result for row in answer.rows for result in row.answered):
        return Badge(badge.label, badge.message + qualifier, _AMBER if badge.colour == _GREEN else badge.colour)
    return badge


def _unqualified_badge(answer: Answer) -> Badge:
    [section] = answer.sections
    label = shortened(section.reproducer.id.partition("/")[2], 40)
    results = [result for result in answer.results if result.digest]
    targets = {result.target for result in results}
    measured = counted(len(targets), "build" if len(set(map(str, targets))) < len(targets) else "version")
    if draining := {result.target for result in results if result.may_drain}:
        return Badge(label, f"drains on {len(draining)} of {measured}", _RED)
    if any(result.failures for result in results):
        return Badge(label, "an expectation fails", _RED)
    if failing := {result.target for result in results if failing_checks(result)}:
        return Badge(label, f"checks fail on {len(failing)} of {measured}", _RED)
    if broken := {result.target for result in results if result.suite_errors}:
        return Badge(label, f"suite error on {len(broken)} of {measured}", _RED)
    if any(result.flaky for result in results):
        return Badge(label, "flaky", _AMBER)
    if any(row.diverges for row in section.rows):
        return Badge(label, f"differs among {measured}", _AMBER)
    if unfinished := next((r.record.event.status for r in results if r.record.event.status != "completed"), None):
        return Badge(label, unfinished.replace("-", " "), _AMBER)
    if not results or answer.gaps or any(row.unanswered for row in section.rows):
        return Badge(label, "not all measured" if results else "not measured", _GREY)
    if len(targets) == 1:
        return Badge(label, f"measured on {measured}", _GREY)
    return Badge(label, f"the same on {measured} ({listed(targets, section.known, most=2)})", _GREEN)


@exports.get("/badges/<path:name>.svg")
def badge(name: str) -> Response:
    drawn = badge_of(answer_to(questions.Show, name=name))
    return Response(render_template("badge.svg", badge=drawn), mimetype="image/svg+xml")


@exports.get("/scripts/<path:name>.sh")
def script(name: str) -> Response:
    [section] = answer_to(questions.Show, name=name).sections
    return Response(section.reproducer.text.rstrip("\n") + "\n", mimetype="text/plain")


@exports.get("/diff.md")
def diff() -> Response:
    found = answer_to(questions.Diff)
    # A browser shows plain text, but may offer text/markdown only as a download.
    return Response(FORMATS[questions.Diff].printed(found, "markdown").text, mimetype="text/plain")


@exports.get("/changes.atom")
def feed() -> Response:
    changes = changes_since(store(), None, read_value("as_of", request_parameters()), newest=20 * _FEED_ENTRIES)[
        :_FEED_ENTRIES
    ]
    with store().read() as tx:
        id = log.store_id(tx)
    updated = max((change.confirmed_at for change in changes), default=datetime.fromtimestamp(0, UTC))
    return Response(
        render_template("feed.xml", id=id, updated=updated, changes=changes), mimetype="application/atom+xml"
    )
