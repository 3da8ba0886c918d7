"""Conditions of a host that must not be blamed on a version: a pause, a load and an inherited limit."""

import ctypes
import os
import resource
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

from tests.workers.sandbox.processes import children

_DROP_FROM_BOUNDING_SET, _SYS_RESOURCE = 24, 24


def pause_tree(pid, seconds):
    """Stops a process that the test started, with all that is below it. The pause is the input, and not a wait."""
    stopped, waiting = [], [pid]
    try:
        while waiting:
            with suppress(OSError):
                os.kill(each := waiting.pop(), signal.SIGSTOP)
                stopped.append(each)
                waiting += children(each)
        time.sleep(seconds)
    finally:
        for each in stopped:
            with suppress(ProcessLookupError):
                os.kill(each, signal.SIGCONT)


def in_small_steps(mark):
    """Shell code that sleeps for 2 s in all, and still has most of that to do after a pause."""
    return f"sh -c 'for i in 1 2 3 4 5 6 7 8; do sleep 0.25; done' {mark}"


def on_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


@contextmanager
def busy_core(loops):
    """Each loop has a session of its own, since the kernel may share a core out by session."""
    with ExitStack() as stack:
        for _ in range(loops):
            command = ["sh", "-c", 'while kill -0 "$PPID"; do :; done']
            loop = stack.enter_context(subprocess.Popen(command, preexec_fn=on_one_core, start_new_session=True))
            stack.callback(loop.kill)
        yield


def limit_cpu_time(hard=3600):
    """Does what `ulimit -t 3600` does, for a command that may not raise the limit again even as root."""
    resource.setrlimit(resource.RLIMIT_CPU, (3600, hard))
    ctypes.CDLL(None).prctl(_DROP_FROM_BOUNDING_SET, _SYS_RESOURCE, 0, 0, 0)
