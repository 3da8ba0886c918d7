"""Turns errors into responses: JSON under /api, and a page elsewhere."""

from functools import partial

from flask import Response, current_app, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, RequestEntityTooLarge

from crossver.domain.errors import BusyError, CrossverError, InputError, UnknownNameError
from crossver.render.json import shapes
from crossver.render.json.documents import SCHEMA
from crossver.web.access import is_api, is_cross_site

LARGEST_BODY = 8 << 20
CODES = {
    400: "bad-request",
    401: "token-needed",
    403: "forbidden",
    404: "not-found",
    405: "wrong-method",
    413: "too-large",
    429: "queue-full",
    503: "unavailable",
}


def status_of(error: CrossverError) -> int:
    kinds = {UnknownNameError: 404, InputError: 400, BusyError: 429}
    return next((status for kind, status in kinds.items() if isinstance(error, kind)), 503)


def handle_crossver_error(error: CrossverError) -> Response:
    if (status := status_of(error)) < 500:
        return _response(status, str(error))
    # The cause may name hosts and accounts, so only the log gets it.
    current_app.logger.error("%s", error)
    return _response(status, "the service cannot answer now; its log says why")


def handle_http_error(error: HTTPException) -> Response:
    too_large = isinstance(error, RequestEntityTooLarge)
    message = (
        f"the request is over {LARGEST_BODY >> 20} MiB; send fewer files at once" if too_large else error.description
    )
    response = _response(error.code or 500, message or error.name)
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response


def _response(status: int, message: str) -> Response:
    document: shapes.Error = {
        "schema": SCHEMA,
        "error": {"status": status, "code": CODES.get(status, "failed"), "message": message},
    }
    # A session can expire or the store can fail while someone types, so the page gives their script back.
    script = request.form.get("script") if status in (401, 403, 503) and _is_ask_form() else None
    page = partial(render_template, "error.html", message=message, script=script)
    response = make_response(jsonify(document) if is_api() else page(), status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if status in (429, 503):
        response.headers["Retry-After"] = "30"
    return response


def _is_ask_form() -> bool:
    readable = request.mimetype == "application/x-www-form-urlencoded" and (request.content_length or 0) <= LARGEST_BODY
    return request.endpoint == "actions.ask" and readable and not is_cross_site(request)
