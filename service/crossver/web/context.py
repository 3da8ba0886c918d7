"""What the routes work with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from flask import current_app, request

from crossver.app.queries.parameters import Q, read_question
from crossver.app.runs.request import RunOptions, request_run, retry_run
from crossver.app.runs.submissions import Submission, request_of
from crossver.app.targets.images import shared_offer
from crossver.app.targets.subjects import check_known
from crossver.app.worker.heartbeat import FaultLogger
from crossver.app.worker.reconcile import reconcile
from crossver.domain.targets.sources import Source
from crossver.domain.text.times import format_iso
from crossver.store.database import Database
from crossver.web.policy import Policy


@dataclass(frozen=True, slots=True)
class Service:
    store: Database
    policy: Policy
    sources: Callable[[], Sequence[Source]]
    wake: Callable[[int], None] | None
    frozen_at: datetime | None
    """Set while the pages are written as files, which have no forms."""

    def submit(self, submission: Submission) -> str:
        asked = request_of(self.store, submission, self.check_name)
        asked.check()
        run = request_run(self.store, asked, shared_offer(self.store, self.sources()), self._terms())
        self._hand_out()
        return run

    def check_name(self, name: str) -> None:
        check_known(self.store, self.sources, name)

    def retry(self, run: str) -> str | None:
        again = retry_run(self.store, run, self._terms())
        self._hand_out()
        return again

    def _terms(self) -> RunOptions:
        return RunOptions(shared=True, queue_limit=self.policy.queue_limit)

    def _hand_out(self) -> None:
        if self.wake:
            with FaultLogger("the run is queued, and will be handed out later").catching():
                reconcile(self.store, self.wake)


def service() -> Service:
    found: Service = current_app.extensions["service"]
    return found


def store() -> Database:
    return service().store


def given(**path: str) -> dict[str, list[str]]:
    """The request's parameters, with those of its path."""
    frozen = {"as_of": [format_iso(when)]} if (when := service().frozen_at) else {}
    return request.args.to_dict(flat=False) | frozen | {name: [value] for name, value in path.items()}


def asked(kind: type[Q], **path: str) -> Q:
    question = read_question(kind, given(**path))
    for name in question.subjects_named:
        service().check_name(name)
    return question
