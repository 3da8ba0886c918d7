"""Measures the time that a cell loses to its host, by waiting for a CPU or by being paused.

A cell that sleeps loses nothing. Nor does one whose own processes keep every core busy.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

FIRST_STAGE = ""
"""This names the time before any of a spec's stages has begun."""

_SAMPLE_SECONDS = 0.25
"""Most cells have ended by the first sample, and so cost nothing."""
_PAUSE_SECONDS = 1.0
"""A watcher that is this late was paused, unless the cell had the CPU meanwhile."""
_ONLY_WATCHES = "1024"
"""A process with this limit on its resident set only watches the cluster, as clock.sh says. It holds nothing up."""
_TICKS = os.sysconf("SC_CLK_TCK")
_NANOSECONDS = 1e9
# On Linux only this clock goes on while the machine is suspended, as the clocks in a cell do.
_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


@dataclass(slots=True)
class Sample:
    """What /proc says of a cell's processes at one time. Lines that cannot be read are left out."""

    cores: int
    cpu: float = 0
    """This is the CPU time of the processes, and of all the children that they have reaped."""
    width: int = 0
    """At most this many threads wanted a CPU."""
    threads: dict[str, tuple[float, float]] = field(default_factory=dict)
    """This maps a thread to the seconds that it has run, and the seconds that it has waited to run."""
    _watching: bool = False

    def add_process(self, stat: str) -> None:
        fields = stat.rpartition(")")[2].split()
        self._watching = fields[22:23] == [_ONLY_WATCHES]
        if self._watching:
            return
        with suppress(ValueError, IndexError, OverflowError):
            threads = int(fields[17])
            self.cpu += sum(map(int, fields[11:15])) / _TICKS
            self.width += threads if threads > 1 else fields[0] == "R"

    def add_thread(self, name: str, schedstat: str) -> None:
        """Takes a thread of the process that was added last."""
        if self._watching:
            return
        with suppress(ValueError, OverflowError):
            ran, waited, _ = map(int, schedstat.split())
            self.threads[name] = ran / _NANOSECONDS, waited / _NANOSECONDS


def count_cores(mask: str) -> int:
    """Takes the value of Cpus_allowed in a process's status."""
    with suppress(ValueError):
        return int(mask.replace(",", ""), 16).bit_count()
    return 1


def lost_between(before: Sample, after: Sample, seconds: float) -> float:
    """Returns how much sooner the cell would have done the work between two samples, had it had the cores to itself."""
    ran = waited = 0.0
    for name, (run, wait) in after.threads.items():
        old_run, old_wait = before.threads.get(name, (0, 0))
        ran, waited = ran + max(0, run - old_run), waited + max(0, wait - old_wait)
    used = max(ran, after.cpu - before.cpu)
    # A process that came and went between the samples left only its CPU time. It is taken to have waited as others did.
    wanted = used + (waited * used / ran if ran else waited)
    width = max(1, min(after.cores, max(before.width, after.width)))
    wanted = min(wanted, width * seconds)
    return max(0, wanted - used) * min(1, seconds / wanted) if wanted else 0


class LostTime:
    """Adds up a cell's lost seconds for each of its stages."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._stages = [FIRST_STAGE]
        """These are the stage of the last sample, and those that have begun since."""
        self._last = Sample(1)
        self._sampled_at = self._due_at = time.clock_gettime(_CLOCK)
        self._gaps = 0.0

    def wants_sample(self) -> bool:
        return time.clock_gettime(_CLOCK) - self._sampled_at >= _SAMPLE_SECONDS

    def tick(self, rest: float = 0) -> None:
        """Notes that the watcher runs, and that it means to run again in `rest` seconds."""
        now = time.clock_gettime(_CLOCK)
        if now - self._due_at > _PAUSE_SECONDS:
            self._gaps += now - self._due_at
        self._due_at = now + rest

    def begin(self, stage: str) -> None:
        self._stages.append(stage)

    def add(self, sample: Sample) -> None:
        self.tick()
        now = time.clock_gettime(_CLOCK)
        paused = max(0, self._gaps - max(0, sample.cpu - self._last.cpu))
        waited = lost_between(self._last, sample, now - self._sampled_at)
        # Nothing shows in which of these stages a pause fell, so it counts in each.
        for stage in self._stages:
            lost = max(paused, waited) if stage == self._stages[0] else paused
            self.seconds[stage] = self.seconds.get(stage, 0) + lost
        self._last, self._sampled_at, self._gaps, self._stages = sample, now, 0, self._stages[-1:]

    def end(self, unseen: Iterable[str]) -> None:
        """A cell may end right after a pause, before a sample. Any stage that was not seen may have begun by then."""
        self.tick()
        if self._gaps:
            self._stages += unseen
            self.add(Sample(1, self._last.cpu))
