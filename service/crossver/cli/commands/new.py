"""`new`."""

import shlex
from pathlib import Path

import click

from crossver.app.reproducers.starters import write_starter
from crossver.domain.errors import InputError
from crossver.domain.targets.model import SLURM
from crossver.domain.text.quoting import printable, quoted
from crossver.wiring import Wiring


@click.command()
@click.argument("file", default="reproducer.sh")
@click.option(
    "--subject",
    metavar="NAME",
    default=SLURM,
    show_default=True,
    help="What it tests: slurm, coreutils or your own subject.",
)
@click.pass_obj
def new(wiring: Wiring, file: str, subject: str) -> None:
    """Write a commented reproducer to start from.

    It runs as it is. FILE is reproducer.sh by default, and is never overwritten.
    """
    if file == "-" or file.rpartition("/")[2] in ("", ".", ".."):
        raise InputError(f"{quoted(file)} does not name a file; give one like job.sh")
    wiring.backend.check_subject(subject)
    write_starter(Path(file), subject)
    argument = shlex.quote(f"./{file}" if file.startswith("-") else file)
    click.echo(printable(f"Wrote {file}. Run it with: crossver run {argument}"), err=True)
