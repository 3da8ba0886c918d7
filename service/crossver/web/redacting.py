"""The route behind the forms that redact. `access.py` has checked each request before it gets here."""

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response

from crossver.app.admin import redacting
from crossver.app.queries.parameters import read_id
from crossver.domain.errors import InputError
from crossver.web.context import store
from crossver.web.errors import status_of

redacting_forms = Blueprint("redacting", __name__)


@redacting_forms.post("/redact")
def redact() -> Response | tuple[str, int]:
    """It first says what would go, and asks."""
    form = request.form
    what = read_id(form["outcome"]) if "outcome" in form else form["name"]
    back = url_for("pages.reproducer", name=what) if isinstance(what, str) else url_for("pages.outcome", outcome=what)
    error = None
    if "confirmed" in form:
        try:
            redacting.redact(store(), what, form["reason"])
            return redirect(back, 303)
        except InputError as refusal:
            error = refusal
    page = render_template("redact.html", removal=redacting.preview(store(), what), back=back, error=error)
    return page, status_of(error) if error else 200
