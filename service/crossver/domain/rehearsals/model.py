"""What a run records of being a rehearsal. Stores keep these types; `encoding.py` says how they may gain fields."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum

from crossver.domain.errors import InputError
from crossver.domain.targets.model import SLURM, Target
from crossver.domain.targets.roles import check_one_version, resolve
from crossver.domain.targets.selectors import Selector
from crossver.domain.targets.versions import Version

MAX_REHEARSED_JOBS = 20


class Severity(StrEnum):
    FATAL = "fatal"
    IGNORED = "ignored"
    WARNING = "warning"


@dataclass(frozen=True, slots=True)
class RehearsedJob:
    name: str
    alone: str
    """This is the id of the reproducer that runs the job on each version alone."""
    midway: str
    """This one runs it with the new controller and accounting, and the old nodes and clients."""


@dataclass(frozen=True, slots=True)
class Rehearsal:
    site: str
    """This is the name of the cluster."""
    old: str
    new: str
    """These two are the selectors as they were given."""
    settings: str = ""
    upgrade: str = ""
    control: str = ""
    """These three are ids of reproducers. The control is the same upgrade without the site's settings."""
    jobs: tuple[RehearsedJob, ...] = ()
    old_target: Target | None = None
    new_target: Target | None = None
    """Each is None if no source offers it. If its image was not built yet, its version is only a series."""
    between: tuple[Target, ...] = ()

    def __str__(self) -> str:
        return f"a rehearsal of {self.site}, from {self.old} to {self.new}"

    def among(self, offered: Collection[Target], unbuilt: Collection[Target], on_demand: frozenset[str]) -> "Rehearsal":
        """Fixes what the selectors stand for, since `slurm@latest` will name another version one day."""
        named = resolve((self.old, self.new), offered, unbuilt, on_demand)
        old, new = named.get(self.old), named.get(self.new)
        ordinary = sorted(each for each in offered if each.source not in on_demand)
        others = (each for each in ordinary if each.subject == SLURM and not each.undeclared)
        between = [each for each in others if old and new and old.version < each.version < new.version]
        return replace(self, old_target=old, new_target=new, between=tuple(between))


def is_downgrade(old: Version, new: Version) -> bool:
    """A series, such as 24.11, is not older than a version in it."""
    return new < old and not old.within(new)


def check_versions(old: Selector, new: Selector) -> None:
    check_one_version(old)
    check_one_version(new)
    if old == new:
        raise InputError(f"the upgrade is from {old} to the same version; name the one that you want to move to")
    if old.low and new.low and is_downgrade(old.low, new.low):
        raise InputError(f"{new} is older than {old}, and Slurm cannot be downgraded; swap the two")
