"""Turns errors into responses: JSON under /api, and a page elsewhere."""

from flask import Response, current_app, g, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, RequestEntityTooLarge

from crossver.domain.errors import BusyError, CrossverError, InputError, ReadOnlyStoreError, UnknownNameError
from crossver.render.json import shapes
from crossver.render.json.documents import SCHEMA
from crossver.web.access import StaleForm, is_api, is_cross_site, signed_in
from crossver.web.context import form_fields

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
    if isinstance(error, InputError):
        g.refused_parameter = error.parameter
    if isinstance(error, ReadOnlyStoreError):
        current_app.logger.warning("%s", error)
        return _response(403, error.on_pages)
    if (status := status_of(error)) < 500:
        return _response(status, str(error) if is_api() else error.on_pages)
    # The cause may name hosts and accounts, so only the log gets it.
    current_app.logger.error("%s", error)
    return _response(status, "the service cannot answer now; its log says why")


def handle_http_error(error: HTTPException) -> Response:
    response = _response(error.code or 500, _message_of(error), stale=isinstance(error, StaleForm))
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response


def _message_of(error: HTTPException) -> str:
    if isinstance(error, RequestEntityTooLarge):
        step = "send fewer files at once" if is_api() else "go back to the form, and shorten what you typed"
        return f"the request is over {LARGEST_BODY >> 20} MiB; {step}"
    if isinstance(error, MethodNotAllowed) and request.method == "GET" and not is_api():
        return "this address only receives a form, and has nothing to show; go back to the form"
    return error.description or error.name


def _response(status: int, message: str, *, stale: bool = False) -> Response:
    document: shapes.Error = {
        "schema": SCHEMA,
        "error": {"status": status, "code": CODES.get(status, "failed"), "message": message},
    }
    response = make_response(jsonify(document) if is_api() else _page(status, message, stale=stale), status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if status in (429, 503):
        response.headers["Retry-After"] = "30"
    return response


def _page(status: int, message: str, *, stale: bool) -> str:
    """A session can end or the store can fail while someone types, so the page holds their form to send again."""
    fields = form_fields() if _is_our_form() else []
    resend = _is_our_form() and (stale or status in (401, 429) or status >= 500)
    # While the store is down nobody is known to be signed in, so only a form that brought the token asks for it again.
    needs_token = resend and (status == 401 or ("token" in request.form and not signed_in()))
    return render_template(
        "error.html", status=status, message=message, fields=fields, resend=resend, needs_token=needs_token
    )


def _is_our_form() -> bool:
    readable = request.mimetype == "application/x-www-form-urlencoded" and (request.content_length or 0) <= LARGEST_BODY
    return request.method == "POST" and readable and not is_cross_site(request)
