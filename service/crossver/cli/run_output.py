"""What the commands that start or follow a run print about it."""

from collections.abc import Sequence
from pathlib import Path

import click

from crossver.app.queries.questions import RunAnswer
from crossver.cli import summary_file
from crossver.cli.backends.interface import Backend
from crossver.cli.output import print_rendered
from crossver.domain.errors import InputError
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import json_text
from crossver.render.json.documents import SCHEMA


def print_run(
    backend: Backend,
    run: str,
    format: str,
    full: bool = False,
    fail_on: Sequence[str] = (),
    summary: Path | None = None,
) -> ExitCode:
    render = backend.renderer(RunAnswer(run=run, fail_on=fail_on))
    code = print_rendered(render(format, full))
    if summary:
        summary_file.append(summary, render("markdown", False).text, run)
    return code


def detach(backend: Backend, run: str, format: str) -> ExitCode:
    """Prints the id of a queued run, and leaves the run to the workers."""
    click.echo(json_text({"schema": SCHEMA, "run": run}).rstrip() if format == "json" else run)
    backend.wake_workers(run)
    return ExitCode.DONE


def check_detachable(format: str, fail_on: Sequence[str], summary: Path | None) -> None:
    """Refuses the options that need the answer, which a detached command never sees."""
    for option, given in (("--fail-on", fail_on), ("--format junit", format == "junit"), ("--summary", summary)):
        if given:
            raise InputError(f'--detach does not wait for the answer; give {option} to "crossver runs wait" instead')
