"""`run --accept`."""

from collections.abc import Sequence

import click

from crossver.app.queries.questions import RunAnswer
from crossver.app.reproducers.accepting import Draft, accept, drafts_of
from crossver.app.runs.reports import report_of
from crossver.cli.output import print_rendered, warn
from crossver.domain.errors import InputError
from crossver.domain.text.quoting import printable
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import FORMATS
from crossver.wiring import Wiring


def drafts(
    wiring: Wiring, names: Sequence[str], subject: str | None, *, detach: bool, recorded: bool, fit: bool
) -> list[Draft]:
    if detach:
        raise InputError("--accept needs the answer, and --detach does not wait for it; leave one out")
    if recorded:
        raise InputError("--accept edits files, and --recorded runs what the store has; give a file's path instead")
    wiring.backend.on_this_machine(
        "--accept reads the store itself, and cannot go through CROSSVER_URL; unset that for this run"
    )
    return drafts_of(names, subject, wiring.backend.check_subject, fit=fit)


def accept_and_print(
    wiring: Wiring, run: str, drafts: Sequence[Draft], format: str, full: bool, fail_on: Sequence[str]
) -> ExitCode:
    """Edits the files, and prints the run's answer with the verdicts that they now give."""
    acceptances = list(accept(wiring.store, run, drafts, wiring.sources))
    edited = {acceptance.reproducer.id: acceptance.reproducer for acceptance in acceptances}
    try:
        code = print_rendered(
            FORMATS[RunAnswer].printed(report_of(wiring.store, run, fail_on, edited=edited), format, full)
        )
    finally:
        for acceptance in acceptances:
            for remark in acceptance.messages:
                warn(remark)
            click.secho(printable(acceptance.summary), err=True, fg="red" if acceptance.refused else None)
    if any(acceptance.refused for acceptance in acceptances):
        return ExitCode.WRONG_CALL
    return code or (ExitCode.NOT_MEASURED if any(acceptance.skipped for acceptance in acceptances) else ExitCode.DONE)
