"""The whole of crossver.toml, once it has been read."""

from dataclasses import dataclass

from crossver.domain.config.notify import Notify
from crossver.domain.schedules import Schedule
from crossver.domain.targets.sources import Source


@dataclass(frozen=True, slots=True)
class Config:
    schedules: tuple[Schedule, ...]
    notify: Notify
    sources: tuple[Source, ...]


@dataclass(frozen=True, slots=True)
class ConfigInForce:
    config: Config
    path: str
    fault: str = ""
    """If this is set, it says what is wrong with the file, and `config` is the last sound one."""
