"""`shell`."""

import sys
from functools import partial

import click

from crossver.app.reproducers.recalling import load_or_recall
from crossver.app.targets.images import build_for
from crossver.app.targets.shells import only_roles, only_row, only_target, worth_building
from crossver.cli import options, progress
from crossver.cli.output import warn
from crossver.cli.signals import stop_on_signals
from crossver.domain.errors import BuildError, InputError
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.outcomes.observations import Observation, Status
from crossver.domain.plans import Request
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.selectors import Selector, subject_among
from crossver.domain.targets.spans import selector_among
from crossver.domain.text.quoting import printable, quoted, visible
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring

_WHY_NO_SHELL = {Status.SETUP_FAILED: "setup failed", Status.CLUSTER_FAILED: "the cluster refused to start"}


@click.command()
@click.argument("name", metavar="PATH|NAME")
@click.option(
    "--on", multiple=True, metavar="TARGET", callback=options.selectors, help="The one target, as in slurm@24.11."
)
@options.param
@options.fit
@click.pass_obj
def shell(wiring: Wiring, name: str, on: list[Selector], params: dict[str, tuple[str, ...]], fit: bool) -> int:
    """Open a shell in one cell.

    Its setup has run, and its cluster is up. Nothing is recorded. Exits with the shell's code.

    \b
      crossver shell job.sh --on slurm@24.11
      echo 'ls --version' | crossver shell ls-garbage --on uutils@latest
    """
    wiring.backend.on_this_machine(
        "a shell opens on this machine, and cannot go through CROSSVER_URL; unset that for this call"
    )
    if not (sys.stdin and sys.stdout and sys.stderr):
        raise InputError("a shell needs standard input and output, and one is closed; redirect it to /dev/null instead")
    reproducer = _reproducer(wiring, name, subject_among(on), fit=fit)
    if reproducer.fitting:
        click.secho(printable(reproducer.fitting.summary), err=True, dim=True)
    request = Request([reproducer], on, params).among(wiring.sources)
    row, terminal = only_row(request), sys.stdin.isatty()
    with stop_on_signals() as stop:
        wiring.runner.check()
        with progress.building() as report:
            offer = build_for(partial(worth_building, request), wiring.runner, wiring.sources, report, stop)
        target = only_target(request, offer.targets, offer.unbuilt)
        if target.source in offer.failures:
            raise BuildError(offer.failures[target.source])
        roles = only_roles(request, offer)
        if terminal:
            where = selector_among(target, offer.targets)
            cell = ", ".join(filter(None, [f"{reproducer.id} on {where}", reproducer.label_of(row)]))
            note = f"{cell}. The script is ./{reproducer.file_name}; nothing is kept; exit or Ctrl-D leaves."
            click.secho(printable(note), err=True, dim=True)
        source = next(source for source in wiring.sources if source.name == target.source)
        ended = wiring.runner.open_shell(source, target, reproducer, row, stop, terminal=terminal, roles=roles)
        return _report_exit(ended)


def _reproducer(wiring: Wiring, name: str, subject: str | None, *, fit: bool) -> Reproducer:
    found = load_or_recall(lambda: wiring.store, name, subject, wiring.backend.check_subject, fit=fit).reproducers
    if len(found) != 1:
        raise InputError(f"a shell is for one reproducer, and {quoted(name)} holds {len(found)}; name one of them")
    return found[0]


def _report_exit(observation: Observation) -> int:
    for limit in observation.limits_hit:
        warn(f"the cell hit the cap on {limit}")
    for line in as_text(observation.stdout + observation.stderr).splitlines():
        click.echo(visible(line), err=True)
    if observation.status in _WHY_NO_SHELL:
        warn(f"no shell: {_WHY_NO_SHELL[observation.status]}")
        return ExitCode.NOT_MEASURED
    return ExitCode.OWN_FAILURE if observation.exit_code is None else observation.exit_code
