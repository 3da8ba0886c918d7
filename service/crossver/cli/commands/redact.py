"""`redact`."""

import sys
from uuid import UUID

import click

from crossver.app.queries import show
from crossver.cli.outcome_argument import is_outcome_id
from crossver.domain.errors import InputError, StoppedError
from crossver.domain.text.quoting import printable
from crossver.render.json import shapes
from crossver.wiring import Wiring


@click.command()
@click.argument("name", metavar="NAME|OUTCOME")
@click.option("--reason", required=True, metavar="TEXT", help="It is shown in place of what was removed.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@click.pass_obj
def redact(wiring: Wiring, name: str, reason: str, yes: bool) -> None:
    """Remove a script or an output from the record for good.

    NAME removes every revision of a reproducer, with all its outcomes. OUTCOME removes one output, wherever its
    reproducer printed it.
    """
    what = UUID(name) if is_outcome_id(name) else show.id_of(name)
    if not yes and (planned := wiring.backend.redact(what, reason, dry_run=True))["goes"]:
        _print(planned, "this will be removed from the record for good")
        _confirm()
        click.echo(f"redacted {wiring.backend.redact(what, reason, dry_run=False)['reproducer']}")
    elif (done := wiring.backend.redact(what, reason, dry_run=False))["goes"]:
        _print(done, "this was redacted")
    else:
        click.echo(f"{done['reproducer']}: that is redacted already; the database's files were cleared again")


def _print(removal: shapes.Redaction, heading: str) -> None:
    for line in (f"{removal['reproducer']}: {heading}:", *(f"  {each}" for each in removal["goes"]), *removal["stays"]):
        click.echo(printable(line))


def _confirm() -> None:
    try:
        agreed = click.confirm("Redact it? This cannot be undone", err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        raise InputError("\nnothing was redacted, because nobody answered; add --yes") from None
    if not agreed:
        raise StoppedError("nothing was redacted")
