"""`note`."""

import click

from crossver.app.queries.parameters import read_id
from crossver.cli import options
from crossver.cli.outcome_argument import outcome_named
from crossver.domain.targets.selectors import Selector
from crossver.wiring import Wiring


@click.group()
def note() -> None:
    """Add or withdraw notes. A note stays with a behaviour from run to run."""


@note.command()
@click.argument("name", metavar="NAME|OUTCOME")
@click.argument("text")
@options.on
@options.param
@click.option("--link", default="", metavar="URL", help="A bug report or a commit.")
@click.pass_obj
def add(
    wiring: Wiring, name: str, text: str, on: list[Selector], params: dict[str, tuple[str, ...]], link: str
) -> None:
    """Add a note. --on and --param must select one behaviour of one row."""
    outcome = outcome_named(wiring, name, on, params, "behaviour", lambda cell: [cell["params"], cell["behaviour"]])
    click.echo(f"added note {wiring.backend.add_note(outcome, text, link)}")


@note.command()
@click.argument("id")
@click.pass_obj
def withdraw(wiring: Wiring, id: str) -> None:
    """Take a note back. "crossver show NAME --format json" has its ID."""
    wiring.backend.withdraw_note(read_id(id))
    click.echo("the note is withdrawn")
