"""Warns about a typed script that would not measure what its author probably meant."""

from collections.abc import Iterator

from crossver.domain.reproducers.model import Script
from crossver.domain.reproducers.shell_calls import builtins_called, calls_slurm, only_builtins
from crossver.domain.targets.model import COREUTILS


def script_warnings(script: Script) -> Iterator[str]:
    if script.subject != COREUTILS:
        return
    if calls_slurm(script.body):
        yield "this calls Slurm, but a coreutils cell has no cluster; ask it of Slurm's versions instead"
    if names := builtins_called(script.body):
        are = "are shell builtins" if names[1:] else "is a shell builtin"
        whose = "this whole answer comes" if only_builtins(script.body) else "that part comes"
        instead = f'ask "env {names[0]} …" instead'
        yield f"{', '.join(names)} {are}, so {whose} from the shell, not from each target; {instead}"
