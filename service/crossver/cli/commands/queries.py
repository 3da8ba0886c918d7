"""`list`, `drains`, `diff`, `search` and `changes`."""

from datetime import datetime

import click

from crossver.app.queries import questions
from crossver.cli import options
from crossver.cli.options import known_selector
from crossver.cli.output import print_answer
from crossver.domain.targets.selectors import Selector
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring


@click.command("list")
@click.argument("words", metavar="[TEXT]...", nargs=-1)
@click.option("--subject", metavar="NAME", help="Only slurm, coreutils, or a subject of your own.")
@options.tag
@options.on
@click.option("--divergent", is_flag=True, help="Only rows where versions differ.")
@click.option("--drains", is_flag=True, help="Only rows where a node drains.")
@options.as_of
@options.format
@click.pass_obj
def list_(
    wiring: Wiring,
    words: tuple[str, ...],
    subject: str | None,
    tag: str,
    on: list[Selector],
    divergent: bool,
    drains: bool,
    as_of: datetime | None,
    format: str,
) -> ExitCode:
    """List the matrix, which shows where versions disagree.

    TEXT keeps the rows that have those words in their id, title, tags, parameters, script or drain reasons.
    """
    if subject:
        wiring.backend.check_subject(subject)
    question = questions.ListRows(
        subject=subject or "", tag=tag, q=" ".join(words), on=on, divergent=divergent, drains=drains, as_of=as_of
    )
    return print_answer(wiring, question, format)


@click.command()
@options.on
@options.tag
@options.as_of
@options.format
@click.pass_obj
def drains(wiring: Wiring, on: list[Selector], tag: str, as_of: datetime | None, format: str) -> ExitCode:
    """List what drains a node, on which versions, and why."""
    return print_answer(wiring, questions.ListDrains(on=on, tag=tag, as_of=as_of), format)


@click.command()
@click.argument("a")
@click.argument("b")
@options.as_of
@options.format
@click.pass_obj
def diff(wiring: Wiring, a: str, b: str, as_of: datetime | None, format: str) -> ExitCode:
    """List what differs between two targets, worst first.

    Each selector stands for the highest measured version that it names.

    \b
      crossver diff slurm@24.11 slurm@26.05
      crossver diff gnu uutils
    """
    old, new = known_selector(wiring, a), known_selector(wiring, b)
    return print_answer(wiring, questions.Diff(from_=old, to=new, as_of=as_of), format)


@click.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@options.on
@options.as_of
@options.format
@click.pass_obj
def search(wiring: Wiring, words: tuple[str, ...], on: list[Selector], as_of: datetime | None, format: str) -> ExitCode:
    """Find the versions and reproducers that print this text.

    TEXT may be a line from a log, with its own job ids, paths and host names.
    """
    return print_answer(wiring, questions.Search(q=" ".join(words), on=on, as_of=as_of), format)


@click.command()
@options.since
@options.as_of
@options.format
@click.pass_obj
def changes(wiring: Wiring, since: datetime | None, as_of: datetime | None, format: str) -> ExitCode:
    """List what changed, and why. Each change was confirmed by a rerun."""
    return print_answer(wiring, questions.ListChanges(since=since, as_of=as_of), format)
