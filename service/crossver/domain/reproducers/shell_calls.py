"""Works out which commands a script calls, as far as its text shows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, pairwise

from crossver.domain.reproducers.shell_syntax import Command, outline

_COREUTILS_BUILTINS = frozenset({"printf", "echo", "test", "[", "pwd", "true", "false", "kill"})
"""The coreutils commands for which a shell runs a builtin of its own."""
_OTHER_BUILTINS = frozenset(
    {
        *(":", "[[", "alias", "bg", "break", "builtin", "cd", "command", "continue", "declare", "exit", "export"),
        *("fg", "for", "getopts", "hash", "jobs", "let", "local", "mapfile", "popd", "pushd", "read", "readarray"),
        *("readonly", "return", "select", "set", "shift", "shopt", "times", "trap", "type", "typeset", "ulimit"),
        *("umask", "unalias", "unset", "wait"),
    }
)
_SLURM = frozenset(
    {
        *("sacct", "sacctmgr", "salloc", "sattach", "sbatch", "sbcast", "scancel", "scontrol", "scrontab", "scrun"),
        *("sdiag", "sinfo", "sprio", "squeue", "sreport", "srun", "sshare", "sstat", "strigger"),
        *("slurmctld", "slurmd", "slurmdbd", "slurmrestd", "cluster"),
    }
)
_WRAPPERS = frozenset({"env", "exec", "nice", "nohup", "setsid", "stdbuf", "sudo", "time", "timeout", "xargs"})
_WRAPPER_ARGUMENT = re.compile(r"[-$0-9]|\w+=|[A-Z][A-Z0-9_]*$|\{\}$")
_SHELLS = frozenset({"sh", "bash", "dash", "ash", "ksh", "zsh"})
_TAKE_A_COMMAND = frozenset({"script", "su", "runuser", "sg", "flock"})
"""These programs give the value of `-c` to a shell."""


def calls_slurm(body: bytes) -> bool:
    """Tells whether the script has `#SBATCH` lines or calls a Slurm command."""
    text = _text(body)
    return bool(re.search(r"^#SBATCH\b", text, re.MULTILINE)) or not _SLURM.isdisjoint(_programs(text))


def builtins_called(body: bytes) -> list[str]:
    """Lists the coreutils commands that the script would run as shell builtins, in order of first use."""
    return list(dict.fromkeys(name for name in _called_by_the_shell(body) if name in _COREUTILS_BUILTINS))


def only_builtins(body: bytes) -> bool:
    """Tells whether the script calls only builtins, one of which has the name of a coreutils command."""
    names = set(_called_by_the_shell(body))
    return bool(names & _COREUTILS_BUILTINS) and names <= _COREUTILS_BUILTINS | _OTHER_BUILTINS


def _called_by_the_shell(body: bytes) -> list[str]:
    text = _text(body)
    if text.startswith("#!") and _SHELLS.isdisjoint(re.split(r"[\s/!]", text.partition("\n")[0])):
        return []
    return [command.words[0] for command in commands_in(text) if command.words]


def commands_in(text: str) -> Iterator[Command]:
    """Yields the commands of a script, except for the calls of its own functions."""
    found = outline(text)
    for command in found.commands:
        name, argument = [*command.words[:2], "", ""][:2]
        # `command echo` still reaches the builtin; `command -v echo` calls nothing.
        if name in ("command", "builtin") and argument and not argument.startswith("-"):
            yield replace(command, words=command.words[1:])
        elif name not in found.functions:
            yield command


def unwrapped(command: Command) -> Command:
    """Returns the command that is finally started, such as `srun true` for `timeout 5 /usr/bin/srun true`."""
    words, start = command.words, 0
    while start < len(words) and _only_wraps(words[start]):
        start += 2 if words[start] == "-u" and words[0] == "sudo" else 1
    name = [word.rpartition("/")[2] for word in words[start : start + 1]]
    assignments = [*command.assignments, *(word for word in words[:start] if "=" in word)]
    return replace(command, words=[*name, *words[start + 1 :]], assignments=assignments)


def quoted_script(command: Command) -> str:
    """Returns the shell text that an unwrapped command would run, as `sh -c` and `script -c` do, or else ""."""
    name, *arguments = command.words or [""]
    if name == "eval":
        return " ".join(arguments)
    if name == "watch":
        return " ".join(dropwhile(_WRAPPER_ARGUMENT.match, arguments))
    if name == "trap":
        return "".join(arguments[:1])
    if name not in _SHELLS | _TAKE_A_COMMAND:
        return ""
    for argument, following in pairwise([*arguments, ""]):
        if re.fullmatch(r"-[a-z]*c[a-z]*|--command", argument):
            return following
        if argument.startswith("--command="):
            return argument.partition("=")[2]
    return command.input


def _programs(text: str, depth: int = 3) -> Iterator[str]:
    for command in map(unwrapped, commands_in(text)):
        yield from command.words[:1]
        if depth and (inner := quoted_script(command)):
            yield from _programs(inner, depth - 1)


def _only_wraps(word: str) -> bool:
    name = word.rpartition("/")[2]
    return name in _WRAPPERS or (name not in _SLURM and bool(_WRAPPER_ARGUMENT.match(word)))


def _text(body: bytes) -> str:
    return body.decode(errors="replace")
