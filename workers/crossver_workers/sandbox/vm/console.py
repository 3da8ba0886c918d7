"""Relays a virtual machine's console to and from the streams of this process."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from crossver.domain.errors import CrossverError
from crossver_workers.sandbox.interface import Console
from crossver_workers.sandbox.relay import relay
from crossver_workers.sandbox.vm.qemu import Running

_PORTS = {Console.TERMINAL: ("terminal", "terminal"), Console.PIPES: ("keys", "shown", "errors")}


@contextmanager
def relayed(running: Running, kind: Console, stop: Event) -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether relaying has failed. On exit, it ends the machine and raises that error."""
    with ThreadPoolExecutor(1) as pool:
        relaying = pool.submit(relay, kind, [os.dup(running.sockets[name].fileno()) for name in _PORTS[kind]], stop)
        try:
            yield lambda: relaying.done() and bool(relaying.exception())
        finally:
            running.process.kill()
            error = relaying.exception()
            if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
                raise CrossverError(f"the shell's output cannot be written: {error.strerror}") from None
            relaying.result()
