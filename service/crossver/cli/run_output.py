"""What the commands that start or follow a run have in common."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from crossver.app.queries.questions import RunAnswer
from crossver.app.runs.fail_on import FailOn
from crossver.app.runs.finish import cancel_run
from crossver.app.runs.request import RunOptions, progress_of, request_run
from crossver.app.runs.waiting import wait_for
from crossver.app.targets.images import build_for, shared_offer
from crossver.app.worker.heartbeat import FaultLogger
from crossver.app.worker.reconcile import end_lost_runs, obstacles, reconcile
from crossver.cli import progress, summary_file
from crossver.cli.output import answer_to, print_answer, warn
from crossver.cli.parts import Parts
from crossver.cli.signals import stop_on_signals
from crossver.domain.errors import InputError, StoppedError
from crossver.domain.events import Trigger
from crossver.domain.plans import Request
from crossver.domain.targets.sources import Source
from crossver.domain.text.plurals import counted
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import json_text
from crossver.render.json.documents import SCHEMA

_INTERRUPTED = "its command was interrupted"

fail_on = click.option(
    "--fail-on",
    type=click.Choice([gate.value for gate in FailOn]),
    multiple=True,
    help="Exit 1 if a node drains, if versions differ, or if a cell has changed.",
)


def measure(
    parts: Parts, request: Request, jobs: int | None, sources: Sequence[Source] = (), trigger: Trigger = Trigger.COMMAND
) -> str:
    """On these sources, or else the declared ones. Returns the run's id, once it has ended."""
    with stop_on_signals() as stop:
        if parts.settings.broker_url:
            run = request_shared(parts, request, sources, trigger)
        else:
            run = _request_own(parts, request, sources or parts.sources, trigger, stop)
        see_through(parts, run, jobs, stop)
    return run


def request_shared(
    parts: Parts, request: Request, sources: Sequence[Source] = (), trigger: Trigger = Trigger.COMMAND
) -> str:
    request.check()
    offer = shared_offer(parts.store, sources or parts.sources)
    return request_run(parts.store, request, offer, replace(shared_terms(parts), trigger=trigger))


def shared_terms(parts: Parts) -> RunOptions:
    _ = parts.broker  # A missing or wrong address is refused before anything is queued.
    return RunOptions(shared=True)


def _request_own(
    parts: Parts, request: Request, sources: Sequence[Source], trigger: Trigger, stop: threading.Event
) -> str:
    request.check()
    end_lost_runs(parts.store)
    parts.runner.check()
    with progress.building() as report:
        offer = build_for(request.all_targets, parts.runner, sources, report, stop)
    return request_run(parts.store, request, offer, RunOptions(trigger))


def see_through(parts: Parts, run: str, jobs: int | None, stop: threading.Event | None = None) -> None:
    """A run that this command asked for. Ctrl-C cancels it."""
    with nullcontext(stop) if stop else stop_on_signals() as stop:
        if parts.settings.url or parts.settings.broker_url:
            follow(parts, run, stop)
        else:
            with progress.measuring(partial(progress_of, parts.store, run)) as tick:
                parts.work_through(run, jobs, stop, tick)
    if stop.is_set():
        owed = parts.remote.cancel(run) if parts.settings.url else cancel_run(parts.store, run, _INTERRUPTED)
        raise StoppedError(f"stopped with {counted(owed, 'cell')} to go; what was measured is kept")


def follow(parts: Parts, run: str, stop: threading.Event) -> None:
    if parts.settings.url:
        parts.remote.wait_for(run, stop)
        return
    wake = parts.broker.wake if parts.settings.broker_url else lambda count: None
    with progress.measuring(partial(progress_of, parts.store, run)) as tick:
        wait_for(parts.store, run, wake, stop, tick)


def announce(run: str, format: str) -> ExitCode:
    click.echo(json_text({"schema": SCHEMA, "run": run}).rstrip() if format == "json" else run)
    return ExitCode.DONE


def leave(parts: Parts, run: str, format: str) -> ExitCode:
    announce(run, format)
    hand_out(parts, run)
    return ExitCode.DONE


def hand_out(parts: Parts, run: str) -> None:
    """The run is safe in the store, so a fault from here on only delays it."""
    with FaultLogger("the run is queued, and beat will hand it out").noted():
        for obstacle in obstacles(parts.store, run):
            warn(obstacle)
        reconcile(parts.store, parts.broker.wake)


def report(
    parts: Parts, run: str, format: str, full: bool = False, gates: Sequence[str] = (), summary: Path | None = None
) -> ExitCode:
    question = RunAnswer(run=run, fail_on=gates)
    code = print_answer(parts, question, format, full)
    if summary:
        summary_file.append(summary, answer_to(parts, question, "markdown").text, run)
    return code


def refuse_to_detach(format: str, gates: Sequence[str], summary: Path | None) -> None:
    """If an option needs the answer."""
    for option, given in (("--fail-on", gates), ("--format junit", format == "junit"), ("--summary", summary)):
        if given:
            raise InputError(f'--detach does not wait for the answer; give {option} to "crossver runs wait" instead')
