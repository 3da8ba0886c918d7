"""Sources, which are recipes, and their images. Stores keep both; `encoding.py` says how they may gain fields."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import TypeAlias

from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.encoding import always_encoded, encoded, set_fields
from crossver.domain.targets.model import Target
from crossver.domain.targets.versions import Version

ARCHIVES = ("oci-archive:", "docker-archive:", "oci:")
"""The prefixes of an `image` that is a file or folder on this machine."""
ENGINES = ("podman:", "docker:")
"""The prefixes of an `image` that a local engine holds. An image with no prefix is in a registry."""

REMOTE_REPOSITORY = re.compile(r"[^/]+:")
"""Git takes a name with a colon before any slash for a URL, or for a host and a path."""
BUILD_PREFIX = "/opt/crossver/build"
"""A tree is installed here, unless its source has a `prefix`."""

_NOT_THE_RECIPE = ("name", "series", "subjects", "base", "on_demand")


@dataclass(frozen=True, slots=True)
class Subject:
    """A subject that a user declares. It has one implementation, of the same name."""

    name: str
    version: str
    """A shell command that prints the version. The first thing in its output that looks like one is used."""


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
    """The recipe of an image: one origin, and what is added to it.

    The origin is `suite`, `image`, `rootfs`, `containerfile` or `base`. All paths are absolute.
    """

    name: str
    suite: str = ""
    """The code name of a Debian or Ubuntu release."""
    packages: tuple[str, ...] = ()
    """The packages to install from the image's own distribution."""
    series: Mapping[str, str] = field(default_factory=dict)
    """The series that the source is expected to hold, by implementation.

    It only decides what to build, and is never shown as an answer. If it is empty, a build finds out what the image
    holds.
    """
    mirror: str = ""
    image: str = ""
    rootfs: str = ""
    """The path of a root file system, as a folder or a tar archive."""
    containerfile: str = ""
    base: "Source | None" = None
    debs: str = ""
    """The path of a folder of .deb files to install."""
    conda: tuple[str, ...] = ()
    """The packages to install from conda-forge."""
    pypi: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """The files and folders that are copied into the work directory of `setup`."""
    setup: str = ""
    prefix: str = ""
    """The folder under which the targets are installed, if they are not in the usual places."""
    subjects: tuple[Subject, ...] = ()
    """The user-declared subjects to look for in the image."""
    tree: str = ""
    """The path of source code to compile after all the other additions, as a folder or an archive."""
    git: str = ""
    """The path or URL of a repository whose `ref` is compiled in place of a `tree`."""
    ref: str = ""
    """A branch, a tag or a commit. If it is empty, it is the repository's HEAD."""
    configure: str = ""
    """The arguments for the tree's build, quoted as for a shell."""
    patches: tuple[str, ...] = ()
    build_tools: bool = False
    """Whether this is the image that trees are compiled in. It holds no targets, and no user declares one."""
    on_demand: bool = False
    """Whether its targets join a run only when they are asked for by name."""

    @property
    def is_compiled(self) -> bool:
        return bool(self.tree or self.git)

    @property
    def is_layer(self) -> bool:
        """Whether it only adds a reproducer's packages to its base, whose name it then has."""
        return bool(self.base and self.base.name == self.name)

    @property
    def code_paths(self) -> list[str]:
        """The paths on this machine that the source code and its patches are read from."""
        repository = "" if REMOTE_REPOSITORY.match(self.git) else self.git
        return [path for path in (self.tree, repository, *self.patches) if path]

    @property
    def builds_on(self) -> "Source | None":
        """Returns the source whose image this one starts from.

        A tree is compiled in an image of the build tools and all its other additions, which such trees share.
        """
        if not self.is_compiled:
            return self.base
        without_the_tree = replace(self, tree="", git="", ref="", configure="", patches=(), prefix="")
        return replace(without_the_tree, name="build-tools", series={}, subjects=(), build_tools=True)

    @property
    def digest(self) -> Digest:
        """Hashes what goes into the image. A field at its default is left out, so a new field rebuilds nothing."""
        recipe = {name: encoded(value) for name, value in set_fields(self).items() if name not in _NOT_THE_RECIPE}
        return digest_of(canonical([recipe, self.base.digest if self.base else None]))

    @property
    def declaration(self) -> Digest:
        """Hashes the recipe and the series. Once either is edited, an earlier image no longer shows what it holds."""
        return digest_of(canonical([self.digest, dict(self.series)]))

    @property
    def expected(self) -> tuple[Target, ...]:
        return tuple(Target(name, Version(series), self.name) for name, series in self.series.items())

    @property
    def chain(self) -> tuple["Source", ...]:
        """This source, followed by all the sources that it builds on."""
        return (self, *below.chain) if (below := self.builds_on) else (self,)

    @property
    def version_commands(self) -> dict[str, str]:
        return {subject.name: subject.version for subject in self.subjects}

    @property
    def archive(self) -> str:
        """The path that `image` names, if it names one."""
        return self.image.partition(":")[2] if self.image.startswith(ARCHIVES) else ""


def on_demand_among(sources: Iterable[Source]) -> frozenset[str]:
    return frozenset(source.name for source in sources if source.on_demand)


Roles: TypeAlias = Mapping[str, tuple[Source, Target]]
"""The version of each role or node that `[slurm] versions` names, with the source that has it."""


@always_encoded("layer")
@dataclass(frozen=True, slots=True)
class Image:
    """What is known of a built root file system."""

    digest: Digest
    """Two builds of one source have the same digest, on any machine, if their packages and `setup`'s changes match."""
    source: str
    architecture: str
    targets: tuple[Target, ...]
    """The targets in the image, with the versions that their binaries report."""
    packages: Mapping[str, str]
    """The version of each installed package, by its name."""
    layer: bool = False
    """Whether it is its source's image with a reproducer's packages added."""

    def target(self, implementation: str) -> Target | None:
        return next((target for target in self.targets if target.implementation == implementation), None)


@dataclass(frozen=True, slots=True)
class Layer:
    """What a reproducer needs on top of a source's image."""

    packages: tuple[str, ...] = ()
    """A name that ends in `?` is installed only if the image's suite has it. No header can write one."""
    setup: str = ""
    conda: tuple[str, ...] = ()
    """One that ends in `?` only fixes the version, in case another package needs it."""
    pypi: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.packages or self.setup or self.conda or self.pypi)


@dataclass(frozen=True, slots=True)
class Pin:
    """Ties a run to the builds of images that it first used on a machine, so that it never mixes two builds."""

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
    """Something in the cache that no source would use now, and what `targets gc` did with it."""

    path: str
    result: CleanupResult
    cause: str = ""


_PACKAGES = (
    *("slurmctld", "slurmd", "slurm-client", "munge", "libslurm-dev", "procps", "iproute2", "busybox"),
    *("gcc", "g++", "libc6-dev", "make", "pkg-config", "acl", "attr"),
    # People's machines have these, and a script that missed one would seem to show a version's behaviour.
    *("tzdata", "locales", "bsdutils", "bsdextrautils", "mount", "bzip2", "xz-utils", "time"),
)
_OLD_ZONE_NAMES = "tzdata-legacy"
"""From trixie on, names such as US/Eastern are in this package, and no longer in tzdata."""


def _debian(suite: str, *packages: str, **series: str) -> Source:
    uutils = ("rust-coreutils",) if "uutils" in series else ()
    return Source(suite, suite, (*_PACKAGES, *uutils, *packages), series)


_DEBIAN = (
    _debian("bullseye", slurm="20.11", gnu="8.32", busybox="1.30"),
    _debian("bookworm", slurm="22.05", gnu="9.1", uutils="0.0.17", busybox="1.35"),
    _debian("trixie", _OLD_ZONE_NAMES, slurm="24.11", gnu="9.7", uutils="0.0.30", busybox="1.37"),
    _debian("forky", _OLD_ZONE_NAMES, slurm="26.05", gnu="9.10", uutils="0.12", busybox="1.38"),
)
SUITES = tuple(source.name for source in _DEBIAN)
DEFAULT_BASE = "bookworm"


def _conda_gnu(series: str) -> Source:
    base = _DEBIAN[SUITES.index(DEFAULT_BASE)]
    return Source(f"conda-gnu-{series}", series={"gnu": series}, base=base, conda=(f"coreutils={series}",))


DEFAULT_SOURCES = (*_DEBIAN, *map(_conda_gnu, ("8.31", "9.3", "9.4", "9.5", "9.11")))
