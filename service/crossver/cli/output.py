"""Printing answers and warnings."""

import click

from crossver.app.queries.questions import Question
from crossver.domain.text.quoting import printable
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import Printed
from crossver.wiring import Wiring


def print_answer(wiring: Wiring, question: Question[object], format: str, full: bool = False) -> ExitCode:
    return print_rendered(wiring.backend.answer(question, format, full))


def print_rendered(printed: Printed) -> ExitCode:
    click.echo(printed.text, nl=False)
    for warning in printed.warnings:
        warn(warning)
    return printed.code


def warn(line: str) -> None:
    click.secho(printable(line), err=True, fg="yellow")
