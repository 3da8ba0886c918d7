"""`table`."""

import json
from datetime import datetime

import click

from crossver.app.queries import questions, show
from crossver.cli import options
from crossver.domain.targets.selectors import Selector
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import json_text
from crossver.wiring import Wiring


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@options.on
@options.param
@options.as_of
@options.format
@click.pass_obj
def table(
    wiring: Wiring,
    names: tuple[str, ...],
    on: list[Selector],
    params: dict[str, tuple[str, ...]],
    as_of: datetime | None,
    format: str,
) -> ExitCode:
    """Print a reproducer's table of parameters against versions.

    Rows that differ in one parameter, and behave alike, fold into one. It answers from the record, and exits 3 if
    something asked for is not measured.

    \b
      crossver table spank-remote --param LAUNCHER=sbatch
    """
    ids = (show.id_of(name, wiring.backend.check_subject) for name in names)
    asked = (questions.Tabulate(name=id, on=on, param=params, as_of=as_of) for id in ids)
    printed = [wiring.backend.answer(question, format) for question in asked]
    if format == "json":
        documents = [json.loads(each.text) for each in printed]
        text = json_text(documents[0] | {"tables": [found for each in documents for found in each["tables"]]})
    else:
        text = "\n".join(each.text for each in printed)
    click.echo(text, nl=False)
    return max(each.code for each in printed)
