"""`keep`, `note` and `retract`."""

import json
import re
from collections.abc import Callable
from uuid import UUID

import click

from crossver.app.admin import curation
from crossver.app.queries import questions, show
from crossver.app.queries.parameters import read_id
from crossver.cli import options
from crossver.cli.output import answer_to
from crossver.cli.parts import Parts
from crossver.domain.errors import InputError
from crossver.domain.targets.selectors import Selector
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import printable
from crossver.render.json.shapes import Cell

_Params = dict[str, tuple[str, ...]]


@click.command()
@click.argument("name")
@click.pass_obj
def keep(parts: Parts, name: str) -> None:
    """Put a one-off in the matrix. NAME is the id that `ask` printed."""
    id = parts.remote.keep(name) if parts.settings.url else curation.keep(parts.store, name)
    click.echo(f"{printable(id)} is in the matrix")


@click.group()
def note() -> None:
    """Notes, which stick to a behaviour from night to night."""


@note.command()
@click.argument("name", metavar="NAME|OUTCOME")
@click.argument("text")
@options.on
@options.param
@click.option("--link", default="", metavar="URL", help="A bug report or a commit.")
@click.pass_obj
def add(parts: Parts, name: str, text: str, on: list[Selector], params: _Params, link: str) -> None:
    """Add a note. --on and --param must leave one behaviour of one row."""
    outcome = _outcome(parts, name, on, params, "behaviour", lambda cell: [cell["params"], cell["behaviour"]])
    if parts.settings.url:
        click.echo(f"added note {parts.remote.add_note(outcome, text, link)}")
    else:
        click.echo(f"added note {curation.add_note(parts.store, outcome, text, link).id}")


@note.command()
@click.argument("id")
@click.pass_obj
def withdraw(parts: Parts, id: str) -> None:
    """Take a note back. "crossver show NAME --format json" has its ID."""
    parts.remote.withdraw_note(read_id(id)) if parts.settings.url else curation.withdraw_note(parts.store, read_id(id))
    click.echo("the note is withdrawn")


@click.command()
@click.argument("name", metavar="NAME|OUTCOME")
@options.on
@options.param
@click.option("--reason", required=True, metavar="TEXT")
@click.pass_obj
def retract(parts: Parts, name: str, on: list[Selector], params: _Params, reason: str) -> None:
    """Withdraw a wrong outcome. It stays in the history.

    --on and --param must leave one cell, whose outcome before this one then answers for it.
    """
    outcome = _outcome(parts, name, on, params, "cell", lambda cell: cell["key"])
    retracted = (
        parts.remote.retract(outcome, reason) if parts.settings.url else curation.retract(parts.store, outcome, reason)
    )
    click.echo(f"retracted {counted(len(retracted), 'outcome')}")


def _outcome(
    parts: Parts, name: str, on: list[Selector], params: _Params, noun: str, identity: Callable[[Cell], object]
) -> UUID:
    if re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", name):
        return UUID(name)
    shown = answer_to(parts, questions.Show(name=show.id_of(name), on=on, param=params), "json")
    cells: list[Cell] = [cell for cell in json.loads(shown.text)["cells"] if cell["behaviour"]]
    if (count := len({json.dumps(identity(cell), sort_keys=True) for cell in cells})) != 1:
        raise InputError(f"that leaves {counted(count, f'measured {noun}')}; name exactly one with --on and --param")
    return UUID(cells[0]["outcome"])
