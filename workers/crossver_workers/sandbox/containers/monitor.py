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
from crossver_workers.sandbox.lost_time import LostTime, Sample, count_cores
from crossver_workers.sandbox.rlimits import lowered_in

_POLL_SECONDS = 0.05
_DISK_POLL_SECONDS = 2
_IDLE_RATIO = 4
_GRACE_SECONDS = 3
_KILL_WAIT_SECONDS = 10
_MAX_SILENCE_SECONDS = 30
_KILLED = 128 + 9
_SEEN_INSIDE = {limit.value: limit for limit in (Limit.MEMORY, Limit.PROCESSES, Limit.DISK)}


@dataclass(slots=True)
class Ending:
    exit_code: int | None = None
    hit: set[Limit] = field(default_factory=set)
    has_reports: bool = True
    lost: LostTime = field(default_factory=LostTime)
    lowered_limits: dict[str, int] = field(default_factory=dict)


class _DiskMeter:
    """Measures what a cell writes outside its tmpfs.

    That goes to the engine's disk, so only the engine can measure it.
    """

    def __init__(self, container: Container) -> None:
        self._container = container
        self._measuring: subprocess.Popen[bytes] | None = None
        self._next = time.monotonic() + _DISK_POLL_SECONDS

    def size_written(self) -> int:
        """Returns the size in bytes, or 0 if no new measurement is ready."""
        now = time.monotonic()
        if not self._measuring and now >= self._next:
            ask = ("container", "inspect", "--size", "--format", "{{.SizeRw}}", self._container.name)
            self._measuring = self._container.spawn(*ask, stderr=subprocess.DEVNULL)
        if not self._measuring or self._measuring.poll() is None:
            return 0
        size, self._measuring = self._measuring.communicate()[0].strip(), None
        self._next = now + max(_DISK_POLL_SECONDS, now - self._next)
        return int(size) if size.isdigit() else 0

    def close(self) -> None:
        if self._measuring:
            self._measuring.communicate()


class Monitor:
    def __init__(
        self,
        engine_info: EngineInfo,
        container: Container,
        spec: SandboxSpec,
        channel: Channel,
        on_console: Callable[[str], None],
    ) -> None:
        """`on_console` is called with the name of the user who asks for the console."""
        self._engine_info, self._container, self._plan, self._channel, self._on_console = (
            engine_info,
            container,
            spec,
            channel,
            on_console,
        )
        self._ending = Ending()
        self._stages = {str(number): name for number, name in enumerate(spec.stages)}
        self._sample: Sample | None = None
        now = time.monotonic()
        self._deadline, self._next_poll = now + spec.seconds + _MAX_SILENCE_SECONDS, now + _POLL_SECONDS
        self._begun = False
        self._asked_at: float | None = None

    def until_the_end(self, stopped: Callable[[], bool]) -> Ending:
        ending, channel = self._ending, self._channel
        channel.send("go")
        with closing(_DiskMeter(self._container)) as meter:
            over_disk_cap = self._follow(meter, stopped)
            ending.lost.end(self._stages.values())
            if not self._has_ended and channel.is_open:
                channel.send("kill")
                grace = time.monotonic() + _KILL_WAIT_SECONDS
                while not self._has_ended and channel.is_open and time.monotonic() < grace:
                    self._receive()
        if not self._begun:
            raise SandboxError(f"the sandbox's container did not start its command: {channel.error_message}")
        if ending.hit & {Limit.TIME, Limit.MEMORY}:
            ending.exit_code = None
        elif over_disk_cap:
            ending.exit_code = _KILLED
        elif not self._has_ended or ending.exit_code is None:
            if self._container.describe(".State.OOMKilled") != "true":
                raise SandboxError(f"the sandbox's container ended before its command: {channel.error_message}")
            ending.hit.add(Limit.MEMORY)
            ending.exit_code = None
        return ending

    @property
    def _has_ended(self) -> bool:
        return self._channel.stdout.ended and self._channel.stderr.ended

    def _follow(self, meter: _DiskMeter, stopped: Callable[[], bool]) -> bool:
        """Returns when the command ends or must be killed.

        The result is True if it wrote too much to the engine's disk.
        """
        hit = self._ending.hit
        most = self._plan.caps.disk + sum(len(file.content) for file in self._plan.files)
        while not self._has_ended and self._channel.is_open and Limit.MEMORY not in hit:
            if stopped():
                raise StoppedError("stopped while the sandbox ran")
            if meter.size_written() > most:
                hit.add(Limit.DISK)
                return True
            # A new stage may have begun since the last poll, so a poll in progress gets time to finish.
            late = time.monotonic() - self._deadline
            if late >= (_GRACE_SECONDS if self._stages and self._asked_at else 0) and self._ending.exit_code is None:
                hit.add(Limit.TIME)
                break
            if late > _MAX_SILENCE_SECONDS:
                break
            self._poll()
            self._receive()
        return False

    def _poll(self) -> None:
        now = time.monotonic()
        self._ending.lost.tick()
        if self._asked_at is None:
            if now >= self._next_poll:
                self._asked_at = now
                self._channel.send("look closely" if self._ending.lost.wants_sample() else "look")
        elif now - self._asked_at > _MAX_SILENCE_SECONDS and not self._engine_info.caps_memory:
            raise SandboxError("the script has killed or starved its watcher, and this engine cannot cap memory itself")

    def _receive(self) -> None:
        """A script can forge a frame, but that only falsifies its own outcome."""
        ending = self._ending
        for words in self._channel.receive(_POLL_SECONDS):
            now = time.monotonic()
            match words:
                case ["begin"] if not self._begun:
                    self._begun, self._deadline = True, now + self._plan.seconds
                    ending.lost = LostTime()
                case ["looked"] if self._asked_at:
                    rest = min(1, _IDLE_RATIO * (now - self._asked_at))
                    self._asked_at, self._next_poll = None, now + max(_POLL_SECONDS, rest)
                    if self._sample:
                        ending.lost.add(self._sample)
                    self._sample = None
                case ["stage", number] if number in self._stages:
                    ending.lost.begin(stage := self._stages.pop(number))
                    self._deadline = now + self._plan.stages[stage]
                case ["cores", mask]:
                    self._sample = Sample(count_cores(mask))
                case ["process", *stat] if self._sample:
                    self._sample.add_process(" ".join(stat))
                case ["thread", name, *schedstat] if self._sample:
                    self._sample.add_thread(name, " ".join(schedstat))
                case ["limit", *line] if not self._begun:
                    ending.lowered_limits |= lowered_in(" ".join(line))
                case ["hit", name] if name in _SEEN_INSIDE:
                    ending.hit.add(_SEEN_INSIDE[name])
                case ["console", user]:
                    self._on_console(user)
                case ["no-reports"]:
                    ending.has_reports = False
                case ["absent"]:
                    raise SandboxError(f"the sandbox cannot start: the image has no {self._plan.argv[0]}")
                case ["end", code] if code.isascii() and code.isdigit() and len(code) <= 3:
                    ending.exit_code = int(code)
