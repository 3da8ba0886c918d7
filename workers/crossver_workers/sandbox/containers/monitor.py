"""Follows a container's command to its end, and enforces its time limits and the caps that the engine cannot."""

import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from crossver.domain.errors import SandboxError, StoppedError
from crossver.domain.outcomes.observations import Limit
from crossver_workers.sandbox.containers.channel import Channel
from crossver_workers.sandbox.containers.container import Container
from crossver_workers.sandbox.containers.engine_info import EngineInfo
from crossver_workers.sandbox.interface import SandboxSpec

_LOOK_EVERY = 0.05
_WEIGH_EVERY = 2
_REST_PER_WORK = 4
_GRACE = 3
_LAST_WORDS = 10
_LONGEST_SILENCE = 30
_KILLED = 128 + 9
_SEEN_INSIDE = {limit.value: limit for limit in (Limit.MEMORY, Limit.PROCESSES, Limit.DISK)}


@dataclass(slots=True)
class Ending:
    exit_code: int | None = None
    hit: set[Limit] = field(default_factory=set)
    has_reports: bool = True


class _Scales:
    """Measures what a cell writes outside its tmpfs.

    That goes to the engine's disk, so only the engine can measure it.
    """

    def __init__(self, container: Container) -> None:
        self._container = container
        self._weighing: subprocess.Popen[bytes] | None = None
        self._next = time.monotonic() + _WEIGH_EVERY

    def reading(self) -> int:
        """Returns the size in bytes, or 0 if no new measurement is ready."""
        now = time.monotonic()
        if not self._weighing and now >= self._next:
            ask = ("container", "inspect", "--size", "--format", "{{.SizeRw}}", self._container.name)
            self._weighing = self._container.spawn(*ask, stderr=subprocess.DEVNULL)
        if not self._weighing or self._weighing.poll() is None:
            return 0
        size, self._weighing = self._weighing.communicate()[0].strip(), None
        self._next = now + max(_WEIGH_EVERY, now - self._next)
        return int(size) if size.isdigit() else 0

    def close(self) -> None:
        if self._weighing:
            self._weighing.communicate()


class Monitor:
    def __init__(
        self, site: EngineInfo, container: Container, plan: SandboxSpec, line: Channel, attend: Callable[[str], None]
    ) -> None:
        """`on_console` is called with the name of the user who asks for the console."""
        self._site, self._container, self._plan, self._line, self._attend = site, container, plan, line, attend
        self._ending = Ending()
        self._stages = {str(number): seconds for number, seconds in enumerate(plan.stages.values())}
        now = time.monotonic()
        self._deadline, self._next_look = now + plan.seconds + _LONGEST_SILENCE, now + _LOOK_EVERY
        self._begun = False
        self._asked_at: float | None = None

    def until_the_end(self, stopped: Callable[[], bool]) -> Ending:
        ending, line = self._ending, self._line
        line.send("go")
        with closing(_Scales(self._container)) as scales:
            overweight = self._follow(scales, stopped)
            if not self._has_ended and line.is_open:
                line.send("kill")
                grace = time.monotonic() + _LAST_WORDS
                while not self._has_ended and line.is_open and time.monotonic() < grace:
                    self._receive()
        if not self._begun:
            raise SandboxError(f"the sandbox's container did not start its command: {line.complaint}")
        if ending.hit & {Limit.TIME, Limit.MEMORY}:
            ending.exit_code = None
        elif overweight:
            ending.exit_code = _KILLED
        elif not self._has_ended or ending.exit_code is None:
            if self._container.describe(".State.OOMKilled") != "true":
                raise SandboxError(f"the sandbox's container ended before its command: {line.complaint}")
            ending.hit.add(Limit.MEMORY)
            ending.exit_code = None
        return ending

    @property
    def _has_ended(self) -> bool:
        return self._line.stdout.ended and self._line.stderr.ended

    def _follow(self, scales: _Scales, stopped: Callable[[], bool]) -> bool:
        """Returns when the command ends or must be killed.

        The result is True if it wrote too much to the engine's disk.
        """
        hit = self._ending.hit
        most = self._plan.caps.disk + sum(len(file.content) for file in self._plan.files)
        while not self._has_ended and self._line.is_open and Limit.MEMORY not in hit:
            if stopped():
                raise StoppedError("stopped while the sandbox ran")
            if scales.reading() > most:
                hit.add(Limit.DISK)
                return True
            # A new stage may have begun since the last poll, so a poll in progress gets time to finish.
            late = time.monotonic() - self._deadline
            if late >= (_GRACE if self._stages and self._asked_at else 0) and self._ending.exit_code is None:
                hit.add(Limit.TIME)
                break
            if late > _LONGEST_SILENCE:
                break
            self._look()
            self._receive()
        return False

    def _look(self) -> None:
        now = time.monotonic()
        if self._asked_at is None:
            if now >= self._next_look:
                self._asked_at = now
                self._line.send("look")
        elif now - self._asked_at > _LONGEST_SILENCE and not self._site.caps_memory:
            raise SandboxError("the script has killed or starved its watcher, and this engine cannot cap memory itself")

    def _receive(self) -> None:
        """A script can forge a frame, but that only falsifies its own outcome."""
        ending = self._ending
        for words in self._line.receive(_LOOK_EVERY):
            now = time.monotonic()
            match words:
                case ["begin"] if not self._begun:
                    self._begun, self._deadline = True, now + self._plan.seconds
                case ["looked"] if self._asked_at:
                    rest = min(1, _REST_PER_WORK * (now - self._asked_at))
                    self._asked_at, self._next_look = None, now + max(_LOOK_EVERY, rest)
                case ["stage", number] if number in self._stages:
                    self._deadline = now + self._stages.pop(number)
                case ["hit", name] if name in _SEEN_INSIDE:
                    ending.hit.add(_SEEN_INSIDE[name])
                case ["console", user]:
                    self._attend(user)
                case ["no-reports"]:
                    ending.has_reports = False
                case ["absent"]:
                    raise SandboxError(f"the sandbox cannot start: the image has no {self._plan.argv[0]}")
                case ["end", code] if code.isascii() and code.isdigit() and len(code) <= 3:
                    ending.exit_code = int(code)
