"""Putting a question to the store, or to the service that CROSSVER_URL names, and printing the answer."""

import click

from crossver.app.queries.questions import Question
from crossver.cli.parts import Parts
from crossver.domain.text.quoting import printable
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import FORMATS, Printed


def answer_to(parts: Parts, question: Question[object], format: str, full: bool = False) -> Printed:
    if parts.settings.url:
        return parts.remote.answer(question, format, full)
    return FORMATS[type(question)].printed(question.answer(parts.store), format, full)


def print_answer(parts: Parts, question: Question[object], format: str, full: bool = False) -> ExitCode:
    return show_printed(answer_to(parts, question, format, full))


def show_printed(printed: Printed) -> ExitCode:
    click.echo(printed.text, nl=False)
    for warning in printed.warnings:
        warn(warning)
    return printed.code


def warn(line: str) -> None:
    click.secho(printable(line), err=True, fg="yellow")
