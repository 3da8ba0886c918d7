"""A keeper is the process that runs cells, one at a time, as their PID 1.

It mounts the file system, starts the command, enforces the caps, kills what is left, and replies with the result.

Forking Python would cost a short cell a third of its time, so each cell gets a new thread instead. Mount, IPC and
network namespaces belong to a thread, and end with it. Bubblewrap makes the cell's other namespaces. What cells have in
common is the keeper's user and PID namespaces, which lie above theirs and in which they have no power.
"""

import _thread
import os
import pickle
import select
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from queue import SimpleQueue
from typing import TypeVar

from crossver.domain.errors import StoppedError
from crossver.domain.outcomes.observations import Limit
from crossver.domain.reproducers.cluster_limits import MAX_VERSIONS
from crossver_workers.sandbox.interface import Capture, SandboxSpec
from crossver_workers.sandbox.launcher import command, console, kernel, mounts, replies, usage
from crossver_workers.sandbox.lost_time import LostTime

MOST_DESCRIPTORS = 2 + MAX_VERSIONS

_POLL_SECONDS = 0.05
_IDLE_RATIO = 4
"""With this ratio, polling a cell that has many processes takes at most a fifth of a core."""

_T = TypeVar("_T")


class _Output:
    """Keeps the start of a pipe's output. The rest is read and dropped, so that the cap does not affect the script."""

    def __init__(self, pipe: int, cap: int) -> None:
        self.kept = bytearray()
        self.cut = False
        self._pipe = pipe
        self._cap = cap

    def read(self) -> bool:
        """Returns False at the end of the stream."""
        more = os.read(self._pipe, 65536)
        room = self._cap - len(self.kept)
        self.kept += more[:room]
        self.cut |= len(more) > room
        return bool(more)


def keep(bwrap: str, requests: socket.socket) -> None:
    """Runs the launcher's requests. It ends after a cell that gives no capture, in case that one left something."""
    prepare = cache(command.prepare_keeper)
    while _answer(bwrap, requests, prepare):
        pass


def _answer(bwrap: str, requests: socket.socket, prepare: Callable[[], None]) -> bool:
    """Waits for one request and answers it. Returns whether the keeper may take another."""
    if not (descriptors := socket.recv_fds(requests, 1, MOST_DESCRIPTORS)[1]):
        return False
    with socket.socket(fileno=descriptors[0]) as cell:
        cell.set_inheritable(False)
        try:
            with cell.makefile("rb") as request:
                spec = pickle.load(request)
            prepare()
            capture = _in_new_thread(partial(_run, bwrap, spec, cell, descriptors[1:]))
        except Exception as error:
            cell.sendall(replies.of_failure(error))
            return False
        cell.sendall(replies.of_capture(capture))
        # This comes before the cell's socket closes, so that the caller's next cell finds this keeper idle.
        requests.send(b".")
    return True


def _in_new_thread(run: Callable[[ExitStack], _T]) -> _T:
    """Returns or raises what `run` does, once the stack that it was given has closed."""
    ends: SimpleQueue[_T | Exception] = SimpleQueue()

    def attempt() -> None:
        try:
            with ExitStack() as opened:
                result = run(opened)
            ends.put(result)
        except Exception as error:
            ends.put(error)

    # threading.Thread would wait for the thread to start, which costs two more switches between them.
    _thread.start_new_thread(attempt, ())
    if isinstance(end := ends.get(), Exception):
        raise end
    return end


def _enter_namespaces(image: int) -> None:
    # The work directory is the one handle that follows a thread into a new mount namespace. With it,
    # the keeper reaches an image whose parent folders are closed to the id range.
    kernel.unshare_folders()
    os.fchdir(image)
    os.close(image)
    kernel.unshare_mounts()
    kernel.unshare_ipc()


def _detached_mount(image: int, _: ExitStack) -> int:
    """Only one folder can follow a thread into its namespace, but a mount that belongs to none can be put anywhere."""
    _enter_namespaces(image)
    return kernel.clone_mount(".")


def _run(bwrap: str, spec: SandboxSpec, cell: socket.socket, images: list[int], opened: ExitStack) -> Capture:
    others = [_in_new_thread(partial(_detached_mount, image)) for image in images[1:]]
    _enter_namespaces(images[0])
    folder = mounts.build(spec, others)
    opened.callback(os.close, folder)
    try:
        pipes = command.start(bwrap, spec, console.hand_over(spec.console, cell) if spec.console else {})
        for pipe in (pipes.stdout, pipes.stderr, pipes.status):
            opened.callback(os.close, pipe)
        stdout, stderr = _Output(pipes.stdout, spec.caps.output), _Output(pipes.stderr, spec.caps.output)
        status = _Output(pipes.status, 4096)
        outputs = {pipes.stdout: stdout, pipes.stderr: stderr, pipes.status: status}
        lost = LostTime()
        hit = _watch(spec, cell, outputs, pipes.status, folder, lost)
    finally:
        endings = _kill_all()
    if -signal.SIGTERM in endings or signal.SIGTERM in signal.sigpending():
        # No script can signal its keeper or bubblewrap. Whoever did has probably signalled the script too.
        raise replies.StartError("keeper", replies.TERMINATED)
    while stdout.read() | stderr.read():
        pass
    exit_code = None
    if not hit & {Limit.TIME, Limit.MEMORY}:
        exit_code = command.reported(bytes(status.kept), b"exit-code")
        if exit_code is None:
            raise replies.StartError("bubblewrap", stderr.kept[-1000:].decode(errors="replace").strip() or "killed")
    reports = _read_reports(folder, spec.caps.output + 1)
    if stdout.cut or stderr.cut or any(len(report) > spec.caps.output for report in reports.values()):
        hit.add(Limit.OUTPUT)
    return Capture(
        exit_code,
        bytes(stdout.kept),
        bytes(stderr.kept),
        {name: report[: spec.caps.output] for name, report in reports.items()},
        tuple(limit for limit in Limit if limit in hit),
        lost.seconds,
    )


def _watch(
    spec: SandboxSpec, cell: socket.socket, outputs: dict[int, _Output], last: int, reports: int, lost: LostTime
) -> set[Limit]:
    """Waits until the `last` pipe closes or a cap ends the cell, and returns the limits that were hit."""
    hit: set[Limit] = set()
    stages = dict(spec.stages)
    waiting = [cell.fileno(), *outputs]
    now = time.monotonic()
    deadline, next_poll = now + spec.seconds, now + _POLL_SECONDS
    while Limit.MEMORY not in hit:
        for pipe in select.select(waiting, [], [], max(0, min(next_poll, deadline) - now))[0]:
            if pipe == cell.fileno():
                raise StoppedError
            if not outputs[pipe].read():
                waiting.remove(pipe)
        if last not in waiting:
            lost.end(stages)
            return hit | usage.caps_reached_at_exit(spec.caps)
        now = time.monotonic()
        if now >= min(next_poll, deadline):
            worked = time.process_time()
            hit |= usage.caps_reached(spec.caps)
            for name in [name for name in stages if os.access(name, os.F_OK, dir_fd=reports, effective_ids=True)]:
                deadline = now + stages.pop(name)
                lost.begin(name)
            if lost.wants_sample() or now >= deadline:
                lost.add(usage.scheduling())
            if now >= deadline:
                return hit | {Limit.TIME}
            rest = max(_POLL_SECONDS, _IDLE_RATIO * (time.process_time() - worked))
            next_poll = time.monotonic() + rest
            lost.tick(rest)
    return hit


def _kill_all() -> list[int]:
    """Returns the exit codes of bubblewrap's processes. To PID 1, -1 means the rest of its namespace."""
    if os.getpid() != 1:
        raise replies.StartError("keeper", "it has no PID namespace of its own")
    with suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)
    endings = []
    with suppress(ChildProcessError):
        while True:
            endings.append(os.waitstatus_to_exitcode(os.wait()[1]))
    return endings


def _read_reports(folder: int, most: int) -> dict[str, bytes]:
    """Reads only regular files, since a link would be followed on the host. No process is left to swap one in."""
    os.fchdir(folder)
    reports = {}
    room = mounts.REPORTS_SIZE  # Sparse files and hard links hold more than their tmpfs does.
    for name in sorted(entry.name for entry in os.scandir() if entry.is_file(follow_symlinks=False)):
        with open(name, "rb") as report:
            reports[name] = report.read(min(most, room))
        room -= len(reports[name])
    return reports
