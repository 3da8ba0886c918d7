"""`demo`."""

import click

from crossver.app.reproducers import loading
from crossver.cli import options
from crossver.cli.commands.service import announce
from crossver.cli.run_output import print_run
from crossver.domain.plans import Request
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring

_REPRODUCERS = ("catalogue/ls-garbage", "catalogue/spank-missing-image")
_DEMO_ROWS = {"HOOK": ("init_post_opt", "task_init")}


@click.command()
@click.option("--serve/--no-serve", default=True, help="Whether to serve the pages afterwards.")
@options.host
@options.port
@options.jobs
@click.pass_obj
def demo(wiring: Wiring, serve: bool, host: str, port: int, jobs: int | None) -> ExitCode:
    """Measure the headline reproducers, then serve the pages."""
    shipped = {reproducer.id: reproducer for reproducer in loading.catalogue()}
    backend = wiring.backend.on_this_machine()
    run = backend.measure(Request([shipped[id] for id in _REPRODUCERS], params=_DEMO_ROWS), jobs)
    code = print_run(backend, run, "text")
    if serve:
        click.echo(err=True)
        wiring.serve(host, port, jobs, announce, invite=True)
    return code
