"""What the commands that build images do with them afterwards."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

import click

from crossver.app.queries.questions import ListTargets, RunAnswer
from crossver.app.runs.request import request_run
from crossver.app.targets import backfill as backfilling
from crossver.app.targets.backfill_all import arrears
from crossver.app.targets.images import Offer, listing_of, offer_of, record_offer, shared_offer
from crossver.cli import run_output
from crossver.cli.output import answer_to, warn
from crossver.cli.parts import Parts
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import listed
from crossver.domain.text.plurals import counted
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import FORMATS

ANY_AGE = datetime.min.replace(tzinfo=UTC)
"""As a build's `since`: an image that fits will do, but no stale one stands in for a build that fails."""

no_backfill = click.option("--no-backfill", is_flag=True, help="Do not run the kept reproducers on new targets.")


def print_offer(offer: Offer, chosen: Iterable[Target]) -> None:
    click.echo(FORMATS[ListTargets].printed(listing_of(offer, chosen), "text").text, nl=False)


def backfill(
    parts: Parts, built: Offer, chosen: Collection[Target], jobs: int | None, *, skip: bool, named: bool = True
) -> ExitCode:
    """Puts the images on record. A failed expectation is no failure of the command that brought a version."""
    record_offer(parts.store, built)
    owed = backfilling.request_for if named else arrears
    shared = parts.settings.broker_url
    offer = shared_offer(parts.store, parts.sources) if shared else offer_of(parts.runner, parts.sources)
    with parts.store.read() as tx:
        request = None if skip else owed(tx, set(chosen), offer.built)
    if not request:
        return ExitCode.DONE
    on = listed({target for selector in request.on for target in selector.select(chosen)}, offer.targets)
    click.echo(f"back-filling {counted(len(request.reproducers), 'kept reproducer')} on {on}", err=True)
    if shared:
        run = request_run(parts.store, request, offer, run_output.shared_terms(parts))
        run_output.hand_out(parts, run)
        click.echo(f'the workers have it; "crossver runs wait {run}" prints the answer', err=True)
        return ExitCode.DONE
    run = run_output.measure(parts, request, jobs)
    code = answer_to(parts, RunAnswer(run=run, fail_on=()), "text").code
    if code is not ExitCode.DONE:
        warn("some cells are not measured" if code is ExitCode.NOT_MEASURED else "some expectations fail there")
    click.echo(f'done; "crossver runs wait {run}" prints the answer, and "crossver changes" what is new', err=True)
    return ExitCode.NOT_MEASURED if code is ExitCode.NOT_MEASURED else ExitCode.DONE
