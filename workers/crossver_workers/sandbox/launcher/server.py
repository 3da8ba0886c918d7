"""The launcher's main loop enters the id range, and then passes each request to a keeper until crossver exits."""

import gc
import os
import select
import signal
import socket
import sys
from contextlib import ExitStack, suppress

from crossver_workers.sandbox.launcher import command, keeper, kernel, replies, seccomp


def serve() -> None:
    """Standard input is a socket. A request on it is some descriptors: the cell's own socket, and its root folders."""
    # The launcher ends with crossver, and needs no SIGTERM. Keepers inherit the mask, and look whether one is pending.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    requests = socket.socket(fileno=0)
    try:
        # The socket alone would not tell of crossver's death while a fork of it lives on.
        caller = kernel.open_process(os.getppid())
        bwrap = _enter_id_range(requests)
    except OSError as error:
        with suppress(OSError):
            requests.send(replies.of_failure(error))
        sys.exit(1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    # Garbage collection in a keeper would touch, and so copy, every page that it shares with the launcher.
    gc.freeze()
    keepers: dict[socket.socket, int] = {}
    while caller not in select.select([requests.fileno(), caller], [], [])[0]:
        message, descriptors, _, _ = socket.recv_fds(requests, 1, keeper.MOST_DESCRIPTORS)
        if not message:
            break
        try:
            if not _pass_to_idle(keepers, descriptors):
                channel, pid = _fork_keeper(bwrap)
                keepers[channel] = pid
                socket.send_fds(channel, [b"."], descriptors)
        except OSError as error:
            with suppress(OSError):
                os.write(descriptors[0], replies.of_failure(error))
        for descriptor in descriptors:
            os.close(descriptor)
    _end(*keepers.values())
    os._exit(0)


def _end(*keepers: int) -> None:
    """Also reaps them, because in a container nobody else may."""
    for pid in keepers:
        os.kill(pid, signal.SIGKILL)
    for pid in keepers:
        os.waitpid(pid, 0)


def _pass_to_idle(keepers: dict[socket.socket, int], request: list[int]) -> bool:
    """A keeper's socket is readable if it has said that it is idle, or has ended. One that has ended is forgotten."""
    for channel in select.select(keepers, [], [], 0)[0]:
        with suppress(OSError):
            if channel.recv(1):
                socket.send_fds(channel, [b"."], request)
                return True
        _end(keepers.pop(channel))
        channel.close()
    return False


def _enter_id_range(requests: socket.socket) -> str:
    """Returns the path of bubblewrap, which crossver sends once it has written the id maps."""
    command.raise_limits()
    kernel.unshare_users()
    requests.send(replies.READY)
    bwrap = os.fsdecode(requests.recv(4096))
    try:
        os.setgroups([])
        os.setresgid(0, 0, 0)
        os.setresuid(0, 0, 0)
    except OSError as error:
        raise OSError(error.errno, error.strerror, "user namespace") from None
    kernel.own_proc_files()
    kernel.filter_calls(seccomp.program())
    requests.send(replies.READY)
    return bwrap


def _fork_keeper(bwrap: str) -> tuple[socket.socket, int]:
    """Returns the keeper's socket and its pid. It does nothing before its first request, by when it has its ids."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs, ExitStack() as unless_it_starts:
        unless_it_starts.enter_context(ours)
        pid = kernel.fork_into(kernel.NEW_USERS | kernel.NEW_PIDS)
        if pid == 0:
            try:
                kernel.die_with_parent()
                # The keeper must hold no socket of the launcher, of another keeper or of another cell.
                os.dup2(theirs.fileno(), 0)
                os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
                keeper.keep(bwrap, socket.socket(fileno=0))
            finally:
                os._exit(0)
        unless_it_starts.callback(_end, pid)
        command.map_all_ids(pid)
        unless_it_starts.pop_all()
    return ours, pid
