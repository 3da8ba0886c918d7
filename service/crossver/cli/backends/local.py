"""The backend with no broker and no service: the command builds the images and measures the cells itself."""

import threading
from collections.abc import Callable, Sequence
from functools import partial

import click

from crossver.app.queries.questions import RunAnswer
from crossver.app.runs.request import RunOptions, progress_of, request_run, retry_run
from crossver.app.targets.images import Offer, build_for, offer_of
from crossver.cli.backends.store import StoreBackend
from crossver.cli.output import warn
from crossver.domain.errors import StoreError, StoreUnavailableError
from crossver.domain.events import Trigger
from crossver.domain.plans import Request
from crossver.domain.targets.sources import Source
from crossver.render.exit_codes import ExitCode


class LocalBackend(StoreBackend):
    def offer(self, sources: Sequence[Source]) -> Offer:
        return offer_of(self._wiring.runner, sources)

    def backfill(self, request: Request, offer: Offer, concurrency: int | None) -> ExitCode:
        run = self.measure(request, concurrency)
        code = self.answer(RunAnswer(run=run, fail_on=()), "text").code
        if code is not ExitCode.DONE:
            warn("some cells are not measured" if code is ExitCode.NOT_MEASURED else "some expectations fail there")
        click.echo(f'done; "crossver runs wait {run}" prints the answer, and "crossver changes" what is new', err=True)
        # A failed expectation is not a failure of the command that added a version.
        return ExitCode.NOT_MEASURED if code is ExitCode.NOT_MEASURED else ExitCode.DONE

    def retry(self, run: str, *, detach: bool) -> str | None:
        return retry_run(self._wiring.store, run, self._options_for_workers() if detach else RunOptions())

    def _start(self, request: Request, sources: Sequence[Source], trigger: Trigger, stop: threading.Event) -> str:
        from crossver.cli import progress

        self.end_lost_runs()
        self._wiring.runner.check()
        with progress.building() as report:
            offer = build_for(request.among(sources).all_targets, self._wiring.runner, sources, report, stop)
        return request_run(self._wiring.store, request, offer, RunOptions(trigger))

    def _measure_or_wait(self, run: str, concurrency: int | None, stop: threading.Event) -> None:
        from crossver.cli import progress

        with progress.measuring(partial(progress_of, self._wiring.store, run)) as tick:
            try:
                self._wiring.measure_in_threads(run, concurrency, stop, tick)
            except StoreUnavailableError as error:
                raise StoreError(f'{error}; once it works, "crossver runs retry {run}" measures the rest') from None

    def _waker(self) -> Callable[[int], None]:
        return lambda count: None
