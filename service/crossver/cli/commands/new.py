"""`new`."""

import shlex
from pathlib import Path

import click

from crossver.app.reproducers.starters import STARTERS, write_starter
from crossver.domain.errors import InputError
from crossver.domain.targets.model import SLURM
from crossver.domain.text.quoting import printable, quoted
from crossver.wiring import Wiring


@click.command()
@click.argument("file", default="reproducer.sh")
@click.option(
    "--subject",
    metavar="NAME",
    help="What it tests: slurm, coreutils or your own subject. The default is slurm, or coreutils with --for bats.",
)
@click.option(
    "--for",
    "starter",
    type=click.Choice(list(STARTERS), case_sensitive=False),
    help="Start from one that runs this checkout's tests, or that builds and loads a SPANK plugin.",
)
@click.pass_obj
def new(wiring: Wiring, file: str, subject: str | None, starter: str | None) -> None:
    """Write a commented reproducer to start from.

    It runs as it is. FILE is reproducer.sh by default, and is never overwritten.
    """
    if file == "-" or file.rpartition("/")[2] in ("", ".", ".."):
        raise InputError(f"{quoted(file)} does not name a file; give one like job.sh")
    subject = STARTERS.get(starter or "", SLURM) if subject is None else subject
    wiring.backend.check_subject(subject)
    write_starter(Path(file), subject, starter)
    argument = shlex.quote(f"./{file}" if file.startswith("-") else file)
    click.echo(printable(f"Wrote {file}. Run it with: crossver run {argument}"), err=True)
