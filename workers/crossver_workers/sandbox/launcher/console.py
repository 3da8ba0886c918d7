"""Creates a terminal or pipes as a cell's console, and sends their other ends to crossver."""

import fcntl
import os
import socket

from crossver_workers.id_mapping import TESTER
from crossver_workers.sandbox.interface import CONSOLE_DESCRIPTORS, Console
from crossver_workers.sandbox.launcher import replies
from crossver_workers.sandbox.launcher.mounts import ROOT

_UNLOCK, _OPEN_PEER = 0x40045431, 0x5441
_FIRST_SPARE_DESCRIPTOR = 32


def hand_over(kind: Console, cell: socket.socket) -> dict[int, int]:
    """Returns the sandbox's ends, keyed by the descriptor number that each gets in the sandbox."""
    outer, inner = _terminal() if kind is Console.TERMINAL else _pipes()
    socket.send_fds(cell, [replies.CONSOLE], outer)
    ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, _FIRST_SPARE_DESCRIPTOR) for end in inner]
    for end in {*outer, *inner}:
        os.close(end)
    return dict(zip(CONSOLE_DESCRIPTORS, ends, strict=True))


def _terminal() -> tuple[list[int], list[int]]:
    """Opens the terminal in the cell's own /dev/pts, so that it has a name there."""
    master = os.open(f"{ROOT}/dev/pts/ptmx", os.O_RDWR | os.O_NOCTTY)
    fcntl.ioctl(master, _UNLOCK, bytes(4))
    slave = fcntl.ioctl(master, _OPEN_PEER, os.O_RDWR | os.O_NOCTTY)
    os.fchown(slave, TESTER, TESTER)
    return [master] * 2, [slave] * 3


def _pipes() -> tuple[list[int], list[int]]:
    stdin, stdout, stderr = pipes = os.pipe(), os.pipe(), os.pipe()
    for pipe, _ in pipes:
        os.fchmod(pipe, 0o666)
    return [stdin[1], stdout[0], stderr[0]], [stdin[0], stdout[1], stderr[1]]
