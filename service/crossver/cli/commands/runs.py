"""`runs`."""

from datetime import datetime
from pathlib import Path

import click

from crossver.app.queries.questions import ListRuns
from crossver.app.runs.finish import CANCELLED, cancel_run
from crossver.app.runs.request import RunOptions, retry_run
from crossver.app.worker.reconcile import end_lost_runs
from crossver.cli import options, run_output, summary_file
from crossver.cli.output import print_answer
from crossver.cli.parts import Parts
from crossver.cli.signals import stop_on_signals
from crossver.domain.errors import StoppedError
from crossver.domain.text.plurals import counted
from crossver.render.exit_codes import ExitCode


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
def list_(parts: Parts, limit: int, as_of: datetime | None, format: str) -> ExitCode:
    """List the runs, newest first."""
    if not parts.settings.url:
        end_lost_runs(parts.store)
    return print_answer(parts, ListRuns(limit=limit, as_of=as_of), format)


@runs.command()
@click.argument("run")
@run_output.fail_on
@options.run_format
@summary_file.summary
@options.full
@click.pass_obj
def wait(parts: Parts, run: str, fail_on: tuple[str, ...], format: str, summary: Path | None, full: bool) -> ExitCode:
    """Wait for a run to end, and print its answer. Ctrl-C leaves it running."""
    summary_file.check(summary)
    with stop_on_signals() as stop:
        run_output.follow(parts, run, stop)
    if stop.is_set():
        raise StoppedError(f'run {run} goes on; "crossver runs cancel {run}" would stop it')
    return run_output.report(parts, run, format, full, fail_on, summary)


@runs.command()
@click.argument("run")
@click.pass_obj
def cancel(parts: Parts, run: str) -> None:
    """Stop a run. What it has measured is kept."""
    owed = parts.remote.cancel(run) if parts.settings.url else cancel_run(parts.store, run, CANCELLED)
    click.echo(f"cancelled run {run}, with {counted(owed, 'cell')} to go" if owed else f"run {run} had already ended")


@runs.command()
@click.argument("run")
@options.detach
@options.jobs
@options.format
@options.full
@click.pass_obj
def retry(parts: Parts, run: str, detach: bool, jobs: int | None, format: str, full: bool) -> ExitCode:
    """Measure the cells that erred in a run, as a new run."""
    with stop_on_signals() as stop:
        if parts.settings.url:
            again = parts.remote.retry(run)
        else:
            again = retry_run(
                parts.store,
                run,
                run_output.shared_terms(parts) if detach or parts.settings.broker_url else RunOptions(),
            )
        if not again:
            click.echo(f"no cell erred in run {run}", err=True)
            return ExitCode.DONE
        if detach:
            return run_output.announce(again, format) if parts.settings.url else run_output.leave(parts, again, format)
        run_output.see_through(parts, again, jobs, stop)
    return run_output.report(parts, again, format, full)
