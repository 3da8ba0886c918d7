"""`targets add`."""

import os
import shlex
from pathlib import Path
from typing import Any

import click

from crossver.app.targets.images import Offer, build_into
from crossver.cli import options, progress
from crossver.cli.backfill import ANY_AGE, backfill, no_backfill, print_offer
from crossver.cli.signals import stop_on_signals
from crossver.config import add_source, with_source
from crossver.domain.targets.compiled import lacks
from crossver.domain.targets.sources import ARCHIVES, REMOTE_REPOSITORY
from crossver.domain.text.quoting import printable, visible_lines
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring

_EXISTING_PATH = click.Path(exists=True, readable=True)
_EXISTING_FILE = click.Path(exists=True, dir_okay=False)


@click.command()
@click.argument("name")
@click.option("--suite", metavar="SUITE", help="Start from a Debian or Ubuntu suite.")
@click.option("--mirror", metavar="URL", help="The suite's mirror.")
@click.option("--image", metavar="REF", help="Start from an image: NAME:TAG, oci-archive:FILE, podman:NAME and so on.")
@click.option("--rootfs", type=_EXISTING_PATH, help="Start from a root file system, as a folder or a tar.")
@click.option("--containerfile", type=_EXISTING_FILE, help="Start from what this builds.")
@click.option("--base", metavar="SOURCE", help="Start from another source's image.  [default: bookworm]")
@click.option("--package", "packages", multiple=True, metavar="NAME", help="Add a package of the distribution.")
@click.option("--debs", type=click.Path(exists=True, file_okay=False), help="Add the .deb files in this folder.")
@click.option("--conda", multiple=True, metavar="SPEC", help="Add a package of conda-forge, as in coreutils=9.3.")
@click.option("--pypi", multiple=True, metavar="SPEC", help="Add a package of PyPI, as in easybuild==5.*.")
@click.option("--file", "files", multiple=True, type=_EXISTING_PATH, help="A file or folder that the setup needs.")
@click.option("--setup", metavar="COMMANDS", help="Shell commands to run last, as the image's root.")
@click.option("--tree", type=_EXISTING_PATH, help="Compile the source code in this folder or archive.")
@click.option("--git", metavar="REPO", help="Compile a commit of this repository, which is a path or a URL.")
@click.option("--ref", metavar="REF", help="The repository's branch, tag or commit.  [default: HEAD]")
@click.option("--configure", metavar="ARGS", help="Arguments for configure, or else for Cargo or make.")
@click.option("--patch", "patches", multiple=True, type=_EXISTING_FILE, help="Apply this patch before compiling.")
@click.option("--prefix", metavar="PATH", help="Where the image has its targets, as in /opt/slurm.")
@click.option(
    "--target", "targets", multiple=True, metavar="NAME", help="Only this implementation.  [default: all found]"
)
@click.option("--on-demand", flag_value=True, default=None, help="Run on it only when it is asked for by name.")
@no_backfill
@options.jobs
@click.pass_obj
def add(wiring: Wiring, /, no_backfill: bool, jobs: int | None, **given: Any) -> ExitCode:
    """Add a source, such as your own build.

    This builds it, finds its targets, declares it in crossver.toml, and runs the kept reproducers on it.

    \b
      crossver targets add site --tree slurm-25.05.8.tar.bz2
      crossver targets add next --git ~/slurm --ref master
      crossver targets add old-gnu --conda coreutils=9.1
      crossver targets add ubuntu --image ubuntu:25.10
      crossver targets add patched --suite bookworm --debs ./debs
    """
    entry = _entry(given)
    source = with_source(wiring.settings, entry)
    wiring.runner.check()
    with stop_on_signals() as stop, progress.building() as report:
        build_into(offer := Offer([source], {}), [source.name], wiring.runner, report, stop, ANY_AGE)
    if failure := offer.failures.get(source.name):
        click.echo(visible_lines(failure), err=True)
        return ExitCode.NOT_MEASURED
    # A branch may move to another version.
    declared = (target.implementation if source.git else str(target) for target in offer.built)
    add_source(wiring.settings, entry | {"targets": tuple(declared)})
    print_offer(offer, offer.built)
    for target in offer.built:
        if parts := lacks(target, offer.images[source.name].packages):
            click.echo(f"this build of {target} lacks {', '.join(parts)}; cells that need that get a caveat", err=True)
    click.secho(printable(f"{source.name} is declared in {wiring.settings.config}"), err=True, dim=True)
    return backfill(wiring, offer, offer.built, jobs, skip=no_backfill or source.on_demand)


def _check_setup(setup: str, files: tuple[str, ...]) -> None:
    """Refuses a `--setup` that is the path of a local file.

    The setup runs in the image, in a folder that holds each `--file` under its base name and is not on PATH.
    """
    given = "/" in setup and os.path.normpath(setup).split("/")[0] in map(os.path.basename, files)
    if os.path.isfile(setup) and not given:
        commands = f"sh -e {shlex.quote('./' + os.path.basename(setup))}"
        raise click.UsageError(
            printable(
                "--setup takes commands, which run in the image, and this is a file of this machine; write "
                f"{shlex.join(['--file', setup, '--setup', commands])}, or for the image's own program, "
                f"{shlex.join(['--setup', f'command {setup}'])}"
            )
        )


def _entry(given: dict[str, Any]) -> dict[str, str | tuple[str, ...]]:
    """Returns the source's entry, in the order of the options. Its paths are absolute, so they work from anywhere."""
    entry = {each.name: given[each.name] for each in add.params if each.name and given.get(each.name) not in (None, ())}
    entry |= {key: os.path.abspath(entry[key]) for key in ("rootfs", "containerfile", "debs", "tree") if key in entry}
    entry |= {key: tuple(map(os.path.abspath, entry[key])) for key in ("files", "patches") if key in entry}
    if (git := entry.get("git")) and (os.path.exists(git) or not REMOTE_REPOSITORY.match(git)):
        entry["git"] = os.path.abspath(os.path.expanduser(git))
    _check_setup(entry.get("setup", "").strip(), entry.get("files", ()))
    if image := entry.get("image"):
        kind, _, path = image.partition(":")
        if image.startswith(ARCHIVES):
            entry["image"] = f"{kind}:{os.path.abspath(os.path.expanduser(path))}"
        elif image.endswith((".tar", ".tar.gz", ".tgz")) and Path(image).is_file():
            raise click.UsageError(
                "say what kind of file that is: --image oci-archive:FILE, docker-archive:FILE, or --rootfs FILE"
            )
    return entry
