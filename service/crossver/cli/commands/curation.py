"""`keep`, `note` and `retract`."""

import json
import re
from collections.abc import Callable
from uuid import UUID

import click

from crossver.app.queries import questions, show
from crossver.app.queries.parameters import read_id
from crossver.cli import options
from crossver.domain.errors import InputError
from crossver.domain.targets.selectors import Selector
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import printable
from crossver.render.json.shapes import Cell
from crossver.wiring import Wiring

_Params = dict[str, tuple[str, ...]]


@click.command()
@click.argument("name")
@click.pass_obj
def keep(wiring: Wiring, name: str) -> None:
    """Put a one-off in the matrix. NAME is the id that `ask` printed."""
    id = wiring.backend.keep(name)
    click.echo(f"{printable(id)} is in the matrix")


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
def add(wiring: Wiring, name: str, text: str, on: list[Selector], params: _Params, link: str) -> None:
    """Add a note. --on and --param must select one behaviour of one row."""
    outcome = _outcome(wiring, name, on, params, "behaviour", lambda cell: [cell["params"], cell["behaviour"]])
    click.echo(f"added note {wiring.backend.add_note(outcome, text, link)}")


@note.command()
@click.argument("id")
@click.pass_obj
def withdraw(wiring: Wiring, id: str) -> None:
    """Take a note back. "crossver show NAME --format json" has its ID."""
    wiring.backend.withdraw_note(read_id(id))
    click.echo("the note is withdrawn")


@click.command()
@click.argument("name", metavar="NAME|OUTCOME")
@options.on
@options.param
@click.option("--reason", required=True, metavar="TEXT")
@click.pass_obj
def retract(wiring: Wiring, name: str, on: list[Selector], params: _Params, reason: str) -> None:
    """Withdraw a wrong outcome. It stays in the history.

    --on and --param must select one cell. Answers then use that cell's previous outcome.
    """
    outcome = _outcome(wiring, name, on, params, "cell", lambda cell: cell["key"])
    retracted = wiring.backend.retract(outcome, reason)
    click.echo(f"retracted {counted(len(retracted), 'outcome')}")


def _outcome(
    wiring: Wiring, name: str, on: list[Selector], params: _Params, noun: str, identity: Callable[[Cell], object]
) -> UUID:
    if re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", name):
        return UUID(name)
    shown = wiring.backend.answer(questions.Show(name=show.id_of(name), on=on, param=params), "json")
    cells: list[Cell] = [cell for cell in json.loads(shown.text)["cells"] if cell["behaviour"]]
    if (count := len({json.dumps(identity(cell), sort_keys=True) for cell in cells})) != 1:
        raise InputError(f"that leaves {counted(count, f'measured {noun}')}; name exactly one with --on and --param")
    return UUID(cells[0]["outcome"])
