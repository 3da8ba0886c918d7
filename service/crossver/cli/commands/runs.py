"""`runs`."""

from datetime import datetime
from pathlib import Path

import click

from crossver.app.queries.questions import ListRuns
from crossver.app.runs.finish import CANCELLED
from crossver.cli import options, run_output, summary_file
from crossver.cli.output import print_answer
from crossver.cli.signals import stop_on_signals
from crossver.domain.errors import StoppedError
from crossver.domain.text.plurals import counted
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring


@click.group(invoke_without_command=True)
@click.pass_context
def runs(context: click.Context) -> None:
    """List, follow, cancel and retry runs."""
    if not context.invoked_subcommand:
        context.invoke(list_)


@runs.command("list")
@click.option("--limit", type=click.IntRange(1, 10_000), default=20, show_default=True, metavar="N")
@options.as_of
@options.format
@click.pass_obj
def list_(wiring: Wiring, limit: int, as_of: datetime | None, format: str) -> ExitCode:
    """List the runs, newest first."""
    wiring.backend.end_lost_runs()
    return print_answer(wiring, ListRuns(limit=limit, as_of=as_of), format)


@runs.command()
@click.argument("run")
@options.fail_on
@options.run_format
@summary_file.summary
@options.full
@click.pass_obj
def wait(wiring: Wiring, run: str, fail_on: tuple[str, ...], format: str, summary: Path | None, full: bool) -> ExitCode:
    """Wait for a run to end, and print its answer. Ctrl-C leaves it running."""
    summary_file.check(summary)
    with stop_on_signals() as stop:
        wiring.backend.wait(run, stop)
    if stop.is_set():
        raise StoppedError(f'run {run} goes on; "crossver runs cancel {run}" would stop it')
    return run_output.print_run(wiring.backend, run, format, full, fail_on, summary)


@runs.command()
@click.argument("run")
@click.pass_obj
def cancel(wiring: Wiring, run: str) -> None:
    """Stop a run. What it has measured is kept."""
    left = wiring.backend.cancel(run, CANCELLED)
    click.echo(f"cancelled run {run}, with {counted(left, 'cell')} to go" if left else f"run {run} had already ended")


@runs.command()
@click.argument("run")
@options.detach
@options.jobs
@options.format
@options.full
@click.pass_obj
def retry(wiring: Wiring, run: str, detach: bool, jobs: int | None, format: str, full: bool) -> ExitCode:
    """Measure what a run left unmeasured, as a new run.

    Those are the cells that erred, and those that its killed command left.
    """
    with stop_on_signals() as stop:
        wiring.backend.wait_for_sign_of_life(run, stop)
        if stop.is_set():
            raise StoppedError("nothing was retried")
        again = wiring.backend.retry(run, detach=detach)
        if not again:
            click.echo(f"no cell erred in run {run}", err=True)
            return ExitCode.DONE
        if detach:
            return run_output.detach(wiring.backend, again, format)
        wiring.backend.complete(again, jobs, stop)
    return run_output.print_run(wiring.backend, again, format, full)
