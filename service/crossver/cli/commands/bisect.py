"""`bisect`."""

from collections.abc import Sequence

import click

from crossver.app.reproducers.recalling import load_or_recall
from crossver.app.targets import bisecting
from crossver.cli import options
from crossver.cli.output import print_rendered
from crossver.config import retired_names
from crossver.domain.errors import InputError
from crossver.domain.events import Trigger
from crossver.domain.plans import Request
from crossver.domain.targets.selectors import Selector, subject_among
from crossver.domain.targets.sources import Source
from crossver.domain.text.quoting import quoted
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import laid_out
from crossver.render.reports.bisect import document, layout
from crossver.wiring import Wiring

_REPEAT = 2
"""Each cell is measured twice, so that chance is less often taken for a boundary."""


@click.command()
@click.argument("name", metavar="PATH|NAME")
@options.on
@options.param
@click.option("--all", "every", is_flag=True, help="Try every version, not only those that the search needs.")
@options.fit
@options.jobs
@options.format
@click.pass_obj
def bisect(
    wiring: Wiring,
    name: str,
    on: list[Selector],
    params: dict[str, tuple[str, ...]],
    every: bool,
    fit: bool,
    jobs: int | None,
    format: str,
) -> ExitCode:
    """Find the versions between which a reproducer's behaviour changes.

    Searches all that "crossver targets available" lists, and builds only what it needs.
    Exits 3 if a version had to be stepped over.
    """
    named = load_or_recall(lambda: wiring.store, name, subject_among(on), wiring.backend.check_subject, fit=fit)
    if len(named.reproducers) > 1:
        raise InputError(f"{quoted(name)} holds {len(named.reproducers)} reproducers; bisect one at a time")
    request, backend = Request(named.reproducers, on, params, named.kept, _REPEAT), wiring.backend.on_this_machine()

    def measure(request: Request, sources: Sequence[Source]) -> str:
        return backend.measure(request, jobs, sources, Trigger.BISECT)

    found = bisecting.bisect(
        wiring.store,
        request,
        wiring.sources,
        backend.offer,
        wiring.labels_of,
        measure,
        every=every,
        retired=retired_names(wiring.settings),
    )
    print_rendered(laid_out(document, layout).printed(found, format))
    return ExitCode.NOT_MEASURED if found.incomplete else ExitCode.DONE
