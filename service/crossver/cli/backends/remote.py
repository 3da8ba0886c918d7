"""The service that CROSSVER_URL names. It renders the answers, so a command need not be of its version."""

import json
import logging
import re
import threading
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlsplit
from uuid import UUID

import msgspec
import requests

from crossver.app.queries.parameters import written
from crossver.app.queries.questions import Question
from crossver.app.runs.submissions import Submission
from crossver.app.worker.heartbeat import FaultLogger
from crossver.cli import progress
from crossver.domain.errors import CrossverError, InputError, RemoteError
from crossver.domain.events import RunState
from crossver.domain.text.quoting import printable, quoted, visible_lines
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import FORMATS, Printed, json_text
from crossver.settings import check_token

logger = logging.getLogger(__name__)

_TIMEOUTS = 10, 120
_LOOK_SECONDS = 0.3
_COLOUR = re.compile(r"(\x1b\[(?:[0-2]|22|3[1-6])m)")


class Remote:
    def __init__(self, url: str, token: str) -> None:
        self._base = _checked(url)
        check_token(token)
        self._session = requests.Session()
        if token:
            # As the session's own, so that ~/.netrc cannot replace it.
            self._session.auth = lambda request: _bearing(request, token)

    def answer(self, question: Question[object], format: str, full: bool) -> Printed:
        given = written(question)
        inline = {name: given.pop(name, [""])[0] for name in re.findall(r"\{(\w+)\}", question.PATH)}
        path = question.PATH.format_map({name: _segment(value, safe="/") for name, value in inline.items()})
        style = {"format": [format], "full": ["1"] * full, "colour": ["1"]}
        response = self._call("GET", path, given | style)
        code, warnings = int(response.headers.get("Crossver-Exit-Code", 0)), response.headers.get("Crossver-Warnings")
        text = json_text(self._whole(response, FORMATS[type(question)].paged)) if format == "json" else _safe(response)
        return Printed(text, ExitCode(code), json.loads(warnings or "[]"))

    def submit(self, submission: Submission) -> str:
        return printable(self._post("runs", submission)["run"])

    def cancel(self, run: str) -> int:
        return int(self._post(f"runs/{_segment(run)}/cancel")["cells"])

    def retry(self, run: str) -> str | None:
        return printable(self._post(f"runs/{_segment(run)}/retry")["run"] or "") or None

    def keep(self, name: str) -> str:
        return str(self._post("kept", {"reproducer": name})["reproducer"])

    def add_note(self, outcome: UUID, text: str, link: str) -> UUID:
        return UUID(self._post("notes", {"outcome": outcome, "text": text, "link": link})["note"]["id"])

    def withdraw_note(self, note: UUID) -> None:
        self._post(f"notes/{note}/withdraw")

    def retract(self, outcome: UUID, reason: str) -> Sequence[UUID]:
        return list(map(UUID, self._post("retractions", {"outcome": outcome, "reason": reason})["outcomes"]))

    def wait_for(self, run: str, stop: threading.Event) -> None:
        """Once the run has been seen, it outlasts the service going away."""
        path, trouble = f"runs/{_segment(run)}", FaultLogger("waiting")
        status, said = self._call("GET", path).json(), list[str]()
        with progress.measuring(lambda: (status["done"], status["total"])) as tick:
            while status["state"] == RunState.RUNNING and not stop.wait(_LOOK_SECONDS):
                tick()
                for obstacle in status["obstacles"]:
                    if obstacle not in said:
                        logger.warning("waiting: %s", obstacle)
                said = status["obstacles"]
                try:
                    status, fault = self._call("GET", path).json(), None
                except RemoteError as error:
                    fault = error
                with trouble.noted():
                    if fault:
                        raise fault

    def _whole(self, response: requests.Response, paged: str | None) -> dict[str, Any]:
        document: dict[str, Any] = response.json()
        following = document.pop("next", None)
        while paged and following:
            page = self._call("GET", following.partition("/api/v1/")[2]).json()
            document[paged] += page[paged]
            following = page["next"]
        return document

    def _post(self, path: str, body: object = None) -> Any:
        try:
            data = msgspec.json.encode(body) if body else None
        except UnicodeEncodeError:
            raise InputError("the text is not UTF-8, and cannot be sent") from None
        return self._call("POST", path, data=data).json()

    def _call(
        self, method: str, path: str, given: Mapping[str, Sequence[str]] | None = None, data: bytes | None = None
    ) -> requests.Response:
        pairs = [(name, text.encode(errors="replace")) for name, texts in (given or {}).items() for text in texts]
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
            raise RemoteError(f"the service at {self._base} does not answer: {_root_of(error)}") from None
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


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        sound = False
    if not sound or "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("CROSSVER_URL is not a service's address; write https://host or http://127.0.0.1:8765")
    return url.rstrip("/")


def _bearing(request: requests.PreparedRequest, token: str) -> requests.PreparedRequest:
    request.headers["Authorization"] = f"Bearer {token}"
    return request


def _segment(text: str, safe: str = "") -> str:
    if any(part in ("", ".", "..") for part in text.split("/")):
        raise InputError(f"{quoted(text)} is neither a file here nor a name that the service could know")
    return quote(text, safe=safe, errors="replace")


def _safe(response: requests.Response) -> str:
    """Only the colours that crossver uses reach the terminal."""
    pieces = _COLOUR.split(response.content.decode(errors="backslashreplace"))
    return "".join(piece if place % 2 else visible_lines(piece) for place, piece in enumerate(pieces))


def _root_of(error: BaseException) -> str:
    while error.__context__:
        error = error.__context__
    return getattr(error, "strerror", None) or str(error)
