"""Shell completion. It reads only crossver.toml and the catalogue: no store, image or service."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.shell_completion import (
    BashComplete,
    CompletionItem,
    FishComplete,
    ShellComplete,
    ZshComplete,
    split_arg_string,
)

from crossver.app.reproducers import catalogue_files
from crossver.app.reproducers.catalogue_files import CATALOGUE
from crossver.domain.errors import CrossverError, InputError
from crossver.domain.targets.model import subject_of
from crossver.domain.targets.sources import DEFAULT_SOURCES
from crossver.wiring import Wiring

VARIABLE = "_CROSSVER_COMPLETE"

_TAKE_A_REPRODUCER = ("run", "bisect", "blame", "shell", "show", "table", "keep", "unkeep", "note", "retract", "redact")
_SELECTOR_ARGUMENTS = (("diff", "a"), ("diff", "b"))


def complete(commands: click.Group, wiring: Wiring) -> None:
    shell, _, wanted = os.environ[VARIABLE].partition("_")
    if shell not in _SHELLS or wanted not in ("source", "complete"):
        raise InputError(f"set {VARIABLE} to bash_source, zsh_source or fish_source, or unset it")
    completer = _SHELLS[shell](_Completing(commands, wiring), {}, "crossver", VARIABLE)
    click.echo(completer.source() if wanted == "source" else completer.complete())


class _Completing(click.Group):
    """Wraps the commands to offer values, and drops the callbacks that would check those against the store."""

    def __init__(self, real: click.Group, wiring: Wiring) -> None:
        super().__init__(real.name, params=real.params, context_settings=real.context_settings)
        self._real, self.wiring = real, wiring

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._real.list_commands(ctx) or not (command := self._real.get_command(ctx, cmd_name)):
            return None
        for each in (command, *(command.commands.values() if isinstance(command, click.Group) else ())):
            for param in each.params:
                param.callback, param.type = None, self._type_of(cmd_name, param)
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem[str]]":
        # The names come without their help, which would take importing every command.
        names = _starting(incomplete, self._real.list_commands(ctx))
        return [*names, *super().shell_complete(ctx, incomplete)]

    def _type_of(self, command: str, param: click.Parameter) -> "click.ParamType[Any]":
        if param.name == "on" or "SEL" in (param.metavar or "") or (command, param.name) in _SELECTOR_ARGUMENTS:
            return _CompletedString(partial(_selectors, self.wiring))
        if command in _TAKE_A_REPRODUCER and param.name in ("name", "names"):
            return _CompletedString(_reproducers)
        return click.Path() if param.name == "file" else param.type


class _CompletedString(click.types.StringParamType):
    def __init__(self, candidates: "Callable[[str], list[CompletionItem[str]]]") -> None:
        self._candidates = candidates

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> "list[CompletionItem[str]]":
        return self._candidates(incomplete)


def _selectors(wiring: Wiring, typed: str) -> "list[CompletionItem[str]]":
    sources = DEFAULT_SOURCES
    with suppress(CrossverError):  # The command itself will say what is wrong with the file.
        sources = tuple(wiring.sources)
    targets = sorted(target for source in sources for target in source.expected)
    names = [name for target in targets for name in (subject_of(target.implementation), target.implementation)]
    if "+" in typed:
        return _starting(typed, (target.selector for target in targets))
    if ".." in typed:
        low, name = typed.partition("..")[0], typed.partition("@")[0]
        return _starting(typed, (f"{low}..{target.version}" for target in targets if target.implementation == name))
    return _starting(typed, [*names, *map(str, targets), *(f"{target.implementation}@latest" for target in targets)])


def _reproducers(typed: str) -> "list[CompletionItem[str]]":
    paths = CompletionItem(typed, "file")
    # With nothing typed, the whole catalogue would bury the user's own files.
    if not typed or "/" in typed.removeprefix(f"{CATALOGUE}/"):
        return [paths, *_starting(typed, [CATALOGUE])]
    # Reading the headers would take a second. A script without one is only included by others.
    stems = sorted(each.stem for each in catalogue_files.scripts() if b"# /// crossver" in each.read_bytes())
    return [
        paths,
        *_starting(typed, [f"{CATALOGUE}/{stem}" for stem in stems] if "/" in typed else [CATALOGUE, *stems]),
    ]


def _starting(typed: str, words: Iterable[str]) -> "list[CompletionItem[str]]":
    return [CompletionItem(word) for word in dict.fromkeys(words) if word.startswith(typed)]


class _Shell(ShellComplete):
    cli: _Completing

    def get_completions(self, args: list[str], incomplete: str) -> "list[CompletionItem[str]]":
        # The commonest two are answered without the command, which takes three times as long to import.
        if args[-1:] in (["--on"], ["--against"]):
            return _selectors(self.cli.wiring, incomplete)
        if len(args) == 1 and args[0] in _TAKE_A_REPRODUCER and not incomplete.startswith("-"):
            return _reproducers(incomplete)
        return super().get_completions(args, incomplete)


class _WholeWords(_Shell):
    def get_completions(self, args: list[str], incomplete: str) -> "list[CompletionItem[str]]":
        """These shells replace the whole word, so the option of `--on=slurm` must be put back."""
        option = _option_in(incomplete)
        return [CompletionItem(option + i.value, i.type, i.help) for i in super().get_completions(args, incomplete)]


class _Zsh(_WholeWords, ZshComplete):
    pass


class _Fish(_WholeWords, FishComplete):
    pass


class _Bash(_Shell, BashComplete):
    """click's own script cannot complete past an @, nor offer files and names together."""

    def source(self) -> str:
        return Path(__file__).with_suffix(".sh").read_text()

    def get_completion_args(self) -> tuple[list[str], str]:
        # The mark stands for the cursor, so that the last word is the one being typed, even if it is empty.
        _, *words, last = ["", *split_arg_string(os.environ.get("COMP_LINE", "") + "_")]
        return words[1:], last[:-1]

    def format_completion(self, item: "CompletionItem[str]") -> str:
        """Bash replaces only what follows the last of its word breaks."""
        typed, word = self.get_completion_args()[1], os.environ.get("COMP_WORD", "")
        value = typed.removeprefix(_option_in(typed))
        return f"{item.type},{item.value[max(len(value) - len(word), 0) :]}"


def _option_in(word: str) -> str:
    option, sign, _ = word.partition("=")
    return option + sign if sign and word.startswith("-") else ""


_SHELLS = {"bash": _Bash, "zsh": _Zsh, "fish": _Fish}
