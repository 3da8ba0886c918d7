"""`targets available`."""

import click

from crossver.app.targets.available import available
from crossver.cli import options
from crossver.cli.output import print_rendered
from crossver.config import retired_names
from crossver.domain.targets.selectors import Selector
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import laid_out
from crossver.render.reports.available import document, layout
from crossver.wiring import Wiring


@click.command("available")
@click.argument("on", metavar="[SEL]...", nargs=-1, callback=options.selectors)
@options.format
@click.pass_obj
def list_available(wiring: Wiring, on: list[Selector], format: str) -> ExitCode:
    """List the versions on offer, and how to add each.

    Those are the sources' targets, and the other versions that conda-forge and PyPI hold of them.

    Builds nothing. Exits 3 if a registry does not answer, or a selector names nothing.
    """
    offer = wiring.backend.on_this_machine().offer(wiring.sources)
    found = available(offer, on, wiring.labels_of, retired_names(wiring.settings))
    return print_rendered(laid_out(document, layout, gaps=lambda view: view.gaps).printed(found, format))
