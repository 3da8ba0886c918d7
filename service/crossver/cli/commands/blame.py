"""`blame`."""

from functools import partial

import click

from crossver.app.reproducers.recalling import load_or_recall
from crossver.app.targets import blaming
from crossver.app.targets.images import build_for
from crossver.cli import options, progress
from crossver.cli.output import print_rendered
from crossver.cli.signals import stop_on_signals
from crossver.domain.blame.findings import Side, Trial
from crossver.domain.errors import InputError
from crossver.domain.plans import Request
from crossver.domain.targets.model import COREUTILS
from crossver.domain.text.quoting import quoted
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import laid_out
from crossver.render.reports.blame import describe_trial, document, layout
from crossver.wiring import Wiring


@click.command()
@click.argument("name", metavar="PATH|NAME")
@click.option("--on", required=True, metavar="SEL", help="The target whose behaviour is to be explained.")
@click.option("--against", required=True, metavar="SEL", help="The target to compare it with.")
@click.option("--check", metavar="NAME", help="Only this check of the script's suite.")
@options.param
@options.format
@options.full
@click.pass_obj
def blame(
    wiring: Wiring,
    name: str,
    on: str,
    against: str,
    check: str | None,
    params: dict[str, tuple[str, ...]],
    format: str,
    full: bool,
) -> ExitCode:
    """Find the tools that make two coreutils targets differ.

    Swaps tools between the two, and shows the calls that differ. Nothing is recorded.
    Exits 3 if the cell is flaky, or if the swaps give no clear answer.

    \b
      crossver blame test.sh --on uutils@latest --against gnu@9.7
    """
    wiring.backend.on_this_machine(
        "blame works on this machine, and cannot go through CROSSVER_URL; unset that for this call"
    )
    named = {Side.ON: options.known_selector(wiring, on), Side.AGAINST: options.known_selector(wiring, against)}
    loaded = load_or_recall(lambda: wiring.store, name, COREUTILS, wiring.backend.check_subject, fit=True)
    reproducers = loaded.reproducers
    if len(reproducers) != 1:
        raise InputError(f"{quoted(name)} holds {len(reproducers)} reproducers; blame one at a time")
    request = Request(reproducers, (), params).among(wiring.sources)
    row = blaming.only_row(request, check)
    with stop_on_signals() as stop:
        wiring.runner.check()
        with progress.building() as report:
            choose = partial(blaming.worth_building, request, named)
            offer = build_for(choose, wiring.runner, wiring.sources, report, stop)
        question = blaming.BlameQuestion(reproducers[0], row, blaming.sides_of(request, named, offer), check)
        with progress.building("blaming") as report:

            def announce(number: int, trial: Trial) -> None:
                report(question.reproducer.id, f"measurement {number}, {describe_trial(question, trial)}")

            found = blaming.blame(question, wiring.swapper_for(question, stop), announce)
    print_rendered(laid_out(document, layout).printed(found, format, full))
    return ExitCode.DONE if found.conclusion.answers else ExitCode.NOT_MEASURED
