"""`doctor`."""

import click

from crossver.app.admin.doctor import examine
from crossver.cli import options
from crossver.cli.output import print_rendered
from crossver.domain.doctor import CheckState
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import laid_out
from crossver.render.reports.doctor import document, layout
from crossver.wiring import Wiring


@click.command()
@click.option(
    "--timeout",
    type=click.IntRange(1, 3600),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="How long a probe may take.",
)
@options.format
@click.pass_obj
def doctor(wiring: Wiring, timeout: int, format: str) -> ExitCode:
    """Probe this machine, the store and the service.

    Says how to mend what fails. Builds no image, and neither makes nor migrates a store. Exits 4 if a check fails.
    """
    checks = examine(wiring.probes(), timeout)
    print_rendered(laid_out(document, layout).printed(checks, format))
    return ExitCode.OWN_FAILURE if any(check.state is CheckState.FAILED for check in checks) else ExitCode.DONE
