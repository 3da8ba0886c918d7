"""The Flask application."""

from collections.abc import Callable, Sequence
from datetime import datetime
from importlib.metadata import version

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from crossver.app.admin.health import Monitor
from crossver.domain.errors import CrossverError
from crossver.domain.targets.sources import DEFAULT_SOURCES, Source
from crossver.store.database import Database
from crossver.web import access, errors, templating
from crossver.web.actions import actions
from crossver.web.api import api
from crossver.web.context import Service
from crossver.web.exports import exports
from crossver.web.keeping import keeping_forms
from crossver.web.openapi import description
from crossver.web.operations import operations
from crossver.web.pages import pages
from crossver.web.policy import Policy
from crossver.web.redacting import redacting_forms
from crossver.web.reference import reference

_HEADERS = {
    "Content-Security-Policy": f"{templating.CONTENT_POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # With "no-referrer", a browser would hide a form's origin from this very site.
    "Referrer-Policy": "same-origin",
    "Crossver-Version": version("crossver"),
}


def create_app(
    store: Database,
    check_broker: Callable[[], None] | None = None,
    *,
    policy: Policy | None = None,
    sources: Callable[[], Sequence[Source]] = lambda: DEFAULT_SOURCES,
    wake: Callable[[int], None] | None = None,
    frozen_at: datetime | None = None,
) -> Flask:
    """`check_broker` raises CrossverError while Redis is down. It is None if the service runs without a broker."""
    app, policy = Flask(__name__), policy or Policy()
    app.config.update(MAX_CONTENT_LENGTH=errors.LARGEST_BODY, MAX_FORM_MEMORY_SIZE=errors.LARGEST_BODY)
    app.url_map.merge_slashes = False
    app.extensions["service"] = Service(store, policy, sources, wake, frozen_at)
    app.extensions["monitor"] = Monitor(store, check_broker)
    templating.install(app)
    access.install(app, policy.token)
    for blueprint in (pages, actions, keeping_forms, redacting_forms, exports, api, description, reference, operations):
        app.register_blueprint(blueprint)
    app.register_error_handler(HTTPException, errors.handle_http_error)
    app.register_error_handler(CrossverError, errors.handle_crossver_error)
    app.after_request(_add_headers)
    return app


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    cacheable = request.method in ("GET", "HEAD") and response.status_code == 200
    if cacheable and request.endpoint != "static" and not response.cache_control.no_store:
        response.headers["Cache-Control"] = "private, no-cache"
        response.add_etag()
        response.make_conditional(request)
    return response
