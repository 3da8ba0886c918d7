"""`targets available`."""

from collections.abc import Sequence

import click

from crossver.app.targets.available import available
from crossver.app.targets.images import Offer, offer_of, shared_offer
from crossver.cli import options
from crossver.cli.output import show_printed
from crossver.cli.parts import Parts
from crossver.config import retired_names
from crossver.domain.targets.selectors import Selector
from crossver.domain.targets.sources import Source
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import laid_out
from crossver.render.reports.available import document, layout


@click.command("available")
@click.argument("on", metavar="[SEL]...", nargs=-1, callback=options.selectors)
@options.format
@click.pass_obj
def list_available(parts: Parts, on: list[Selector], format: str) -> ExitCode:
    """List the sources' targets, and the other versions that conda-forge and PyPI hold of them.

    Builds nothing. Exits 3 if a registry does not answer, or a selector names nothing.
    """
    found = available(offer_here(parts, parts.sources), on, parts.labels_of, retired_names(parts.settings))
    return show_printed(laid_out(document, layout, gaps=lambda view: view.gaps).printed(found, format))


def offer_here(parts: Parts, sources: Sequence[Source]) -> Offer:
    return shared_offer(parts.store, sources) if parts.settings.broker_url else offer_of(parts.runner, sources)
