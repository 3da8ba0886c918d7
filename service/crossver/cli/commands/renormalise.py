"""`renormalise`."""

import click

from crossver.app.admin import renormalising
from crossver.domain.errors import InputError
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import printable
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring


@click.command()
@click.argument("names", nargs=-1, metavar="[PATH|NAME]...")
@click.pass_obj
def renormalise(wiring: Wiring, names: tuple[str, ...]) -> ExitCode:
    """Apply the current masks to the recorded raw output.

    It runs nothing. Name a file or folder to use the masks that it has now. With no names, every reproducer gets
    those it last had.
    """
    done, code = [], ExitCode.DONE
    for reproducer in renormalising.chosen(wiring.store, names):
        try:
            done.append(found := renormalising.renormalise(wiring.store, reproducer))
        except InputError as slow_mask:
            click.echo(printable(f"{reproducer.id} is left as it was: {slow_mask}"), err=True)
            code = ExitCode.WRONG_CALL
            continue
        if found.differ:
            click.echo(f"{reproducer.id}: {found.differ:,} of {counted(found.outcomes, 'outcome')}")
        if found.edited:
            click.echo(
                f"{reproducer.id}: its script was edited too, so its outcomes are stale until it is run", err=True
            )
    differ, outcomes = sum(each.differ for each in done), sum(each.outcomes for each in done)
    others = "; the others were the same under these masks" if differ < outcomes else ""
    click.echo(f"renormalised {differ:,} of {counted(outcomes, 'outcome')}{others}")
    if not (names or differ):
        click.echo('to apply a mask that you have just added, name its file: "crossver renormalise FILE"', err=True)
    return code
