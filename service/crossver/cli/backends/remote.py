"""The backend for CROSSVER_URL. The service renders the answers, so the command may be of another version."""

import json
import logging
import re
import threading
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NoReturn
from urllib.parse import quote
from uuid import UUID

import requests

from crossver.app.queries.parameters import written
from crossver.app.queries.questions import ListTargets, Question
from crossver.app.rehearsals.generating import SiteFiles
from crossver.app.reproducers import loading
from crossver.app.runs.submissions import Submission, packed, packed_site
from crossver.app.worker.heartbeat import FaultLogger
from crossver.cli import progress
from crossver.cli.backends.api_client import ApiClient
from crossver.cli.backends.interface import Backend, Renderer, RunArguments
from crossver.cli.signals import stop_on_signals
from crossver.domain.errors import InputError, RemoteError
from crossver.domain.events import RunState
from crossver.domain.reproducers.header import was_left_unfitted
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.selectors import Selector, subject_among
from crossver.domain.text.quoting import printable, quoted, visible_lines
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import FORMATS, Printed, json_text
from crossver.render.json.shapes import Redaction
from crossver.wiring import NOT_THROUGH_A_SERVICE

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.3
_COLOUR = re.compile(r"(\x1b\[(?:[0-2]|22|3[1-6])m)")


class RemoteBackend(Backend):
    def __init__(self, url: str, token: str) -> None:
        super().__init__()
        self._url, self._token = url, token

    @cached_property
    def _api(self) -> ApiClient:
        return ApiClient(self._url, self._token)

    def on_this_machine(self, refusal: str = NOT_THROUGH_A_SERVICE) -> NoReturn:
        raise InputError(refusal)

    def renderer(self, question: Question[object]) -> Renderer:
        return partial(self._fetch, question)

    def _fetch(self, question: Question[object], format: str, full: bool) -> Printed:
        given = written(question)
        inline = {name: given.pop(name, [""])[0] for name in re.findall(r"\{(\w+)\}", question.PATH)}
        path = question.PATH.format_map({name: _segment(value, safe="/") for name, value in inline.items()})
        style = {"format": [format], "full": ["1"] * full, "colour": ["1"]}
        response = self._api.call("GET", path, given | style)
        code, warnings = int(response.headers.get("Crossver-Exit-Code", 0)), response.headers.get("Crossver-Warnings")
        text = (
            json_text(self._api.all_pages(response, FORMATS[type(question)].paged))
            if format == "json"
            else _terminal_text(response)
        )
        return Printed(text, ExitCode(code), json.loads(warnings or "[]"))

    def _look_up_subject(self, name: str) -> None:
        self.list_targets([Selector(name, name)], "text")

    def list_targets(self, on: Sequence[Selector], format: str) -> Printed:
        return self.answer(ListTargets(on=on), format)

    def ask(self, one_off: Reproducer, on: Sequence[Selector], repeat: int, concurrency: int | None) -> str:
        fit = not was_left_unfitted(one_off)
        submission = Submission(packed(one_off, on).text, on=list(map(str, on)), repeat=repeat, fit=fit)
        return self._completed(self._submit(submission))

    def run(self, arguments: RunArguments, concurrency: int | None) -> str:
        return self._completed(self.queue(arguments))

    def rehearse(self, site: SiteFiles, old: Selector, new: Selector, concurrency: int | None) -> str:
        return self._completed(self._submit(Submission(rehearsal=packed_site(site, old, new))))

    def queue(self, arguments: RunArguments) -> str:
        if arguments.tags or arguments.skipped_tags:
            raise InputError("--tag and --skip-tag cannot go through CROSSVER_URL; name the reproducers instead")
        names, on = () if arguments.recorded else arguments.names, arguments.on
        # Catalogue entries are sent by name, since the service's catalogue may be newer than this one.
        shipped = [name for name in names if loading.names_the_catalogue(name)]
        paths = [name for name in names if name not in shipped]
        own = loading.load(paths, subject_among(on), self.check_subject, fit=arguments.fit)
        submission = Submission(
            files=[packed(reproducer, on) for reproducer in own],
            catalogue=[name.rstrip("/").removesuffix(".sh") for name in shipped],
            recorded=list(arguments.names) if arguments.recorded else [],
            on=list(map(str, on)),
            params={name: list(values) for name, values in arguments.params.items()},
            repeat=arguments.repeat,
            fit=arguments.fit,
        )
        return self._submit(submission)

    def _submit(self, submission: Submission) -> str:
        return printable(self._api.post("runs", submission)["run"])

    def _completed(self, run: str) -> str:
        with stop_on_signals() as stop:
            self.complete(run, None, stop)
        return run

    def retry(self, run: str, *, detach: bool) -> str | None:
        return printable(self._api.post(f"runs/{_segment(run)}/retry")["run"] or "") or None

    def cancel(self, run: str, cause: str) -> int:
        return int(self._api.post(f"runs/{_segment(run)}/cancel")["cells"])

    def wake_workers(self, run: str) -> None:
        """The service wakes its workers when it queues a run."""

    def end_lost_runs(self) -> None:
        """The service ends its own lost runs."""

    def page_of(self, run: str, kind: str = "runs") -> str:
        return f"{self._url.rstrip('/')}/{kind}/{run}"

    def keep(self, name: str, title: str | None) -> str:
        # A service of release 0.1.0 refuses the key "title", even if it is null.
        titled = {} if title is None else {"title": title}
        return str(self._api.post("kept", {"reproducer": name, **titled})["reproducer"])

    def unkeep(self, name: str) -> str:
        return str(self._api.post("unkept", {"reproducer": name})["reproducer"])

    def add_note(self, outcome: UUID, text: str, link: str) -> UUID:
        return UUID(self._api.post("notes", {"outcome": outcome, "text": text, "link": link})["note"]["id"])

    def withdraw_note(self, note: UUID) -> None:
        self._api.post(f"notes/{note}/withdraw")

    def retract(self, outcome: UUID, reason: str) -> Sequence[UUID]:
        return list(map(UUID, self._api.post("retractions", {"outcome": outcome, "reason": reason})["outcomes"]))

    def redact(self, what: str | UUID, reason: str, *, dry_run: bool) -> Redaction:
        body = {"reproducer" if isinstance(what, str) else "outcome": what, "reason": reason, "dry_run": dry_run}
        document: Redaction = self._api.post("redactions", body)
        return document

    def wait(self, run: str, stop: threading.Event) -> None:
        """Once the run has been found, this keeps waiting even if the service is down for a while."""
        path, faults = f"runs/{_segment(run)}", FaultLogger("waiting")
        overview, logged = self._api.call("GET", path).json(), list[str]()
        with progress.measuring(lambda: (overview["done"], overview["total"])) as tick:
            while overview["state"] == RunState.RUNNING and not stop.wait(_POLL_SECONDS):
                tick()
                # A service of release 0.1.0 does not send this key.
                if overview.get("abandoned"):
                    logger.warning("%s", *overview["obstacles"])
                    return
                for obstacle in overview["obstacles"]:
                    if obstacle not in logged:
                        logger.warning("waiting: %s", obstacle)
                logged = overview["obstacles"]
                try:
                    overview, fault = self._api.call("GET", path).json(), None
                except RemoteError as error:
                    fault = error
                with faults.catching():
                    if fault:
                        raise fault


def _segment(text: str, safe: str = "") -> str:
    if any(part in ("", ".", "..") for part in text.split("/")):
        raise InputError(f"{quoted(text)} is neither a file here nor a name that the service could know")
    return quote(text, safe=safe, errors="replace")


def _terminal_text(response: requests.Response) -> str:
    """Escapes control characters, so that only the colours that crossver uses reach the terminal."""
    pieces = _COLOUR.split(response.content.decode(errors="backslashreplace"))
    return "".join(piece if place % 2 else visible_lines(piece) for place, piece in enumerate(pieces))
