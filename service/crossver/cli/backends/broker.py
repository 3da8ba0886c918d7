"""The backend for CROSSVER_BROKER_URL: the command queues cells in the store, and workers measure them."""

import threading
from collections.abc import Callable, Sequence

import click

from crossver.app.runs.request import retry_run
from crossver.app.targets.images import Offer, shared_offer
from crossver.cli.backends.store import StoreBackend
from crossver.domain.events import Trigger
from crossver.domain.plans import Request
from crossver.domain.targets.sources import Source
from crossver.render.exit_codes import ExitCode


class BrokerBackend(StoreBackend):
    def offer(self, sources: Sequence[Source]) -> Offer:
        return shared_offer(self._wiring.store, sources)

    def backfill(self, request: Request, offer: Offer, concurrency: int | None) -> ExitCode:
        run = self._queue(request, offer)
        self.wake_workers(run)
        click.echo(f'the workers have it; "crossver runs wait {run}" prints the answer', err=True)
        return ExitCode.DONE

    def retry(self, run: str, *, detach: bool) -> str | None:
        return retry_run(self._wiring.store, run, self._options_for_workers())

    def _start(self, request: Request, sources: Sequence[Source], trigger: Trigger, stop: threading.Event) -> str:
        return self._queue(request, self.offer(sources), trigger)

    def _waker(self) -> Callable[[int], None]:
        return self._wiring.broker.wake
