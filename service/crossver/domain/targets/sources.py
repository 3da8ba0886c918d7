"""Sources, which are recipes, and their images. Stores keep both; `encoding.py` says how they may gain fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.encoding import always_encoded, encoded, set_fields
from crossver.domain.targets.model import Target
from crossver.domain.targets.versions import Version

ARCHIVES = ("oci-archive:", "docker-archive:", "oci:")
"""How an `image` starts that is a file or folder of this machine."""
ENGINES = ("podman:", "docker:")
"""How an `image` starts that a local engine holds. Any other is in a registry."""

_NOT_THE_RECIPE = ("name", "series", "subjects", "base")


@dataclass(frozen=True, slots=True)
class Subject:
    """One that a user defines. It has one implementation, of the same name."""

    name: str
    version: str
    """A command for sh. The first thing in its output that looks like a version is the target's."""


@always_encoded(
    "suite",
    "packages",
    "series",
    "mirror",
    "image",
    "rootfs",
    "containerfile",
    "base",
    "debs",
    "conda",
    "pypi",
    "files",
    "setup",
    "prefix",
    "subjects",
)
@dataclass(frozen=True, slots=True)
class Source:
    """One origin (`suite`, `image`, `rootfs`, `containerfile` or `base`) and its additions. Paths are absolute."""

    name: str
    suite: str = ""
    """Of Debian or Ubuntu."""
    packages: tuple[str, ...] = ()
    """From the image's own distribution."""
    series: Mapping[str, str] = field(default_factory=dict)
    """By implementation, the series that it expects. This only chooses what to build; it is never an answer.

    With none, a build finds out what the image holds."""
    mirror: str = ""
    image: str = ""
    rootfs: str = ""
    """A folder or a tar."""
    containerfile: str = ""
    base: "Source | None" = None
    debs: str = ""
    """A folder."""
    conda: tuple[str, ...] = ()
    """From conda-forge."""
    pypi: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Files and folders for `setup`, which finds them in its work directory."""
    setup: str = ""
    prefix: str = ""
    """Where the image has its targets, if not in the usual places."""
    subjects: tuple[Subject, ...] = ()
    """The users' subjects to look for."""

    @property
    def digest(self) -> Digest:
        """Hashes what goes into the image. A field at its default is left out, so a new field rebuilds nothing."""
        recipe = {name: encoded(value) for name, value in set_fields(self).items() if name not in _NOT_THE_RECIPE}
        return digest_of(canonical([recipe, self.base.digest if self.base else None]))

    @property
    def declaration(self) -> Digest:
        """Of the recipe and the series: after an edit of either, an earlier image says nothing of what it holds."""
        return digest_of(canonical([self.digest, dict(self.series)]))

    @property
    def expected(self) -> tuple[Target, ...]:
        return tuple(Target(name, Version(series), self.name) for name, series in self.series.items())

    @property
    def chain(self) -> tuple["Source", ...]:
        """Itself, and all that it builds on."""
        return (self, *self.base.chain) if self.base else (self,)

    @property
    def questions(self) -> dict[str, str]:
        return {subject.name: subject.version for subject in self.subjects}

    @property
    def archive(self) -> str:
        """The path that `image` names, if it names one."""
        return self.image.partition(":")[2] if self.image.startswith(ARCHIVES) else ""


@always_encoded("layer")
@dataclass(frozen=True, slots=True)
class Image:
    """What is known of a built root file system."""

    digest: Digest
    """Equal for two builds of one source with the same packages and the same changes by `setup`, on any machine."""
    source: str
    architecture: str
    targets: tuple[Target, ...]
    """With the versions that their binaries report."""
    packages: Mapping[str, str]
    """Name to version."""
    layer: bool = False
    """Whether it is its source's image with a reproducer's packages added."""

    def target(self, implementation: str) -> Target | None:
        return next((target for target in self.targets if target.implementation == implementation), None)


@dataclass(frozen=True, slots=True)
class Pin:
    """A run's claim on the generations that it first used on a worker's machine, so that it never mixes two."""

    run: str
    until: datetime
    fresh_since: datetime | None = None
    """An image that was built before this is first rebuilt."""


class CleanupResult(StrEnum):
    REMOVED = "removed"
    IN_USE = "in use"
    RECENT = "within the grace period"
    BUILDING = "being built"
    FOREIGN = "not crossver's, or damaged"
    FAILED = "cannot be removed"


@dataclass(frozen=True, slots=True)
class Leftover:
    """Something in the cache that no source would use now, and what a collection makes of it."""

    path: str
    fate: CleanupResult
    cause: str = ""


_PACKAGES = (
    *("slurmctld", "slurmd", "slurm-client", "munge", "libslurm-dev", "procps", "iproute2", "busybox"),
    *("gcc", "g++", "libc6-dev", "make", "pkg-config", "acl", "attr"),
)


def _debian(suite: str, **series: str) -> Source:
    return Source(suite, suite, (*_PACKAGES, "rust-coreutils") if "uutils" in series else _PACKAGES, series)


_DEBIAN = (
    _debian("bullseye", slurm="20.11", gnu="8.32", busybox="1.30"),
    _debian("bookworm", slurm="22.05", gnu="9.1", uutils="0.0.17", busybox="1.35"),
    _debian("trixie", slurm="24.11", gnu="9.7", uutils="0.0.30", busybox="1.37"),
    _debian("forky", slurm="26.05", gnu="9.10", uutils="0.12", busybox="1.38"),
)
SUITES = tuple(source.name for source in _DEBIAN)
DEFAULT_BASE = "bookworm"


def _conda_gnu(series: str) -> Source:
    base = _DEBIAN[SUITES.index(DEFAULT_BASE)]
    return Source(f"conda-gnu-{series}", series={"gnu": series}, base=base, conda=(f"coreutils={series}",))


DEFAULT_SOURCES = (*_DEBIAN, *map(_conda_gnu, ("8.31", "9.3", "9.4", "9.5", "9.11")))
