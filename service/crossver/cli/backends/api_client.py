"""HTTP calls to /api/v1, and the errors that their failures become."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

import msgspec
import requests

from crossver.domain.errors import CrossverError, InputError, RemoteError
from crossver.domain.text.quoting import quoted
from crossver.settings import check_token

_TIMEOUTS = 10, 120


class ApiClient:
    def __init__(self, url: str, token: str) -> None:
        self._base = _checked_url(url)
        check_token(token)
        self._session = requests.Session()
        if token:
            # The token is set as the session's auth, so that ~/.netrc cannot replace it.
            self._session.auth = lambda request: _with_token(request, token)

    def all_pages(self, response: requests.Response, paged: str | None) -> dict[str, Any]:
        document: dict[str, Any] = response.json()
        next_page = document.pop("next", None)
        while paged and next_page:
            page = self.call("GET", next_page.partition("/api/v1/")[2]).json()
            document[paged] += page[paged]
            next_page = page["next"]
        return document

    def post(self, path: str, body: object = None) -> Any:
        try:
            data = msgspec.json.encode(body) if body else None
        except UnicodeEncodeError:
            raise InputError("the text is not UTF-8, and cannot be sent") from None
        return self.call("POST", path, data=data).json()

    def call(
        self, method: str, path: str, query: Mapping[str, Sequence[str]] | None = None, data: bytes | None = None
    ) -> requests.Response:
        pairs = [(name, text.encode(errors="replace")) for name, texts in (query or {}).items() for text in texts]
        try:
            response = self._session.request(
                method,
                f"{self._base}/api/v1/{path}",
                params=pairs,
                data=data,
                headers={"Content-Type": "application/json"} if data else {},
                timeout=_TIMEOUTS,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise RemoteError(f"the service at {self._base} does not answer: {_root_cause(error)}") from None
        if response.status_code >= 300 or "Crossver-Version" not in response.headers:
            raise self._refusal(response)
        return response

    def _refusal(self, response: requests.Response) -> CrossverError:
        try:
            message = str(response.json()["error"]["message"])
        except (ValueError, KeyError, TypeError):
            if response.status_code == 413:
                return InputError("the service takes no request this large; send fewer or smaller files at once")
            moved = f", pointing to {quoted(response.headers['Location'])}" if response.is_redirect else ""
            return RemoteError(
                f"{self._base} answered {response.status_code}{moved}, and not as crossver; check CROSSVER_URL"
            )
        wrong_call = response.status_code < 500 and response.status_code != 429
        return InputError(message) if wrong_call else RemoteError(message)


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        valid = False
    if not valid or "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("CROSSVER_URL is not a service's address; write https://host or http://127.0.0.1:8765")
    return url.rstrip("/")


def _with_token(request: requests.PreparedRequest, token: str) -> requests.PreparedRequest:
    request.headers["Authorization"] = f"Bearer {token}"
    return request


def _root_cause(error: BaseException) -> str:
    while error.__context__:
        error = error.__context__
    return getattr(error, "strerror", None) or str(error)
