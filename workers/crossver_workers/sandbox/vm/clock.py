"""Keeps the time by which a cell's limits run out, so that slow emulation does not make a script time out."""

import time

from crossver_workers.sandbox.vm.qemu import CPUS


class Clock:
    """It runs `slowdown` times slower while the guest is busy, and normally while it idles.

    Time counts as busy until the guest says otherwise, so whatever it says, this is between those two speeds.
    """

    def __init__(self, slowdown: int) -> None:
        self._slowdown = slowdown
        self._began = self._told_at = time.monotonic()
        self._idle = 0.0
        self._last: tuple[float, float] | None = None

    @property
    def seconds(self) -> float:
        return self._idle + (time.monotonic() - self._began - self._idle) / self._slowdown

    @property
    def speed(self) -> float:
        return self.seconds / (time.monotonic() - self._began)

    def note(self, uptime: float, idle: float) -> None:
        """Takes the guest's /proc/uptime, in which the idle time is the sum over its CPUs."""
        now = time.monotonic()
        if self._last:
            passed = uptime - self._last[0]
            busy = CPUS * passed - (idle - self._last[1])
            self._idle += max(0, min(passed - busy, now - self._told_at))
        self._last, self._told_at = (uptime, idle), now
