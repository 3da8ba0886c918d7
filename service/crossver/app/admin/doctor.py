"""Running probes, each in a process of its own: one may hang in the kernel, crash, or enter a namespace."""

import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe

from crossver.domain.doctor import Check, Probe, in_effect
from crossver.domain.errors import CrossverError

_TIDYING_SECONDS = 3


def examine(probes: Sequence[Probe], seconds: int) -> list[Check]:
    """Side by side, so it is over within `seconds` and a few. The caller must have no other thread."""
    deadline, pipes = time.monotonic() + seconds, {}
    try:
        for probe in probes:
            pid, pipe = _start(probe, seconds)
            pipes[pid] = pipe
        heard = (_heard(probe, pipe, deadline, seconds) for probe, pipe in zip(probes, pipes.values(), strict=True))
        return in_effect(check for checks in heard for check in checks)
    finally:
        _end(list(pipes))
        for pipe in pipes.values():
            pipe.close()


def _start(probe: Probe, seconds: int) -> tuple[int, Connection]:
    """Not by multiprocessing, which at exit waits even for a child that a dead file server will never let go."""
    ours, theirs = Pipe(duplex=False)
    if pid := os.fork():
        theirs.close()
        return pid, ours
    try:
        os.setsid()
        # So that it removes its files and ends its programs: when told to, or by itself if the command was killed.
        for number in (signal.SIGTERM, signal.SIGALRM):
            signal.signal(number, lambda *_: sys.exit(1))
        signal.alarm(seconds + 2 * _TIDYING_SECONDS)
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nothing, stream)
        for check in _checks(probe):
            theirs.send(check)
        theirs.send(None)
    finally:
        os._exit(0)


def _checks(probe: Probe) -> Iterator[Check]:
    try:
        for check in probe.run():
            yield replace(check, runtimes=check.runtimes or probe.runtimes)
    except CrossverError as error:
        # Its message has the cause, and then the next step.
        cause, _, step = str(error).partition("; ")
        yield probe.failed(str(error)) if "\n" in step else probe.failed(cause, step)
    except OSError as error:
        yield probe.failed(error.strerror or str(error))
    except Exception as error:
        # Not its text, which may quote a password.
        yield probe.failed(f"the probe failed with {type(error).__name__}")


def _heard(probe: Probe, pipe: Connection, deadline: float, seconds: int) -> Iterator[Check]:
    while pipe.poll(max(0, deadline - time.monotonic())):
        try:
            check = pipe.recv()
        except EOFError:
            yield probe.failed("the probe's process died")
            return
        if check is None:
            return
        yield check
    yield probe.failed(f"no answer in {seconds} s", f"{probe.remedy}; if it is only slow, raise --timeout")


def _end(pids: list[int]) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        for pid in pids:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, number)
        deadline = time.monotonic() + _TIDYING_SECONDS
        while (pids := [pid for pid in pids if not os.waitpid(pid, os.WNOHANG)[0]]) and time.monotonic() < deadline:
            time.sleep(0.01)
