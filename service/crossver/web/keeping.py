"""The routes behind the forms that keep a one-off. `access.py` has checked each request before it gets here."""

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from crossver.app.admin import keeping
from crossver.web.context import store

keeping_forms = Blueprint("keeping", __name__)


@keeping_forms.post("/keep")
def keep() -> Response:
    return redirect(url_for("pages.reproducer", name=keeping.keep(store(), request.form["name"])), 303)
