"""`serve`, `site`, `worker`, `beat` and `migrate`."""

from datetime import datetime
from pathlib import Path

import click

from crossver.app.worker.heartbeat import is_alive_here
from crossver.cli import options
from crossver.cli.signals import stop_on_signals
from crossver.domain.targets.selectors import Selector
from crossver.domain.text.quoting import printable
from crossver.logs import log_for_a_service
from crossver.render.exit_codes import ExitCode
from crossver.store.work.heartbeats import Role
from crossver.wiring import Wiring

_check = click.option("--check", is_flag=True, help="Start nothing; exit 0 if one is running on this host, or else 1.")


@click.command()
@options.host
@options.port
@click.option(
    "--schedule",
    is_flag=True,
    help="Also run the schedules, as beat does. Without a broker, their cells are measured here.",
)
@options.jobs
@click.pass_obj
def serve(wiring: Wiring, host: str, port: int, schedule: bool, jobs: int | None) -> None:
    """Serve the pages and the API.

    With CROSSVER_TOKEN set, whoever has it may submit scripts. Without a broker, this process measures them.
    """
    log_for_a_service()
    wiring.serve(host, port, jobs, announce, schedule=schedule)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@options.as_of
@click.pass_obj
def site(wiring: Wiring, folder: Path, as_of: datetime | None) -> None:
    """Write the pages as static files."""
    click.echo(f"wrote {wiring.write_site(folder, as_of):,} files; start at {printable(str(folder / 'index.html'))}")


def announce(url: str) -> None:
    click.echo(f"The pages are at {url} (Ctrl-C stops them)", err=True)


@click.command()
@click.option("--concurrency", type=click.IntRange(1, 256), metavar="N", help=options.JOBS_HELP)
@options.on
@_check
@click.pass_obj
def worker(wiring: Wiring, concurrency: int | None, on: list[Selector], check: bool) -> ExitCode:
    """Measure the cells that others queue. Needs CROSSVER_BROKER_URL."""
    if check:
        return _report_liveness(wiring, Role.WORKER)
    log_for_a_service()
    wiring.run_celery_worker(concurrency, on)
    return ExitCode.DONE


@click.command()
@_check
@click.pass_obj
def beat(wiring: Wiring, check: bool) -> ExitCode:
    """Start scheduled runs, and send notifications. It also wakes workers for what is overdue."""
    if check:
        return _report_liveness(wiring, Role.BEAT)
    log_for_a_service()
    with stop_on_signals() as stop, wiring.running_beat(wiring.broker.wake):
        stop.wait()
    return ExitCode.DONE


@click.command()
@click.pass_obj
def migrate(wiring: Wiring) -> None:
    """Make the store, or bring it up to date. Every other command does so too."""
    if wiring.store.outdated:
        wiring.store.check_writable()
    click.echo(f"the store at {wiring.store} is up to date")


def _report_liveness(wiring: Wiring, role: Role) -> ExitCode:
    alive = is_alive_here(wiring.store, role)
    click.echo(f"{'a' if alive else 'no'} {role} is alive on this host")
    return ExitCode.DONE if alive else ExitCode.FAILED
