"""The production WSGI server."""

import gc
import signal
import socket
from collections.abc import Callable

from flask import Flask
from waitress.server import create_server

from crossver.domain.errors import InputError
from crossver.web.errors import LARGEST_BODY

_THREADS = 8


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


def serve(app: Flask, listening: socket.socket, announce: Callable[[], None]) -> None:
    """Serves until Ctrl-C or SIGTERM."""
    server = create_server(
        app,
        sockets=[listening],
        threads=_THREADS,
        ident="crossver",
        # This is well above the application's limit, so that a body just over it gets the application's message.
        max_request_body_size=2 * LARGEST_BODY,
        # Any proxy is trusted, because a client that lies about the scheme changes only its own links and cookie.
        trusted_proxy="*",
        trusted_proxy_headers={"x-forwarded-proto"},
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tune_garbage_collector()
    announce()
    server.run()


def tune_garbage_collector() -> None:
    """Makes collections rare. A large page creates 100,000 objects, and a full collection walks every cache."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
