"""Runs each probe in its own process, since a probe may hang in the kernel, crash, or enter a namespace."""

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

_CLEANUP_SECONDS = 3


def examine(probes: Sequence[Probe], seconds: int) -> list[Check]:
    """Runs the probes in parallel, and returns soon after `seconds` at most. The caller must have no other thread."""
    deadline, pipes = time.monotonic() + seconds, {}
    try:
        for probe in probes:
            pid, pipe = _start(probe, seconds)
            pipes[pid] = pipe
        received = (
            _receive(probe, pipe, deadline, seconds) for probe, pipe in zip(probes, pipes.values(), strict=True)
        )
        return in_effect(check for checks in received for check in checks)
    finally:
        _terminate(list(pipes))
        for pipe in pipes.values():
            pipe.close()


def _start(probe: Probe, seconds: int) -> tuple[int, Connection]:
    """Forks directly, because multiprocessing would wait at exit for a child that is stuck on a dead file server."""
    ours, theirs = Pipe(duplex=False)
    if pid := os.fork():
        theirs.close()
        return pid, ours
    try:
        os.setsid()
        # The probe exits cleanly, removing its files and ending its programs. The alarm covers a killed command.
        for number in (signal.SIGTERM, signal.SIGALRM):
            signal.signal(number, lambda *_: sys.exit(1))
        signal.alarm(seconds + 2 * _CLEANUP_SECONDS)
        devnull = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(devnull, stream)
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
        # The error's text is left out, since it may quote a password.
        yield probe.failed(f"the probe failed with {type(error).__name__}")


def _receive(probe: Probe, pipe: Connection, deadline: float, seconds: int) -> Iterator[Check]:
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


def _terminate(pids: list[int]) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        for pid in pids:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, number)
        deadline = time.monotonic() + _CLEANUP_SECONDS
        while (pids := [pid for pid in pids if not os.waitpid(pid, os.WNOHANG)[0]]) and time.monotonic() < deadline:
            time.sleep(0.01)
