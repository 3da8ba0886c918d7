"""`targets`."""

from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import click

from crossver.app.targets.advice import advised
from crossver.app.targets.images import Offer, build_for, build_into, collect, offer_of
from crossver.cli import options, progress
from crossver.cli.backfill import ANY_AGE, backfill, no_backfill, print_offer
from crossver.cli.commands.targets_add import add
from crossver.cli.commands.targets_available import list_available
from crossver.cli.commands.targets_export import export
from crossver.cli.options import known_selector, known_selectors
from crossver.cli.output import print_rendered
from crossver.cli.signals import stop_on_signals
from crossver.domain.errors import InputError
from crossver.domain.outcomes.cells import Gap
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import Selector, select, sparing
from crossver.domain.targets.sources import CleanupResult, on_demand_among
from crossver.domain.text.quoting import printable, quoted, visible_lines
from crossver.domain.text.times import parse_duration
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring


@click.group()
def targets() -> None:
    """List, add and build the versions that can be measured."""


@targets.command("list")
@click.argument("selectors", metavar="[SEL]...", nargs=-1)
@options.format
@click.pass_obj
def list_(wiring: Wiring, selectors: tuple[str, ...], format: str) -> None:
    """List the targets, and whether their images are built.

    With a broker, it lists those that the workers have measured.

    Until its image is built, a target shows only the series that its source expects.
    """
    on = known_selectors(wiring, selectors)
    print_rendered(wiring.backend.list_targets(on, format))


@targets.command()
@click.argument("names", metavar="[SEL|SOURCE]...", nargs=-1)
@click.option("--refresh", is_flag=True, help="Build them again, from what their sources hold now.")
@no_backfill
@options.jobs
@click.pass_obj
def build(wiring: Wiring, names: tuple[str, ...], refresh: bool, no_backfill: bool, jobs: int | None) -> ExitCode:
    """Build the images of these targets or sources.

    With no names, it builds all that are not on demand.

    The kept reproducers then run on the targets that are new to them. Runs under way keep the images they have.
    """
    declared = wiring.sources
    sources = {source.name for source in declared}.intersection(names)
    on_demand = on_demand_among(declared)
    selectors = sparing(known_selectors(wiring, (name for name in names if name not in sources)), on_demand)
    same_name = []
    for name in sources:
        with suppress(InputError):
            same_name.append(known_selector(wiring, name))

    def choose(offered: Collection[Target], unbuilt: Collection[Target]) -> list[Target]:
        selected = select([*selectors, *sparing(same_name, on_demand)], offered, unbuilt=unbuilt)
        return [t for t in offered if (t in selected or t.source in sources if names else t.source not in on_demand)]

    wiring.runner.check()
    with stop_on_signals() as stop, progress.building() as report:
        if refresh:
            offer = offer_of(wiring.runner, declared)
            sources |= {target.source for target in choose(offer.targets, offer.unbuilt)}
            unmatched = _unmatched(selectors, offer)
            build_into(offer, sources, wiring.runner, report, stop, since=datetime.now(UTC))
        else:
            offer = build_for(choose, wiring.runner, declared, report, stop, ANY_AGE)
            unmatched = _unmatched(selectors, offer)
    chosen = choose(offer.targets, offer.unbuilt)
    print_offer(offer, chosen)
    for failure in (*offer.failures.values(), *(_not_offered(selector, offer) for selector in unmatched)):
        click.echo(visible_lines(failure), err=True)
    code = backfill(wiring, offer, chosen, jobs, skip=no_backfill, named=bool(names))
    return ExitCode.NOT_MEASURED if offer.failures or unmatched else code


def _unmatched(selectors: list[Selector], offer: Offer) -> list[Selector]:
    return [selector for selector in selectors if not selector.select(offer.targets, unbuilt=offer.unbuilt)]


def _not_offered(selector: Selector, offer: Offer) -> str:
    return f"no source offers {selector}\n  {advised(Gap(str(selector)), offer).next_step}".rstrip()


def _duration(context: click.Context, option: click.Parameter, text: str) -> timedelta:
    if (duration := parse_duration(text)) is None:
        raise click.BadParameter(f"{quoted(text)} is not a length of time; write one like 0, 12h or 7d")
    return duration


@targets.command()
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@click.option(
    "--grace",
    default="7d",
    show_default=True,
    metavar="TIME",
    callback=_duration,
    help="Keep the images that were still of use within this time.",
)
@click.pass_obj
def gc(wiring: Wiring, dry_run: bool, grace: timedelta) -> ExitCode:
    """Remove the images that no source would use now.

    An image that a command or a run is using stays, and so does any folder that crossver did not make.
    """
    results = []
    for leftover in collect(wiring.store, wiring.runner, wiring.sources, grace, dry_run=dry_run):
        results.append(leftover.result)
        verb = "would remove" if dry_run else "removed"
        line = (
            f"{verb} {leftover.path}"
            if leftover.result is CleanupResult.REMOVED
            else f"kept {leftover.path}: {leftover.result}"
        )
        click.echo(printable(f"{line} ({leftover.cause})" if leftover.cause else line))
    if not results:
        click.echo("nothing to remove")
    return ExitCode.OWN_FAILURE if CleanupResult.FAILED in results else ExitCode.DONE


targets.add_command(add)
targets.add_command(list_available)
targets.add_command(export)
