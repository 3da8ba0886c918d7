"""The production WSGI server."""

import gc
import signal
import socket
import threading
from collections.abc import Callable
from typing import Any

from flask import Flask
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer, MultiSocketServer, create_server
from waitress.task import ThreadedTaskDispatcher

from crossver.domain.errors import InputError
from crossver.web.errors import LARGEST_BODY

PAGE_THREADS = 8
MAX_CONNECTIONS = 500
_OWN_THREADS = ("/healthz", "/readyz", "/metrics")
"""Each has a thread to itself. The last two wait for the store, so they cannot share one with the first."""


class _Dispatcher(ThreadedTaskDispatcher):
    """Queues requests for the pages' threads, but hands each health check to its own, so that it waits for no page."""

    def __init__(self) -> None:
        super().__init__()
        self.set_thread_count(PAGE_THREADS)
        self._own = {path: ThreadedTaskDispatcher() for path in _OWN_THREADS}
        for dispatcher in self._own.values():
            dispatcher.set_thread_count(1)

    def add_task(self, task: Any) -> None:
        channel: HTTPChannel = task
        # A request that could not be parsed has no path.
        if own := self._own.get(getattr(channel.requests[0], "path", "")):
            own.add_task(task)
        else:
            super().add_task(task)

    def shutdown(self, cancel_pending: bool = True, timeout: int = 5) -> bool:
        for dispatcher in self._own.values():
            dispatcher.shutdown(cancel_pending, timeout)
        return super().shutdown(cancel_pending, timeout)


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """Returns a listening socket and the address of the pages."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {error.strerror}; choose another --port or --host"
        ) from None
    return listening, f"http://{f'[{host}]' if ':' in host else host}:{listening.getsockname()[1]}/"


def server_for(app: Flask, listening: socket.socket) -> BaseWSGIServer | MultiSocketServer:
    return create_server(
        app,
        sockets=[listening],
        _dispatcher=_Dispatcher(),
        # A health check needs a connection too, while the requests for pages that wait each hold one.
        connection_limit=MAX_CONNECTIONS,
        asyncore_use_poll=True,
        ident="crossver",
        # This is well above the application's limit, so that a body just over it gets the application's message.
        max_request_body_size=2 * LARGEST_BODY,
        # Any proxy is trusted, because a client that lies about the scheme changes only its own links and cookie.
        trusted_proxy="*",
        trusted_proxy_headers={"x-forwarded-proto"},
    )


def interrupt_on_signals() -> threading.Event:
    """Makes SIGTERM act like Ctrl-C. Either sets the event at once, whereas the server takes a while to close."""
    stop = threading.Event()

    def interrupt(number: int, frame: object) -> None:
        stop.set()
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    # A shell starts its background jobs with Ctrl-C ignored.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    return stop


def serve(app: Flask, listening: socket.socket, announce: Callable[[], None]) -> None:
    """Serves until it is interrupted."""
    server = server_for(app, listening)
    tune_garbage_collector()
    announce()
    server.run()


def tune_garbage_collector() -> None:
    """Makes collections rare. A large page creates 100,000 objects, and a full collection walks every cache."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
