"""A schedule, and its slots, which are the times at which it wants a run."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

from cronsim import CronSim

from crossver.domain.digests import canonical, digest_of
from crossver.domain.targets.selectors import Selector

DEFAULT_DEADLINE = timedelta(hours=12)

_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True, slots=True)
class ScheduledRehearsal:
    site: Path
    old: Selector
    new: Selector
    jobs: tuple[Path, ...] = ()
    vm: bool = False


@dataclass(frozen=True, slots=True)
class Schedule:
    name: str
    cron: str
    """A cron expression of five fields."""
    timezone: str = "UTC"
    reproducers: tuple[str, ...] = ("catalogue",)
    folder: Path = Path()
    """The folder at which relative paths in `reproducers` start."""
    tags: tuple[str, ...] = ()
    """If any tags are given, only reproducers that have one of them are run."""
    targets: tuple[Selector, ...] = ()
    repeat: int = 1
    deadline: timedelta = DEFAULT_DEADLINE
    refresh: timedelta | None = None
    """If this is set, an image that is older than this when the run is requested is rebuilt first."""
    rehearsal: ScheduledRehearsal | None = None
    """If this is set, the schedule repeats it, and has no reproducers."""
    skip_tags: tuple[str, ...] = ()

    @property
    def timing(self) -> str:
        return f"{self.cron} {self.timezone}"

    def slots_after(self, after: datetime) -> Iterator[datetime]:
        """Yields the slots after this time, in UTC and in strictly ascending order."""
        zone = ZoneInfo(self.timezone)
        local = after.astimezone(zone)
        if self.cron.split()[1] == "*":
            found: Iterator[datetime] = CronSim(self.cron, local)
        else:
            # Given a zone, cronsim skips and doubles "*/30 2 * * *" and "0 */2 * * *" as Debian's cron does.
            found = (_first_reached(wall, zone) for wall in CronSim(self.cron, local.replace(tzinfo=None)))
        for slot in found:
            # Two times of one zone compare by their wall clocks, which go back in autumn.
            if slot.astimezone(UTC) > after:
                yield (after := slot.astimezone(UTC))

    def last_slot(self, after: datetime, until: datetime) -> datetime | None:
        """Returns the last slot in this period. It looks back in growing steps, so a long period costs little."""
        reach = _MINUTE
        while True:
            start = max(after, until - reach)
            if last := deque(takewhile(lambda slot: slot <= until, self.slots_after(start)), maxlen=1):
                return last[0]
            if start == after:
                return None
            reach *= 60

    def run_id(self, store: UUID, slot: datetime) -> str:
        """Derives the id of a slot's run. Every beat derives the same id, so the store accepts only one such run."""
        return digest_of(canonical([str(store), self.name, slot.astimezone(UTC).isoformat()]))[:16]


def _first_reached(wall: datetime, zone: ZoneInfo) -> datetime:
    """Returns the instant at which the zone's clocks first show this time, or jump over it."""
    local = wall.replace(tzinfo=zone, fold=0)
    while local.astimezone(UTC).astimezone(zone) != local:
        local += _MINUTE
    return local
