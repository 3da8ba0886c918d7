"""Follows a virtual machine's command to its end, enforces its time limits, and collects what it left."""

import io
import os
import selectors
import socket
import tarfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from crossver.domain.errors import SandboxError, StoppedError
from crossver.domain.outcomes.observations import Limit
from crossver_workers.sandbox.archives import MAX_REPORTS_SIZE, unpacked_reports
from crossver_workers.sandbox.interface import MIB, Capture, Console, SandboxSpec
from crossver_workers.sandbox.lost_time import LostTime, Sample
from crossver_workers.sandbox.streams import FramedStream
from crossver_workers.sandbox.vm import handover
from crossver_workers.sandbox.vm.checkpoints import Checkpoint
from crossver_workers.sandbox.vm.clock import Clock
from crossver_workers.sandbox.vm.qemu import Running
from crossver_workers.sandbox.vm.snapshots import last_words

_POLL_SECONDS = 0.05
_LOOK_SECONDS = 0.25
_START_SECONDS = 300
_END_SECONDS = 60
_SILENCE_SECONDS = 30
_LOG_BYTES = 16384
_OUT_OF_MEMORY = b"] Out of memory"
"""The kernel says this if the whole guest has run out. It has other words for a cgroup's limit."""
_SEEN_INSIDE = {limit.value: limit for limit in (Limit.MEMORY, Limit.PROCESSES, Limit.DISK)}


class Monitor:
    def __init__(
        self, running: Running, spec: SandboxSpec, token: str, slowdown: int, on_errors: Callable[[bytes], None] | None
    ) -> None:
        self._on_errors = on_errors
        self._running, self._spec, self._token, self._slowdown = running, spec, token, slowdown
        caps = {"control": 0, "stdout": spec.caps.output, "stderr": spec.caps.output, "reports": MAX_REPORTS_SIZE + MIB}
        self._streams = {name: FramedStream(token, cap) for name, cap in caps.items()}
        self._open = selectors.PollSelector()
        for name in (*caps, "log"):
            self._open.register(running.sockets[name], selectors.EVENT_READ, name)
        self._log = b""
        self._hit: set[Limit] = set()
        self._stages = dict(spec.stages)
        self._clock, self._lost, self._deadline = Clock(slowdown), LostTime(), spec.seconds
        self._begun = False
        self._exit_code: int | None = None
        self._asked_at: float | None = None
        self._next_look = 0.0
        self._size = handover.terminal_size()

    def start(self, checkpoint: Checkpoint | None) -> None:
        self._send(handover.settings(self._spec, self._token))
        if checkpoint:
            self._open.register(self._running.sockets["shown"], selectors.EVENT_READ, checkpoint)

    def resume(self, checkpoint: Checkpoint) -> None:
        """The command began before the machine was saved."""
        for name in ("control", "stdout", "stderr"):
            self._streams[name].begin()
        self._begun = True
        checkpoint.hand_over(self._running)

    def until_the_end(self, stopped: Callable[[], bool]) -> Capture:
        if not self._wait(lambda: self._begun, _START_SECONDS, stopped):
            raise SandboxError(f"the virtual machine did not start its command: {last_words(self._log)}")
        self._wait(self._is_over, float("inf"), stopped)
        self._lost.end(self._stages)
        lost = {stage: seconds * self._clock.speed for stage, seconds in self._lost.seconds.items()}
        self._send(b"\nend\n")
        streams = self._streams.values()
        whole = self._wait(lambda: all(each.ended for each in streams) or self._reports.cut, _END_SECONDS, stopped)
        if self._hit & {Limit.TIME, Limit.MEMORY}:
            self._exit_code = None
        elif not whole:
            raise SandboxError(f"the virtual machine ended or froze before its command: {last_words(self._log)}")
        return self._capture(lost)

    @property
    def _reports(self) -> FramedStream:
        return self._streams["reports"]

    def _wait(self, done: Callable[[], bool], seconds: float, stopped: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + seconds
        while not done():
            if stopped():
                raise StoppedError("stopped while the sandbox ran")
            if not self._open.get_map() or time.monotonic() > deadline:
                return False
            for key, _ in self._open.select(_POLL_SECONDS):
                if isinstance(key.data, Checkpoint):
                    self._reach(key.data)
                else:
                    self._receive(key.data)
        return True

    def _reach(self, checkpoint: Checkpoint) -> None:
        """The port is heard only once, so that no script can have itself saved."""
        port = self._running.sockets["shown"]
        self._open.unregister(port)
        is_clean = not (self._hit or any(stream.kept for stream in self._streams.values()))
        with suppress(ConnectionError):
            if port.recv(100) == b"save\n" and is_clean:
                checkpoint.save(self._running)
        checkpoint.hand_over(self._running)

    def _is_over(self) -> bool:
        """Polls the guest, if that is due."""
        if self._exit_code is not None or self._hit & {Limit.TIME, Limit.MEMORY}:
            return True
        now, late = time.monotonic(), self._clock.seconds >= self._deadline
        self._lost.tick(_POLL_SECONDS)
        if self._lost.wants_sample():
            self._lost.add(_scheduling(self._running.process.pid))
        if self._asked_at is None and (late or now >= self._next_look):
            self._asked_at = now
            if self._spec.console is Console.TERMINAL and (size := handover.terminal_size()) != self._size:
                self._size = size
                self._send(b"resize %d %d\n" % size)
            self._send(f"look {' '.join(self._stages)}\n".encode())
        # A new stage may have begun since the last poll, so only an answer or a long silence ends the time.
        elif late and self._asked_at and now - self._asked_at > _SILENCE_SECONDS:
            self._hit.add(Limit.TIME)
        return False

    def _send(self, line: bytes) -> None:
        # A guest that has ended, or that does not read, is noticed by its silence.
        with suppress(OSError):
            self._running.sockets["control"].send(line, socket.MSG_DONTWAIT)

    def _receive(self, name: str) -> None:
        more = b""
        with suppress(ConnectionError):
            more = self._running.sockets[name].recv(MIB)
        if not more:
            self._open.unregister(self._running.sockets[name])
        if name == "log":
            if _OUT_OF_MEMORY in self._log[-len(_OUT_OF_MEMORY) :] + more:
                self._hit.add(Limit.MEMORY)
            self._log = (self._log + more)[-_LOG_BYTES:]
            return
        for words in self._streams[name].feed(more):
            if name == "control":
                self._heed(words)
        if name == "stderr" and self._on_errors:
            self._on_errors(bytes(self._streams[name].kept))
            self._streams[name].kept.clear()

    def _heed(self, words: list[str]) -> None:
        """The cell's root can forge a frame, but that only falsifies its own outcome."""
        match words:
            case ["begin"] if not self._begun:
                self._begun, self._clock, self._lost = True, Clock(self._slowdown), LostTime()
            case ["looked", uptime, idle] if self._asked_at:
                self._asked_at, self._next_look = None, time.monotonic() + _LOOK_SECONDS
                with suppress(ValueError):
                    self._clock.note(float(uptime), float(idle))
                if self._exit_code is None and self._clock.seconds >= self._deadline:
                    self._hit.add(Limit.TIME)
            case ["stage", name] if name in self._stages:
                self._lost.begin(name)
                self._deadline = self._clock.seconds + self._stages.pop(name)
            case ["hit", name] if name in _SEEN_INSIDE:
                self._hit.add(_SEEN_INSIDE[name])
            case ["absent"] if not self._begun:
                raise SandboxError(f"the sandbox cannot start: the image has no {self._spec.argv[0]}")
            case ["exited", code] if self._exit_code is None and code.isascii() and code.isdigit() and len(code) <= 3:
                if not self._begun:
                    raise SandboxError(f"the virtual machine did not start its command: {last_words(self._log)}")
                self._exit_code = int(code)

    def _capture(self, lost: dict[str, float]) -> Capture:
        cap, stdout, stderr = self._spec.caps.output, self._streams["stdout"], self._streams["stderr"]
        reports: dict[str, bytes] = {}
        whole = True
        try:
            reports, whole = unpacked_reports(io.BytesIO(self._reports.kept), cap + 1)
        except (tarfile.TarError, ValueError, OverflowError, RecursionError, MemoryError) as error:
            if self._exit_code is not None:
                raise SandboxError(f"the virtual machine's reports cannot be read: {error}") from None
        if stdout.cut or stderr.cut or not whole or any(len(report) > cap for report in reports.values()):
            self._hit.add(Limit.OUTPUT)
        return Capture(
            self._exit_code,
            bytes(stdout.kept),
            bytes(stderr.kept),
            {name: report[:cap] for name, report in reports.items()},
            tuple(limit for limit in Limit if limit in self._hit),
            lost,
        )


def _scheduling(pid: int) -> Sample:
    sample = Sample(len(os.sched_getaffinity(0)))
    with suppress(OSError):
        sample.add_process(Path(f"/proc/{pid}/stat").read_text(errors="replace"))
        for thread in Path(f"/proc/{pid}/task").iterdir():
            sample.add_thread(thread.name, (thread / "schedstat").read_text())
    return sample
