"""Copies bytes between this process's standard streams and a cell's console. The cell never holds the streams."""

import fcntl
import os
import select
import socket
import stat
import termios
import tty
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from threading import Event
from typing import BinaryIO

from crossver_workers.sandbox.interface import Console

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_POLL_SECONDS = 0.05
_CHUNK = 65536
_INPUT_IS_UTF8 = 0x4000
_RESET_TERMINAL = b"\x1b[?2004l\x1b[?25h\x1b[m\r\n"
"""This resets bracketed paste, a hidden cursor and colours, which a killed shell cannot do itself."""


def relay(kind: Console, ends: Sequence[int], stop: Event) -> None:
    """Runs until the cell closes its outputs or `stop` is set. `ends` holds the cell's input, then its outputs."""
    with ExitStack() as undo:
        for end in ends:
            os.set_blocking(end, False)
        keys = undo.enter_context(open(ends[0], "wb", buffering=0))
        outputs = dict(zip(ends[1:], (_STDOUT, _STDERR), strict=False))
        for end in outputs:
            undo.callback(os.close, end)
        terminal = kind is Console.TERMINAL
        if terminal and os.isatty(ends[0]):
            _expect_utf8(ends[0])
        # A terminal stays as it is until the first prompt, so that Ctrl-C can stop `setup` or a cluster's boot.
        listening, typed = not terminal, b""
        while outputs and not stop.is_set():
            if terminal:
                _copy_size(ends[0])
            reading = [*outputs, *([_STDIN] if listening and not typed and not keys.closed else [])]
            readable, writable, _ = select.select(reading, [keys] if typed else [], [], _POLL_SECONDS)
            if writable:
                typed = _try_write(keys.fileno(), typed)
            for end in readable:
                more = _read(end)
                if more is None:
                    continue
                if end == _STDIN:
                    typed = more
                    if not more:
                        _end_input(keys)
                        # A terminal's input ends only when it is hung up.
                        if terminal:
                            stop.set()
                elif not more:
                    del outputs[end]
                else:
                    if not listening:
                        undo.enter_context(_raw(stop))
                        listening = True
                    _write(outputs[end], more, stop)


@contextmanager
def _raw(stop: Event) -> Iterator[None]:
    """Puts the terminal in raw mode, so that the cell's terminal interprets every key, including Ctrl-C."""
    before = termios.tcgetattr(_STDIN)
    tty.setraw(_STDIN, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(OSError, termios.error):
            if stop.is_set() and os.isatty(_STDOUT):
                os.write(_STDOUT, _RESET_TERMINAL)
        with suppress(termios.error):
            # Unread input was meant for the cell, or is the terminal's reply to it, and is not for the user's shell.
            termios.tcflush(_STDIN, termios.TCIFLUSH)
            termios.tcsetattr(_STDIN, termios.TCSANOW, before)


def _end_input(keys: BinaryIO) -> None:
    """A virtual machine's socket is only shut, because QEMU would drop the unread input of one that is closed."""
    if stat.S_ISSOCK(os.fstat(keys.fileno()).st_mode):
        with suppress(OSError), socket.socket(fileno=os.dup(keys.fileno())) as port:
            port.shutdown(socket.SHUT_WR)
    keys.close()


def _expect_utf8(master: int) -> None:
    modes = termios.tcgetattr(master)
    modes[tty.IFLAG] |= _INPUT_IS_UTF8
    termios.tcsetattr(master, termios.TCSANOW, modes)


def _copy_size(master: int) -> None:
    """The kernel signals the cell only if the size has changed."""
    with suppress(OSError):
        fcntl.ioctl(master, termios.TIOCSWINSZ, fcntl.ioctl(_STDIN, termios.TIOCGWINSZ, bytes(8)))


def _read(end: int) -> bytes | None:
    """Returns None if there is no data yet, and b"" at the end, which a terminal reports as an error."""
    try:
        return os.read(end, _CHUNK)
    except BlockingIOError:
        return None
    except OSError:
        return b""


def _try_write(end: int, data: bytes) -> bytes:
    """Returns what is left to write. The data is dropped if nothing in the cell can read it any more."""
    try:
        return data[os.write(end, data) :]
    except BlockingIOError:
        return data
    except OSError:
        return b""


def _write(end: int, data: bytes, stop: Event) -> None:
    """Writes in pieces that a pipe accepts without blocking, so that a stalled reader cannot delay a stop."""
    while data and not stop.is_set():
        if select.select([], [end], [], _POLL_SECONDS)[1]:
            with suppress(BlockingIOError):
                data = data[os.write(end, data[: select.PIPE_BUF]) :]
