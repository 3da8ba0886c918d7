"""`ask` and `run`."""

import shlex
import sys
from pathlib import Path

import click

from crossver.app.reproducers import loading
from crossver.cli import options, run_output, summary_file
from crossver.cli.backends.interface import RunArguments
from crossver.domain.errors import InputError
from crossver.domain.plans import Request
from crossver.domain.reproducers.header.framing import MAX_SCRIPT_BYTES
from crossver.domain.reproducers.script_warnings import script_warnings
from crossver.domain.targets.selectors import Selector, subject_among
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring

_Params = dict[str, tuple[str, ...]]


class _Ask(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            hint = "If it belongs to the command, quote that: crossver ask 'ls --garbage'"
            raise click.UsageError(f"{error.format_message()}\n{hint}", ctx) from None


@click.command(cls=_Ask)
@click.argument("command", nargs=-1, required=True)
@options.on
@options.fit
@options.repeat
@options.jobs
@options.format
@options.full
@click.pass_obj
def ask(
    wiring: Wiring,
    command: tuple[str, ...],
    on: list[Selector],
    fit: bool,
    repeat: int,
    jobs: int | None,
    format: str,
    full: bool,
) -> ExitCode:
    """Run one command line on each version.

    \b
      crossver ask 'ls --garbage'
      crossver ask 'srun hostname' --on slurm@24.11..
      crossver ask - < pasted-script
    """
    if command == ("-",):
        text = sys.stdin.buffer.read(MAX_SCRIPT_BYTES + 1).decode(errors="surrogateescape")
    else:
        text = command[0] if len(command) == 1 else shlex.join(command)
    if not text.strip():
        raise InputError("there is nothing to ask; give a command line, as in: crossver ask 'ls --garbage'")
    reproducer = loading.one_off(text, subject_among(on), wiring.backend.check_subject, fit=fit)
    subject = reproducer.script.subject
    left_out = [f"{each} is left out, because the subject is {subject}" for each in on if each.subject != subject]
    for note in (*script_warnings(reproducer.script), *left_out):
        click.secho(f"note: {note}", err=True, fg="yellow")
    run = wiring.backend.ask(reproducer, on, repeat, jobs)
    code = run_output.print_run(wiring.backend, run, format, full)
    if format == "text":
        if reproducer.fitting and reproducer.fitting.fitted and not full:
            hint = "--full prints the header that pins this cluster, and --no-fit gives the plain one"
            click.secho(hint, err=True, dim=True)
        where = f"{page}; " if (page := wiring.backend.page_of(run)) else ""
        click.secho(f'{where}"crossver keep {reproducer.id}" would put it in the matrix', err=True, dim=True)
    return code


@click.command()
@click.argument("names", metavar="PATH|NAME...", nargs=-1, required=True)
@options.on
@options.param
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only reproducers with this tag. Repeat it for more.")
@click.option("--skip-tag", "skipped", multiple=True, metavar="TAG", help="Leave out reproducers with this tag.")
@click.option("--recorded", is_flag=True, help="Take each NAME from the store, as it was last run.")
@click.option("--accept", is_flag=True, help="Write what is measured into each file's header, as expectations.")
@options.fit
@options.repeat
@options.fail_on
@options.detach
@options.jobs
@options.run_format
@summary_file.summary
@options.full
@click.pass_obj
def run(
    wiring: Wiring,
    names: tuple[str, ...],
    on: list[Selector],
    params: _Params,
    tags: tuple[str, ...],
    skipped: tuple[str, ...],
    recorded: bool,
    accept: bool,
    fit: bool,
    repeat: int,
    fail_on: tuple[str, ...],
    detach: bool,
    jobs: int | None,
    format: str,
    summary: Path | None,
    full: bool,
) -> ExitCode:
    """Run files, folders or catalogue entries.

    Builds the images that it needs. Exits 1 if an expectation fails, and 3 if something is not measured.
    """
    if detach:
        run_output.check_detachable(format, fail_on, summary)
    if accept and summary:
        raise InputError("--accept makes its own expectations hold, so a summary would check nothing; leave one out")
    summary_file.check(summary)
    if accept:
        from crossver.cli.commands import run_accept

        drafts = run_accept.drafts(wiring, names, subject_among(on), detach=detach, recorded=recorded, fit=fit)
        chosen = loading.tagged([draft.reproducer for draft in drafts], tags, skipped)
        drafts = [draft for draft in drafts if draft.reproducer in chosen]
        id = wiring.backend.on_this_machine().measure(Request(chosen, on, params, repeat=repeat), jobs)
        return run_accept.accept_and_print(wiring, id, drafts, format, full, fail_on)
    backend, arguments = wiring.backend, RunArguments(names, recorded, on, params, tags, skipped, repeat, fit)
    if detach:
        return run_output.detach(backend, backend.queue(arguments), format)
    return run_output.print_run(backend, backend.run(arguments, jobs), format, full, fail_on, summary)
