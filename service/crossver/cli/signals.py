"""Turns Ctrl-C into a request to stop, so that it cannot interrupt a write."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    stop = threading.Event()

    def request_stop(number: int, frame: object) -> None:
        # A second signal ends the process at once, which the store survives.
        signal.signal(number, signal.SIG_DFL)
        # The handler may have interrupted this very thread inside the event's lock.
        threading.Thread(target=stop.set).start()

    # Under nohup, SIGHUP is ignored on purpose.
    wanted = [number for number in _SIGNALS if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, request_stop) for number in wanted}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
