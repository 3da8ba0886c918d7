"""Finds what a script asks of Slurm, in its own commands and in the scripts that it quotes, writes or submits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from crossver.domain.reproducers.fitting.options import (
    SUBMITTERS,
    Options,
    read_command_line,
    read_directives,
    read_variables,
    value_of,
)
from crossver.domain.reproducers.shell_calls import commands_in, quoted_script, unwrapped
from crossver.domain.reproducers.shell_syntax import Command

MAX_CHARACTERS = 200_000
MAX_REQUESTS = 500
_DEEPEST = 6

_ADMINISTRATION = {
    "sacctmgr": re.compile(r"(?:add|create|delete|remove|modify|update|load|archive|clear|reconfig\w*|shutdown)\b"),
    "scontrol": re.compile(
        r"(?:create|delete|reconfig\w*|reboot|setdebug\w*|shutdown|suspend|resume|takeover|power)\b"
        r"|update\b(?!.*\b(?:job|jobid|stepid)[= ]).*\b(?:node|part|res)"
    ),
}
_CREATION = re.compile(r"(?:add|create) (account|qos|partition|reservation)(?:name)?[ =](?:names?=)?(\S+)", re.I)


@dataclass(frozen=True, slots=True)
class Request:
    """A job, or a step of one. It has more than one component only if it is heterogeneous."""

    components: Sequence[Options]
    is_step: bool


@dataclass(slots=True)
class Usage:
    """How a script uses Slurm."""

    requests: list[Request] = field(default_factory=list)
    programs: set[str] = field(default_factory=set)
    terminal: bool = False
    administration: str = ""
    """The first command that only an administrator may run."""
    managed_nodes: list[str] = field(default_factory=list)
    """The host lists that `scontrol update` names."""
    created: set[tuple[str, str]] = field(default_factory=set)
    """The kind and the lower-case name of each thing that the script creates itself, such as an account."""
    users: list[str] = field(default_factory=list)
    incomplete: bool = False
    """Whether part of the script was not read, because it is too long or too deeply nested."""

    def values_of(self, option: str) -> list[str]:
        return [value for each in self.requests for options in each.components if (value := value_of(options, option))]


@dataclass(frozen=True, slots=True)
class _Context:
    depth: int = 0
    allocation: Sequence[Options] = ()
    """The components of the job in which the commands run, if they run in one."""
    on_the_cells_input: bool = True
    """This is false in a batch job and under `script`, where the cell's terminal would be of no use."""


def scan(script: str) -> Usage:
    scanner = _Scanner()
    scanner.script(script, _Context())
    scanner.unused_files()
    return scanner.usage


class _Scanner:
    def __init__(self) -> None:
        self.usage = Usage()
        self._characters_left = MAX_CHARACTERS
        self._requests_left = MAX_REQUESTS
        self._variables: dict[str, str] = {}
        self._files: dict[str, str] = {}
        """The text that the script has written to each file. The name "" stands for a pipe."""
        self._used_files: set[str] = set()

    def script(self, text: str, context: _Context, submitted_with: Sequence[Options] = ()) -> None:
        if len(text) > self._characters_left:
            self.usage.incomplete = True
            text = text[: text.rfind("\n", 0, self._characters_left) + 1]
        self._characters_left -= len(text)
        pairs = zip_longest(read_directives(text), submitted_with, fillvalue=Options())
        if components := [directives | given for directives, given in pairs]:
            self._add(Request(components, is_step=False))
            context = replace(context, allocation=components, on_the_cells_input=False)
        for command in commands_in(text):
            self._command(command, context)

    def unused_files(self) -> None:
        """Reads the files that no literal `sbatch FILE` named, since they may be run in some other way."""
        for name, text in list(self._files.items()):
            if name not in self._used_files and (name or read_directives(text)):
                self.script(text, _Context(depth=1))

    def _command(self, command: Command, context: _Context) -> None:
        if context.depth > _DEEPEST:
            self.usage.incomplete = True
            return
        context = replace(context, depth=context.depth + 1)
        is_assignment, command = not command.words, unwrapped(command)
        name, *arguments = command.words or [""]
        self.usage.programs.add(name)
        if is_assignment or name in ("export", "declare"):
            self._variables |= _values([*command.assignments, *arguments])
        elif name in SUBMITTERS:
            self._submission(command, context)
        elif name in _ADMINISTRATION:
            self._administration(name, arguments)
        elif name == "cluster" and arguments[:1] == ["as"]:
            self.usage.users += arguments[1:2]
            # The script has chosen who runs this command, so it is no reason to run everything as root.
            administration = self.usage.administration
            self._command(replace(command, words=arguments[2:]), context)
            self.usage.administration = administration
        elif inner := quoted_script(command):
            self.script(inner, replace(context, on_the_cells_input=False) if name == "script" else context)
        else:
            self._write(command)

    def _submission(self, command: Command, context: _Context) -> None:
        program, *arguments = command.words
        defaults = read_variables(program, self._variables) | read_variables(program, _values(command.assignments))
        given = read_command_line(program, arguments)
        components = [defaults | options for options, _ in given]
        if program == "sbatch":
            self.script(self._batch_script(command, *given[-1]), context, submitted_with=components)
            return
        is_step = program == "srun" and bool(context.allocation)
        if is_step and len(context.allocation) == len(components):
            components = [job | step for job, step in zip(context.allocation, components, strict=True)]
        self._add(Request(components, is_step))
        self.usage.terminal |= context.on_the_cells_input and "pty" in given[0][0]
        inside = replace(context, allocation=components)
        for _, words in given:
            self._command(Command(list(words) or ["sh"], input=command.input), inside)

    def _batch_script(self, command: Command, options: Options, words: Sequence[str]) -> str:
        if "wrap" in options:
            return options["wrap"]
        if command.input and not words:
            return command.input
        name = _file_name(words[0] if words else command.input_file)
        self._used_files.add(name)
        return self._files.get(name, "")

    def _write(self, command: Command) -> None:
        name, *arguments = command.words or [""]
        text = command.input
        if name in ("echo", "printf"):
            separator = "\n" if arguments[:1] == ["%s\\n"] else " "
            text = separator.join(word for word in arguments if word not in ("-e", "%s\\n")).replace("\\n", "\n") + "\n"
        file = _file_name(arguments[-1] if name == "tee" and arguments else command.output_file)
        # Text that starts with a shebang replaces the file's, and any other text is taken to be appended.
        earlier = self._files.get(file, "") if file and not text.startswith("#!") else ""
        if (command.input or earlier or text.startswith("#")) and len(earlier) < MAX_CHARACTERS:
            self._files[file] = earlier + text
            self._used_files.discard(file)

    def _administration(self, program: str, arguments: Sequence[str]) -> None:
        line = " ".join(word for word in arguments[:20] if not word.startswith("-"))[:1000]
        if not _ADMINISTRATION[program].match(line.lower()):
            return
        self.usage.administration = self.usage.administration or f"{program} {re.split(r'[^a-z]', line.lower())[0]}"
        self.usage.managed_nodes += re.findall(r"(?i)^update .*?\bnode(?:name)?[= ](\S+)", line)
        if created := _CREATION.match(line):
            self.usage.created |= {(created[1].lower(), name) for name in created[2].lower().split(",")}

    def _add(self, request: Request) -> None:
        self._requests_left -= len(request.components)
        if self._requests_left < 0:
            self.usage.incomplete = True
        else:
            self.usage.requests.append(request)


def _values(assignments: Sequence[str]) -> Mapping[str, str]:
    return {name: value for name, equals, value in (each.partition("=") for each in assignments) if equals}


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]
