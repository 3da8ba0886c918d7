"""The launcher's main loop enters the id range, and then forks a keeper for each request until crossver exits."""

import gc
import os
import select
import signal
import socket
import sys
from contextlib import suppress

from crossver_workers.sandbox.launcher import command, keeper, kernel, replies, seccomp

_KEEPER_NAMESPACES = kernel.NEW_USERS | kernel.NEW_PIDS | kernel.NEW_MOUNTS | kernel.NEW_IPC


def serve(bwrap: str) -> None:
    """Standard input is a socket. A request on it is two descriptors: the cell's own socket, and its root folder."""
    requests = socket.socket(fileno=0)
    try:
        # The socket alone would not tell of crossver's death while a fork of it lives on.
        caller = kernel.open_process(os.getppid())
        _enter_id_range(requests)
    except OSError as error:
        with suppress(OSError):
            requests.send(replies.of_failure(error))
        sys.exit(1)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # Garbage collection in a keeper would touch, and so copy, every page that it shares with the launcher.
    gc.freeze()
    while caller not in select.select([requests.fileno(), caller], [], [])[0]:
        message, descriptors, _, _ = socket.recv_fds(requests, 1, 2)
        if not message:
            break
        with socket.socket(fileno=descriptors[0]) as cell:
            try:
                _fork_keeper(bwrap, cell, root=descriptors[1])
            except OSError as error:
                with suppress(OSError):
                    cell.send(replies.of_failure(error))
    os._exit(0)


def _enter_id_range(requests: socket.socket) -> None:
    command.raise_limits()
    kernel.unshare_users()
    requests.send(replies.READY)
    requests.recv(1)  # crossver writes the id maps meanwhile.
    try:
        os.setgroups([])
        os.setresgid(0, 0, 0)
        os.setresuid(0, 0, 0)
    except OSError as error:
        raise OSError(error.errno, error.strerror, "user namespace") from None
    kernel.own_proc_files()
    kernel.filter_calls(seccomp.program())
    requests.send(replies.READY)


def _fork_keeper(bwrap: str, cell: socket.socket, root: int) -> None:
    # The work directory is the one handle that follows a process into a new mount namespace. With it,
    # the keeper reaches an image whose parent folders are closed to the id range.
    try:
        os.fchdir(root)
    finally:
        os.close(root)
    mapped, announce = os.pipe()
    try:
        pid = kernel.fork_into(_KEEPER_NAMESPACES)
        if pid == 0:
            try:
                kernel.die_with_parent()
                os.close(announce)
                os.dup2(1, 0)  # This closes the keeper's copy of the launcher's socket.
                if os.read(mapped, 1):
                    keeper.keep(bwrap, cell)
            finally:
                os._exit(0)
        command.map_all_ids(pid)
        os.write(announce, b".")
    finally:
        os.close(mapped)
        os.close(announce)
        os.chdir("/")
