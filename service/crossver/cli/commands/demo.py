"""`demo`."""

import click

from crossver.app.reproducers import loading
from crossver.cli import options
from crossver.cli.commands.service import announce
from crossver.cli.parts import Parts
from crossver.cli.run_output import measure, report
from crossver.domain.plans import Request
from crossver.render.exit_codes import ExitCode

_REPRODUCERS = ("catalogue/ls-garbage", "catalogue/spank-missing-image")
_TELLING_ROWS = {"HOOK": ("init_post_opt", "task_init")}


@click.command()
@click.option("--serve/--no-serve", default=True, help="Whether to serve the pages afterwards.")
@options.host
@options.port
@options.jobs
@click.pass_obj
def demo(parts: Parts, serve: bool, host: str, port: int, jobs: int | None) -> ExitCode:
    """Measure the headline reproducers, then serve the pages."""
    shipped = {reproducer.id: reproducer for reproducer in loading.catalogue()}
    run = measure(parts, Request([shipped[id] for id in _REPRODUCERS], params=_TELLING_ROWS), jobs)
    code = report(parts, run, "text")
    if serve:
        click.echo(err=True)
        parts.serve(host, port, jobs, announce, invite=True)
    return code
