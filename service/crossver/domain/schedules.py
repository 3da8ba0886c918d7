"""Schedules, and the moments at which they want a run."""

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
class Schedule:
    name: str
    cron: str
    """Five fields."""
    timezone: str = "UTC"
    reproducers: tuple[str, ...] = ("catalogue",)
    folder: Path = Path()
    """What the paths among `reproducers` are relative to."""
    tags: tuple[str, ...] = ()
    """If there are any, a reproducer needs one of them."""
    targets: tuple[Selector, ...] = ()
    repeat: int = 1
    deadline: timedelta = DEFAULT_DEADLINE
    refresh: timedelta | None = None
    """An image that is older when the run is requested is rebuilt first."""

    @property
    def timing(self) -> str:
        return f"{self.cron} {self.timezone}"

    def slots_after(self, moment: datetime) -> Iterator[datetime]:
        """In UTC, each later than the one before."""
        zone = ZoneInfo(self.timezone)
        local = moment.astimezone(zone)
        if self.cron.split()[1] == "*":
            found: Iterator[datetime] = CronSim(self.cron, local)
        else:
            # Given a zone, cronsim skips and doubles "*/30 2 * * *" and "0 */2 * * *" as Debian's cron does.
            found = (_first_reached(wall, zone) for wall in CronSim(self.cron, local.replace(tzinfo=None)))
        for slot in found:
            # Two times of one zone compare by their wall clocks, which go back in autumn.
            if slot.astimezone(UTC) > moment:
                yield (moment := slot.astimezone(UTC))

    def last_slot(self, after: datetime, until: datetime) -> datetime | None:
        """Looks back in growing steps, so that a long absence costs no more than a short one."""
        reach = _MINUTE
        while True:
            start = max(after, until - reach)
            if last := deque(takewhile(lambda slot: slot <= until, self.slots_after(start)), maxlen=1):
                return last[0]
            if start == after:
                return None
            reach *= 60

    def run_id(self, store: UUID, slot: datetime) -> str:
        """Every beat comes to the same id, and a store holds an id once."""
        return digest_of(canonical([str(store), self.name, slot.astimezone(UTC).isoformat()]))[:16]


def _first_reached(wall: datetime, zone: ZoneInfo) -> datetime:
    """When the zone's clocks first show this time, or jump over it."""
    local = wall.replace(tzinfo=zone, fold=0)
    while local.astimezone(UTC).astimezone(zone) != local:
        local += _MINUTE
    return local
