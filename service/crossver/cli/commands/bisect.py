"""`bisect`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import click

from crossver.app.reproducers import loading
from crossver.app.runs.submissions import recall
from crossver.app.targets import bisecting
from crossver.cli import options, run_output
from crossver.cli.commands.targets_available import offer_here
from crossver.cli.output import show_printed
from crossver.cli.parts import Parts
from crossver.cli.subjects import name_check
from crossver.config import retired_names
from crossver.domain.errors import InputError, UnknownNameError
from crossver.domain.events import Trigger
from crossver.domain.plans import Request
from crossver.domain.targets.selectors import Selector, subject_among
from crossver.domain.targets.sources import Source
from crossver.domain.text.quoting import quoted
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import laid_out
from crossver.render.reports.bisect import document, layout

_REPEAT = 2
"""So that chance is less often taken for a boundary."""


@click.command()
@click.argument("name", metavar="PATH|NAME")
@options.on
@options.param
@click.option("--all", "every", is_flag=True, help="Try every version, not only those that the search needs.")
@options.jobs
@options.format
@click.pass_obj
def bisect(
    parts: Parts,
    name: str,
    on: list[Selector],
    params: dict[str, tuple[str, ...]],
    every: bool,
    jobs: int | None,
    format: str,
) -> ExitCode:
    """Find the versions between which a reproducer's behaviour changes.

    Searches all that "crossver targets available" lists, and builds only what it needs.
    Exits 3 if a version had to be stepped over.
    """

    def measure(request: Request, sources: Sequence[Source]) -> str:
        return run_output.measure(parts, request, jobs, sources, Trigger.BISECT)

    request = replace(_request_for(parts, name, on), params=params, repeat=_REPEAT)
    offer_of = partial(offer_here, parts)
    found = bisecting.bisect(
        parts.store,
        request,
        parts.sources,
        offer_of,
        parts.labels_of,
        measure,
        every=every,
        retired=retired_names(parts.settings),
    )
    show_printed(laid_out(document, layout).printed(found, format))
    return ExitCode.NOT_MEASURED if found.incomplete else ExitCode.DONE


def _request_for(parts: Parts, name: str, on: list[Selector]) -> Request:
    try:
        request = Request(loading.load([name], subject_among(on), name_check(parts)), on)
    except UnknownNameError as unknown:
        try:
            recalled = recall(parts.store, [name])
        except UnknownNameError:
            raise unknown from None
        request = Request(recalled.reproducers, on, kept=recalled.kept)
    if len(request.reproducers) > 1:
        raise InputError(f"{quoted(name)} holds {len(request.reproducers)} reproducers; bisect one at a time")
    return request
