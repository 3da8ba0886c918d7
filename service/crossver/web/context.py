"""Gives routes the store, the service's settings, and the question that a request asks."""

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
    """When the pages are written as static files, this is the time that they show. A running service has None."""

    def submit(self, submission: Submission) -> str:
        wanted = request_of(self.store, submission, self.check_name)
        wanted.check()
        run = request_run(self.store, wanted, shared_offer(self.store, self.sources()), self._run_options())
        self._wake_workers()
        return run

    def check_name(self, name: str) -> None:
        check_known(self.store, self.sources, name)

    def retry(self, run: str) -> str | None:
        again = retry_run(self.store, run, self._run_options())
        self._wake_workers()
        return again

    def _run_options(self) -> RunOptions:
        return RunOptions(shared=True, queue_limit=self.policy.queue_limit)

    def _wake_workers(self) -> None:
        if self.wake:
            with FaultLogger("the run is queued, and will be handed out later").catching():
                reconcile(self.store, self.wake)


def service() -> Service:
    found: Service = current_app.extensions["service"]
    return found


def store() -> Database:
    return service().store


def request_parameters(**path: str) -> dict[str, list[str]]:
    """Returns the request's query parameters together with those in its path."""
    frozen = {"as_of": [format_iso(when)]} if (when := service().frozen_at) else {}
    return request.args.to_dict(flat=False) | frozen | {name: [value] for name, value in path.items()}


def question_of(kind: type[Q], **path: str) -> Q:
    question = read_question(kind, request_parameters(**path))
    for name in question.subjects_named:
        service().check_name(name)
    return question
