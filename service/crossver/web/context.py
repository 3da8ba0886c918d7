"""Gives routes the store, the service's settings, and the question that a request asks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

from flask import current_app, request

from crossver.app.queries.parameters import Q, read_question
from crossver.app.queries.questions import Question
from crossver.app.runs.duplicates import run_id_for
from crossver.app.runs.request import RunOptions, request_run, retry_run
from crossver.app.runs.submissions import Submission, request_of
from crossver.app.targets.advice import with_advice
from crossver.app.targets.images import Offer, shared_offer
from crossver.app.targets.subjects import check_known
from crossver.app.worker.heartbeat import FaultLogger
from crossver.app.worker.reconcile import reconcile
from crossver.domain.plans import Request
from crossver.domain.targets.sources import Source
from crossver.domain.text.times import format_iso
from crossver.store.database import Database
from crossver.web.policy import Policy

View = TypeVar("View")


@dataclass(frozen=True, slots=True)
class Service:
    store: Database
    policy: Policy
    sources: Callable[[], Sequence[Source]]
    wake: Callable[[int], None] | None
    frozen_at: datetime | None
    """When the pages are written as static files, this is the time that they show. A running service has None."""

    def offer(self) -> Offer:
        return shared_offer(self.store, self.sources())

    def submit(self, submission: Submission, run: str | None = None) -> str:
        return self.start(request_of(self.store, submission, self.check_name), run)

    def start(self, wanted: Request, run: str | None) -> str:
        """If a run with the id `run` is there already, it is returned and nothing more is queued."""
        wanted.check()
        run = request_run(self.store, wanted, self.offer(), self._run_options(run))
        self._wake_workers()
        return run

    def check_name(self, name: str) -> None:
        check_known(self.store, self.sources, name)

    def retry(self, run: str, again: str | None = None) -> str | None:
        again = retry_run(self.store, run, self._run_options(again))
        self._wake_workers()
        return again

    def _run_options(self, run: str | None) -> RunOptions:
        options = RunOptions(shared=True, queue_limit=self.policy.queue_limit)
        return replace(options, run=run) if run else options

    def _wake_workers(self) -> None:
        if self.wake:
            with FaultLogger("the run is queued, and will be handed out later").catching():
                reconcile(self.store, self.wake)


def service() -> Service:
    found: Service = current_app.extensions["service"]
    return found


def store() -> Database:
    return service().store


def form_fields() -> list[tuple[str, str]]:
    """Returns what a form sent, without the secrets that prove who sent it."""
    return [(name, value) for name, value in request.form.items(multi=True) if name not in ("csrf", "token")]


def run_of_form() -> str | None:
    """Returns the id for the run that this form asks for, which is the same if the form is sent twice."""
    return run_id_for(store(), ascii([request.path, form_fields()]).encode()) if "shown_at" in request.form else None


def request_parameters(**path: str) -> dict[str, list[str]]:
    """Returns the request's query parameters together with those in its path."""
    frozen = {"as_of": [format_iso(when)]} if (when := service().frozen_at) else {}
    return request.args.to_dict(flat=False) | frozen | {name: [value] for name, value in path.items()}


def advised(view: View) -> View:
    """Static pages get no advice, since their reader has other sources."""
    return view if service().frozen_at else with_advice(view, store(), service().sources)


def answer_to(kind: type[Question[View]], **path: str) -> View:
    return advised(question_of(kind, **path).answer(store()))


def question_of(kind: type[Q], **path: str) -> Q:
    question = read_question(kind, request_parameters(**path))
    for name in question.subjects_named:
        service().check_name(name)
    return question
