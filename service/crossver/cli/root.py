"""The command group, and the message and exit code for each kind of failure."""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from crossver.domain.errors import CrossverError, InputError, StoppedError, did_you_mean
from crossver.domain.text.quoting import quoted, visible
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring

_MODULES = {
    "demo": "demo",
    "ask": "run",
    "run": "run",
    "rehearse": "rehearse",
    "bisect": "bisect",
    "blame": "blame",
    "new": "new",
    "shell": "shell",
    "list": "queries",
    "show": "show",
    "table": "table",
    "drains": "queries",
    "diff": "queries",
    "search": "queries",
    "changes": "queries",
    "keep": "keep",
    "unkeep": "keep",
    "note": "note",
    "retract": "retract",
    "redact": "redact",
    "renormalise": "renormalise",
    "runs": "runs",
    "targets": "targets",
    "events": "events",
    "site": "service",
    "serve": "service",
    "worker": "service",
    "beat": "service",
    "migrate": "service",
    "doctor": "doctor",
}


class _Commands(click.Group):
    """Imports a command's module only when it is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _MODULES:
            raise click.UsageError(f"there is no command {quoted(cmd_name)}{did_you_mean(cmd_name, _MODULES)}", ctx)
        members = vars(import_module(f"crossver.cli.commands.{_MODULES[cmd_name]}")).values()
        return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            code = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # click would exit 1, which here means a failed expectation.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return ExitCode.BROKEN_PIPE
        return code


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="crossver")
def crossver() -> None:
    """Run one script on real Slurm and coreutils versions, and see what each does."""


def invoke(wiring: Wiring, arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if os.environ.get("_CROSSVER_COMPLETE"):
            from crossver.cli.completion import complete

            complete(crossver, wiring)
            return ExitCode.DONE
        return int(crossver.main(arguments, "crossver", obj=wiring, standalone_mode=False) or ExitCode.DONE)
    except click.ClickException as error:
        error.show()
        return ExitCode.WRONG_CALL
    except (click.Abort, KeyboardInterrupt):
        return ExitCode.INTERRUPTED
    except CrossverError as error:
        for line in str(error).split("\n"):
            click.echo(visible(line), err=True)
        if isinstance(error, StoppedError):
            return ExitCode.INTERRUPTED
        return ExitCode.WRONG_CALL if isinstance(error, InputError) else ExitCode.OWN_FAILURE
    except Exception:
        traceback.print_exc()
        return ExitCode.OWN_FAILURE
