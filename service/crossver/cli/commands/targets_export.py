"""`targets export`."""

import shlex
from functools import partial
from pathlib import Path

import click

from crossver.app.targets.exporting import check_destination, export_target, only_target, worth_building
from crossver.app.targets.images import build_for
from crossver.cli import progress
from crossver.cli.options import known_selectors
from crossver.cli.signals import stop_on_signals
from crossver.domain.targets.model import IMPLEMENTATIONS
from crossver.domain.targets.sources import DEFAULT_SOURCES, Source
from crossver.domain.text.quoting import printable, sized, visible_lines
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring


@click.command()
@click.argument("selector", metavar="SEL")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.pass_obj
def export(wiring: Wiring, selector: str, file: Path) -> ExitCode:
    """Write a target's image to a file, to use it elsewhere.

    \b
      crossver targets export slurm@24.11 slurm.tar
      crossver targets export slurm+site site.tar
    """
    on = known_selectors(wiring, [selector])
    check_destination(file)
    wiring.runner.check()
    with stop_on_signals() as stop:
        with progress.building() as report:
            offer = build_for(partial(worth_building, on), wiring.runner, wiring.sources, report, stop)
        # The version may be in a source that failed, so no choice among the others would be safe.
        if offer.failures:
            click.echo(visible_lines("\n".join(offer.failures.values())), err=True)
            return ExitCode.NOT_MEASURED
        target = only_target(on, offer.targets, offer.unbuilt)
        source = next(source for source in wiring.sources if source.name == target.source)
        with progress.building("exporting") as report:
            image = export_target(wiring.runner, source, target, file, report, stop)
    click.echo(printable(f"{file} holds {target.selector}, in {sized(file.stat().st_size)}."))
    for line in _uses(source, target.implementation, file, image):
        click.echo(printable(line))
    return ExitCode.DONE


def _uses(source: Source, implementation: str, file: Path, image: str) -> list[str]:
    name = f"{source.name}-copy" if any(each.name == source.name for each in DEFAULT_SOURCES) else source.name
    # `targets add` would take a leading ~ for a home.
    path = f"./{file}" if str(file).startswith("~") else str(file)
    needs = "" if implementation in IMPLEMENTATIONS else f" that declares the subject {implementation}"
    return [
        f"To measure it with another crossver{needs}:",
        f"  {shlex.join(['crossver', 'targets', 'add', name, '--image', f'oci-archive:{path}'])}",
        "To open a shell in it with docker, or likewise with podman:",
        # The file is redirected because podman takes a colon in a path for a separator.
        f"  docker load <{shlex.quote(path)}",
        f"  docker run --rm -it {image}",
    ]
