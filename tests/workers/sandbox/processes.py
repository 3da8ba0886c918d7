"""Finds a cell's processes from the host."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def new_mark() -> str:
    """An argument for `sleep` that no other process has."""
    return f"600.{secrets.randbelow(10**12):012}"


def marked(mark: str) -> list[int]:
    """The command, and the bubblewrap processes above it."""
    return [pid for pid, command in _commands().items() if mark.encode() in command]


def sleeping(mark: str) -> list[int]:
    return [pid for pid, command in _commands().items() if command == f"sleep\0{mark}\0".encode()]


def status_of(pid: int) -> dict[str, list[str]]:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.split() for name, _, value in (line.partition(":") for line in lines)}


def ancestors(pid: int, below: int) -> list[int]:
    """Nearest first."""
    parent = int(status_of(pid)["PPid"][0])
    return [] if parent == below else [parent, *ancestors(parent, below)]


def children(pid: int) -> list[int]:
    found = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        # A thread may end after it was listed.
        with suppress(FileNotFoundError, ProcessLookupError):
            found += map(int, (task / "children").read_text().split())
    return found


def in_its_container(pid: int) -> list[int]:
    """Its ancestors up to the engine's monitor, which is the first outside."""
    parent = int(status_of(pid)["PPid"][0])
    return [parent] if status_of(pid)["NSpid"][-1] == "1" else [parent, *in_its_container(parent)]


def alive(pid: int) -> bool:
    try:
        return status_of(pid)["State"][0] not in "ZX"
    except OSError:
        return False


def until(condition: Callable[[], object]):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.01)
    return result


def _commands() -> dict[int, bytes]:
    commands = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            commands[int(process.name)] = (process / "cmdline").read_bytes()
    return commands
