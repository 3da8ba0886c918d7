"""`retract`."""

import click

from crossver.cli import options
from crossver.cli.outcome_argument import outcome_named
from crossver.domain.targets.selectors import Selector
from crossver.domain.text.plurals import counted
from crossver.wiring import Wiring


@click.command()
@click.argument("name", metavar="NAME|OUTCOME")
@options.on
@options.param
@click.option("--reason", required=True, metavar="TEXT")
@click.pass_obj
def retract(wiring: Wiring, name: str, on: list[Selector], params: dict[str, tuple[str, ...]], reason: str) -> None:
    """Withdraw a wrong outcome. It stays in the history.

    --on and --param must select one cell. Answers then use that cell's previous outcome.
    """
    outcome = outcome_named(wiring, name, on, params, "cell", lambda cell: cell["key"])
    retracted = wiring.backend.retract(outcome, reason)
    click.echo(f"retracted {counted(len(retracted), 'outcome')}")
