"""Decides who may read and write. Submitting a script runs code, so every write needs the token."""

import hmac
import ipaddress
import secrets
from datetime import timedelta

from flask import Blueprint, Flask, Request, abort, current_app, g, redirect, render_template, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from itsdangerous import BadData, URLSafeTimedSerializer
from werkzeug import Response
from werkzeug.exceptions import Forbidden

from crossver.domain.text.quoting import quoted
from crossver.store.work import sessions
from crossver.web.context import service, store
from crossver.web.policy import Policy, host_name

access = Blueprint("access", __name__)

READ_ONLY = "this service is read-only, because it was started without CROSSVER_TOKEN"
_SIGN_IN_LINK_LIFETIME = timedelta(hours=12)
_PROBES = ("operations.healthz", "operations.readyz")
_OPEN_TO_ALL = ("access.sign_in", "access.sign_in_form")
_WRONG_TOKEN = "That is not the token."


class StaleForm(Forbidden):
    description = "You signed in after this form was loaded, so nothing was done yet. What you typed is kept."


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def install(app: Flask, token: str) -> None:
    # The key comes from the token, so that all web processes share it and a new token signs everybody out.
    secret = (token or secrets.token_hex()).encode()
    app.secret_key = hmac.digest(secret, b"sessions", "sha256")
    app.session_interface = _Sessions()
    app.config.update(
        # Cookies do not tell ports apart, and one machine may run several services.
        SESSION_COOKIE_NAME=f"crossver-{hmac.digest(secret, b'cookie', 'sha256').hex()[:6]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
    )
    app.before_request(_check_access)
    app.register_blueprint(access)


def sign_in_link(app: Flask) -> str:
    """Returns a path that signs in. It ends up in a browser's history, so it expires and does not hold the token."""
    return f"sign-in?ticket={_tickets(app).dumps('')}"


def signed_in() -> bool:
    return bool(g.get("signed_in"))


def is_api() -> bool:
    return request.path.startswith("/api/")


@access.get("/sign-in")
def sign_in_form() -> Response | str | tuple[str, int]:
    if ticket := request.args.get("ticket"):
        try:
            _tickets(current_app).loads(ticket, max_age=int(_SIGN_IN_LINK_LIFETIME.total_seconds()))
        except BadData:
            return render_template("sign_in.html", error="This link has expired, or is for another service."), 401
        return _sign_in_and_go_on()
    return render_template("sign_in.html", error=None)


@access.post("/sign-in")
def sign_in() -> Response | tuple[str, int]:
    if not _is_token(request.form.get("token", "").strip()):
        return render_template("sign_in.html", error=_WRONG_TOKEN), 401
    return _sign_in_and_go_on()


@access.post("/sign-out")
def sign_out() -> Response:
    if signed_in():
        with store().write() as tx:
            sessions.end(tx, session["csrf"])
    session.clear()
    return redirect(url_for("pages.matrix"), 303)


def _check_access() -> Response | None:
    policy = service().policy
    if request.endpoint in _PROBES:
        return None
    _check_host(policy)
    if request.endpoint == "static":
        return None
    if "csrf" in session:
        with store().read() as tx:
            g.signed_in = sessions.is_open(tx, session["csrf"])
    writes = request.method not in ("GET", "HEAD", "OPTIONS") and request.endpoint is not None
    if writes and not policy.token:
        abort(403, READ_ONLY)
    if writes and not is_api() and is_cross_site(request):
        abort(403, "this form was sent from another site")
    if request.endpoint in _OPEN_TO_ALL or _has_bearer_token() or not (writes or policy.private):
        return None
    if writes and not is_api():
        _check_form()
    elif writes or not signed_in():
        if is_api() or request.blueprint == "operations":
            abort(401, "this needs the service's token; set CROSSVER_TOKEN, or send it as Authorization: Bearer")
        return redirect(url_for("access.sign_in_form", next=request.full_path.rstrip("?")))
    return None


def _check_form() -> None:
    """Any form may bring the token along. It then signs in on its way, and so what was typed needs no other place."""
    if token := request.form.get("token", "").strip():
        if not _is_token(token):
            abort(401, f"{_WRONG_TOKEN} What you typed is kept.")
        _start_session()
    elif signed_in():
        if not hmac.compare_digest(request.form.get("csrf", "").encode(), session["csrf"].encode()):
            raise StaleForm
    elif request.endpoint != "access.sign_out":
        abort(401, "You are not signed in, so nothing was done. What you typed is kept.")


def _check_host(policy: Policy) -> None:
    """Prevents DNS rebinding: another site can point its name at this address, but the browser sends that name."""
    name = host_name(request.headers.get("Host", "localhost"))
    if name not in policy.hosts and not _is_address(name):
        abort(400, f"this service does not answer to the name {quoted(name)}; add it to CROSSVER_HOSTS")


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def is_cross_site(sent: Request) -> bool:
    if site := sent.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    return sent.origin is not None and sent.origin.partition("://")[2] != sent.headers.get("Host")


def _has_bearer_token() -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and _is_token(token.strip())


def _is_token(text: str) -> bool:
    token = service().policy.token
    return bool(token) and hmac.compare_digest(text.encode(), token.encode())


def _tickets(app: Flask) -> URLSafeTimedSerializer:
    assert app.secret_key
    return URLSafeTimedSerializer(app.secret_key, salt="invitation")


def _start_session() -> None:
    if not signed_in():
        secret = secrets.token_urlsafe()
        with store().write() as tx:
            sessions.start(tx, secret, current_app.permanent_session_lifetime)
        session["csrf"], session.permanent, g.signed_in = secret, True, True


def _sign_in_and_go_on() -> Response:
    _start_session()
    wanted = request.values.get("next", "")
    is_ours = wanted.startswith("/") and not wanted.startswith("//") and "\\" not in wanted and wanted.isprintable()
    return redirect(wanted if is_ours else url_for("pages.matrix"), 303)
