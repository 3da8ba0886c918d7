"""`keep`."""

import click

from crossver.domain.text.quoting import printable
from crossver.wiring import Wiring


@click.command()
@click.argument("name")
@click.pass_obj
def keep(wiring: Wiring, name: str) -> None:
    """Put a one-off in the matrix. NAME is the id that `ask` printed."""
    id = wiring.backend.keep(name)
    click.echo(f"{printable(id)} is in the matrix")
