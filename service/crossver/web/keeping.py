"""The routes behind the forms that keep a one-off. `access.py` has checked each request before it gets here."""

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response

from crossver.app.admin import keeping
from crossver.domain.errors import InputError
from crossver.web.context import store
from crossver.web.errors import status_of

keeping_forms = Blueprint("keeping", __name__)


@keeping_forms.post("/keep")
def keep() -> Response | tuple[str, int]:
    name = request.form["name"]
    try:
        return _show(keeping.keep(store(), name, request.form.get("title")))
    except InputError as error:
        if not (name.isprintable() and (one_off := keeping.one_off(store(), name))):
            raise
        return render_template("keep.html", one_off=one_off, error=error), status_of(error)


@keeping_forms.post("/unkeep")
def unkeep() -> Response:
    return _show(keeping.unkeep(store(), request.form["name"]))


def _show(id: str) -> Response:
    return redirect(url_for("pages.reproducer", name=id), 303)
