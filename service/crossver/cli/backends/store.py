"""What the local and the broker backend share: both open the store themselves.

Every query loads this module, so what only runs need is imported where it is used.
"""

import threading
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING
from uuid import UUID

from crossver.app.queries.questions import ListTargets, Question
from crossver.app.runs.abandoned import wait_for_sign_of_life
from crossver.app.runs.finish import cancel_run
from crossver.app.runs.request import RunOptions, progress_of, request_run
from crossver.app.targets.advice import with_advice
from crossver.app.targets.images import Offer, full_listing, shared_offer
from crossver.app.targets.subjects import check_known
from crossver.app.worker.reconcile import end_lost_runs, obstacles, reconcile
from crossver.cli.backends.interface import Backend, Renderer, RunArguments
from crossver.cli.output import warn
from crossver.domain.errors import ReadOnlyStoreError, StoreUnavailableError
from crossver.domain.events import Trigger
from crossver.domain.plans import Request
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.selectors import Selector, subject_among
from crossver.domain.targets.sources import Source
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import FORMATS, Printed
from crossver.render.json.documents import redaction_document
from crossver.render.json.shapes import Redaction
from crossver.wiring import Wiring

if TYPE_CHECKING:
    from crossver.app.rehearsals.generating import SiteFiles


class StoreBackend(Backend):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__()
        self._wiring = wiring

    @abstractmethod
    def offer(self, sources: Sequence[Source]) -> Offer:
        """Returns the targets that a run on these sources would find. It builds nothing."""

    @abstractmethod
    def backfill(self, request: Request, offer: Offer, concurrency: int | None) -> ExitCode:
        """Runs or queues a back-fill, and tells the user how to see its answer."""

    @abstractmethod
    def _start(self, request: Request, sources: Sequence[Source], trigger: Trigger, stop: threading.Event) -> str: ...

    @abstractmethod
    def _waker(self) -> Callable[[int], None]:
        """Returns the function that wakes a number of idle workers."""

    def on_this_machine(self, refusal: str = "") -> "StoreBackend":
        return self

    def renderer(self, question: Question[object]) -> Renderer:
        view = with_advice(question.answer(self._wiring.store), self._wiring.store, lambda: self._wiring.sources)
        return partial(FORMATS[type(question)].printed, view)

    def _look_up_subject(self, name: str) -> None:
        check_known(self._wiring.store, lambda: self._wiring.sources, name)

    def list_targets(self, on: Sequence[Selector], format: str) -> Printed:
        listing = full_listing(self._wiring.store, self.offer(self._wiring.sources), on)
        return FORMATS[ListTargets].printed(listing, format)

    def ask(self, one_off: Reproducer, on: Sequence[Selector], repeat: int, concurrency: int | None) -> str:
        return self.measure(Request([one_off], on, kept=False, repeat=repeat), concurrency)

    def run(self, arguments: RunArguments, concurrency: int | None) -> str:
        return self.measure(self._request_of(arguments), concurrency)

    def rehearse(self, site: "SiteFiles", old: Selector, new: Selector, concurrency: int | None) -> str:
        from crossver.app.rehearsals.generating import request_of

        return self.measure(request_of(site, old, new), concurrency)

    def measure(
        self,
        request: Request,
        concurrency: int | None,
        sources: Sequence[Source] = (),
        trigger: Trigger = Trigger.COMMAND,
    ) -> str:
        """Runs the request on these sources, or else on the declared ones. Returns the run's id once it has ended."""
        from crossver.cli.signals import stop_on_signals

        with stop_on_signals() as stop:
            request.check()
            self._wiring.store.check_writable()
            run = self._start(request, sources or self._wiring.sources, trigger, stop)
            self.complete(run, concurrency, stop)
        return run

    def queue(self, arguments: RunArguments) -> str:
        request = self._request_of(arguments)
        request.check()
        return self._queue(request, shared_offer(self._wiring.store, self._wiring.sources))

    def _request_of(self, arguments: RunArguments) -> Request:
        from crossver.app.reproducers import loading
        from crossver.app.reproducers.recalling import Recalled, recall

        if arguments.recorded:
            found = recall(self._wiring.store, arguments.names, fit=arguments.fit)
        else:
            loaded = loading.load(arguments.names, subject_among(arguments.on), self.check_subject, fit=arguments.fit)
            found = Recalled(loaded, kept=True)
        chosen = loading.tagged(found.reproducers, arguments.tags, arguments.skipped_tags)
        return Request(chosen, arguments.on, arguments.params, found.kept, arguments.repeat)

    def _queue(self, request: Request, offer: Offer, trigger: Trigger = Trigger.COMMAND) -> str:
        return request_run(self._wiring.store, request, offer, self._options_for_workers(trigger))

    def _options_for_workers(self, trigger: Trigger = Trigger.COMMAND) -> RunOptions:
        _ = self._wiring.broker  # A missing or wrong address is refused before anything is queued.
        return RunOptions(trigger, shared=True)

    def wake_workers(self, run: str) -> None:
        from crossver.app.worker.heartbeat import FaultLogger

        # The run is safe in the store, so a fault from here on only delays it.
        with FaultLogger("the run is queued, and beat will hand it out").catching():
            for obstacle in obstacles(self._wiring.store, run):
                warn(obstacle)
            reconcile(self._wiring.store, self._waker())

    def wait(self, run: str, stop: threading.Event) -> None:
        from crossver.app.runs.waiting import wait_for
        from crossver.cli import progress

        with progress.measuring(partial(progress_of, self._wiring.store, run)) as tick:
            wait_for(self._wiring.store, run, self._waker(), stop, tick)

    def wait_for_sign_of_life(self, run: str, stop: threading.Event) -> None:
        wait_for_sign_of_life(self._wiring.store, run, stop)

    def cancel(self, run: str, cause: str) -> int:
        return cancel_run(self._wiring.store, run, cause)

    def end_lost_runs(self) -> None:
        # A store on a full disk can still be read.
        with suppress(ReadOnlyStoreError, StoreUnavailableError):
            end_lost_runs(self._wiring.store)

    def keep(self, name: str, title: str | None) -> str:
        from crossver.app.admin import keeping

        return keeping.keep(self._wiring.store, name, title)

    def unkeep(self, name: str) -> str:
        from crossver.app.admin import keeping

        return keeping.unkeep(self._wiring.store, name)

    def add_note(self, outcome: UUID, text: str, link: str) -> UUID:
        from crossver.app.admin import notes

        return notes.add_note(self._wiring.store, outcome, text, link).id

    def withdraw_note(self, note: UUID) -> None:
        from crossver.app.admin import notes

        notes.withdraw_note(self._wiring.store, note)

    def retract(self, outcome: UUID, reason: str) -> Sequence[UUID]:
        from crossver.app.admin import retractions

        return retractions.retract(self._wiring.store, outcome, reason)

    def redact(self, what: str | UUID, reason: str, *, dry_run: bool) -> Redaction:
        from crossver.app.admin import redacting

        return redaction_document(
            (redacting.preview if dry_run else redacting.redact)(self._wiring.store, what, reason)
        )
