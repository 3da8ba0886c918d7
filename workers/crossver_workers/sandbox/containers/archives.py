"""Packs a spec's files, with the scripts that run its command in a container."""

import re
import shlex
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from crossver.domain.errors import SandboxError
from crossver.domain.reproducers.model import User
from crossver.domain.text.quoting import quoted
from crossver_workers.sandbox import archives
from crossver_workers.sandbox.archives import SCRATCH
from crossver_workers.sandbox.interface import PROCESS_MARGIN, REPORTS, WORK, File, SandboxSpec

HERE = "/run/crossver/engine"
SHELL = Path(__file__).with_name("shell")


def packed(spec: SandboxSpec, without: Iterable[str] = ()) -> bytes:
    files = [file for file in (*_own_files(spec), *spec.files) if file.path not in set(without)]
    return archives.packed(files, fifos=[f"{HERE}/{name}" for name in ("stdout", "stderr", "left")])


def _own_files(spec: SandboxSpec) -> Iterator[File]:
    yield File(f"{HERE}/spec.sh", _in_shell(spec).encode(errors="surrogateescape"))
    for name in (
        "reset_environment.sh",
        "init.sh",
        "watcher.sh",
        *(("run_on_console.sh", "attach.sh") if spec.console else ()),
    ):
        yield File(f"{HERE}/{name}", _shipped(name))
    if spec.console:
        yield from (File(f"{HERE}/{user.value}.{kind}", b"", 0o644, user) for user in User for kind in ("asks", "env"))


def _in_shell(spec: SandboxSpec) -> str:
    for name in spec.env:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise SandboxError(f"a container's shell cannot set a variable that is called {quoted(name)}")
    values = {
        "AS": spec.user.value,
        "MEMORY_KIB": spec.caps.memory // 1024,
        "MAX_TASKS": spec.caps.processes - PROCESS_MARGIN,
        "REPORTS": REPORTS,
        "SCRATCH": " ".join(SCRATCH),
    }
    # The spec's variables are set last, in the command's own process, so that they cannot affect init.sh.
    return "\n".join(
        [
            *(f"{name}={shlex.quote(str(value))}" for name, value in values.items()),
            f"set -- {shlex.join(f'{REPORTS}/{name}' for name in spec.stages)}",
            "start() {",
            f"PATH={shlex.quote(spec.env.get('PATH', '/usr/bin:/bin'))}",
            f"command -v -- {shlex.quote(spec.argv[0])} >/dev/null || {{ say absent; exit; }}",
            *(f"export {name}={shlex.quote(value)}" for name, value in {**spec.env, "PWD": WORK}.items()),
            f"exec {shlex.join(spec.argv)} 2>&4 3>&- 4>&- 5<&- 6>&- 7>&-",
            "}\n",
        ]
    )


@cache
def _shipped(name: str) -> bytes:
    return (SHELL / name).read_bytes()
