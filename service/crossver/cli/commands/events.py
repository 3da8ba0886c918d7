"""`events`."""

from pathlib import Path

import click

from crossver.domain.errors import DamagedStoreError
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import printable
from crossver.domain.text.times import format_time
from crossver.render.exit_codes import ExitCode
from crossver.store.bundles.exporting import export_bundle
from crossver.store.bundles.importing import import_bundle
from crossver.store.events import integrity
from crossver.wiring import Wiring


@click.group()
def events() -> None:
    """Export, import, verify or rebuild the record."""


@events.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.pass_obj
def export(wiring: Wiring, file: Path) -> None:
    """Write the whole record to FILE. Any store can import that bundle."""
    written = export_bundle(wiring.store, file)
    click.echo(f"exported {counted(written.events, 'event')} and {counted(written.blobs, 'blob')}")


@events.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--redact", is_flag=True, help="Let the bundle's redactions remove what this store itself recorded.")
@click.pass_obj
def import_(wiring: Wiring, file: Path, redact: bool) -> None:
    """Merge the bundle FILE into the record. If any of it is invalid, nothing is imported."""
    merged = import_bundle(wiring.store, file, redact=redact)
    click.echo(f"imported {counted(merged.new, 'event')}; {merged.known:,} of the bundle's were already here")
    for each in merged.redactions:
        what = "some of its output" if each.outcomes else "it"
        click.echo(f"{each.reproducer}: the bundle redacts {what}, here too: {each.reason}", err=True)
    for id in merged.redefined:
        warning = "the bundle has a newer and different script, so this store's outcomes are stale until it is run"
        click.echo(f"{id}: {warning}", err=True)
    if merged.ahead:
        warning = "until then, they count as newer than what is measured here"
        click.echo(f"the bundle has events from the future, up to {format_time(merged.ahead)}; {warning}", err=True)


@events.command()
@click.pass_obj
def verify(wiring: Wiring) -> ExitCode:
    """Check every event, blob and projection. Exits 1 on damage."""
    try:
        if file := wiring.store_file:
            integrity.check_length(file)
        found = integrity.verify(wiring.store)
    except DamagedStoreError as damage:
        click.echo(printable(f"{damage}; restore it from a backup, or import a bundle into a new store"))
        return ExitCode.FAILED
    for fault in found.faults:
        click.echo(printable(fault))
    state = counted(len(found.faults), "fault") if found.faults else "all sound"
    click.echo(f"{counted(found.events, 'event')} and {counted(found.blobs, 'blob')}: {state}")
    return ExitCode.FAILED if found.faults else ExitCode.DONE


@events.command()
@click.pass_obj
def rebuild(wiring: Wiring) -> None:
    """Make the projections again from the log."""
    click.echo(f"rebuilt the projections from {counted(integrity.rebuild(wiring.store), 'event')}")
