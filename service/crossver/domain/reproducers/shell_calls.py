"""Works out which commands a script calls, as far as its text shows."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from crossver.domain.reproducers.shell_syntax import outline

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
    return [words[0] for words in _commands(text)]


def _commands(text: str) -> Iterator[list[str]]:
    found = outline(text)
    for words in found.commands:
        # `command echo` still reaches the builtin; `command -v echo` calls nothing.
        if words[0] in ("command", "builtin") and words[1:] and not words[1].startswith("-"):
            yield words[1:]
        elif words[0] not in found.functions:
            yield words


def _programs(text: str, depth: int = 3) -> Iterator[str]:
    """Yields the program that each command finally starts, such as `srun` for `timeout 5 /usr/bin/srun true`."""
    for words in _commands(text):
        name, *arguments = dropwhile(_only_wraps, [*words, ""])
        name = name.rpartition("/")[2]
        yield name
        if depth and name == "eval":
            yield from _programs(" ".join(arguments), depth - 1)
        elif depth and name in _SHELLS and re.fullmatch(r"-[a-z]*c", arguments[0]):
            yield from _programs(arguments[1], depth - 1)


def _only_wraps(word: str) -> bool:
    name = word.rpartition("/")[2]
    return name in _WRAPPERS or (name not in _SLURM and bool(_WRAPPER_ARGUMENT.match(word)))


def _text(body: bytes) -> str:
    return body.decode(errors="replace")
