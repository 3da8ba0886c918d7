"""`keep` and `unkeep`."""

import click

from crossver.domain.text.quoting import printable
from crossver.wiring import Wiring


@click.command()
@click.argument("name")
@click.option("--title", metavar="TEXT", help="What to call it. This also renames one that is kept already.")
@click.pass_obj
def keep(wiring: Wiring, name: str, title: str | None) -> None:
    """Put a one-off in the matrix. NAME is the id that `ask` printed."""
    id = wiring.backend.keep(name, title)
    click.echo(f"{printable(id)} is in the matrix")


@click.command()
@click.argument("name")
@click.pass_obj
def unkeep(wiring: Wiring, name: str) -> None:
    """Take a one-off out of the matrix. Its outcomes stay in the record."""
    id = wiring.backend.unkeep(name)
    click.echo(f"{printable(id)} is out of the matrix")
