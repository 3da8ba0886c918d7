"""What `targets add` and `targets build` do after building: list the targets, and back-fill them."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

import click

from crossver.app.queries.questions import ListTargets
from crossver.app.targets.backfill import request_for_targets, request_for_untried
from crossver.app.targets.images import Offer, listing_of, record_offer
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import listed
from crossver.domain.text.plurals import counted
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import FORMATS
from crossver.wiring import Wiring

ANY_AGE = datetime.min.replace(tzinfo=UTC)
"""With this `since`, a build accepts a matching image of any age, but never falls back on a stale one."""

no_backfill = click.option("--no-backfill", is_flag=True, help="Do not run the kept reproducers on new targets.")


def print_offer(offer: Offer, chosen: Iterable[Target]) -> None:
    click.echo(FORMATS[ListTargets].printed(listing_of(offer, chosen), "text").text, nl=False)


def backfill(
    wiring: Wiring, built: Offer, chosen: Collection[Target], jobs: int | None, *, skip: bool, named: bool = True
) -> ExitCode:
    """Records the images, and runs the kept reproducers on the chosen targets where they have no outcome."""
    record_offer(wiring.store, built)
    backend = wiring.backend.on_this_machine()
    offer = backend.offer(wiring.sources)
    request_for = request_for_targets if named else request_for_untried
    with wiring.store.read() as tx:
        request = None if skip else request_for(tx, set(chosen), offer)
    if not request:
        return ExitCode.DONE
    on = listed({target for selector in request.on for target in selector.select(chosen)}, offer.targets)
    click.echo(f"back-filling {counted(len(request.reproducers), 'kept reproducer')} on {on}", err=True)
    return backend.backfill(request, offer, jobs)
