"""Subjects, and the targets that implement them."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from crossver.domain.targets.versions import ANY, Version

SLURM = "slurm"
COREUTILS = "coreutils"

SUBJECTS: Mapping[str, tuple[str, ...]] = {SLURM: ("slurm",), COREUTILS: ("gnu", "uutils", "busybox")}
"""Each built-in subject's implementations, in the order that answers list them."""

NAME = r"[a-z][a-z0-9_]*(?:-(?!v?[0-9])[a-z0-9_]+)*"
"""The pattern of a subject's name. A dash before a number starts a version, as in `slurm-24.11`."""
_LONGEST_NAME = 40

IMPLEMENTATIONS = tuple(name for names in SUBJECTS.values() for name in names)
_RANKS = {name: rank for rank, name in enumerate(IMPLEMENTATIONS)}
_SUBJECT_OF = {name: subject for subject, names in SUBJECTS.items() for name in names}


def subject_of(name: str) -> str:
    """Returns the subject of an implementation. Given a subject, it returns that subject."""
    return _SUBJECT_OF.get(name, name)


def implementations_of(name: str) -> tuple[str, ...]:
    """Returns the implementations of a built-in subject. Any other name is its own only implementation."""
    return SUBJECTS.get(name, (name,))


def subject_name_fault(name: str) -> str | None:
    """Says why a user's subject cannot have this name, as the rest of a sentence that starts with the name."""
    if name in SUBJECTS or name in IMPLEMENTATIONS:
        return "is built in; choose another"
    if len(name) > _LONGEST_NAME:
        return f"is over {_LONGEST_NAME} characters long; shorten it"
    if re.fullmatch(NAME, name):
        return None
    if re.fullmatch(NAME, re.sub("-(?=v?[0-9])", "_", name)):
        return 'has a "-" before a number, which a selector would take for a version; write "_" there, or nothing'
    return 'must start with a lower-case letter, and hold only those, digits, "_", and "-" between them'


@dataclass(frozen=True, slots=True)
class Target:
    """One implementation at one version, from one source."""

    implementation: str
    version: Version
    source: str

    @property
    def subject(self) -> str:
        return subject_of(self.implementation)

    @property
    def undeclared(self) -> bool:
        """Whether the version is unknown, because the image is not built and its source declares no version."""
        return str(self.version) == ANY

    @property
    def selector(self) -> str:
        """The selector that means this target and no other source's build of it."""
        return f"{self}+{self.source}"

    @property
    def line(self) -> Hashable:
        """This is the same for all the commits that one source has built, and for no two other targets."""
        return (self.implementation, self.source) if self.version.commit else self

    def __str__(self) -> str:
        return self.implementation if self.undeclared else f"{self.implementation}@{self.version}"

    def __lt__(self, other: "Target") -> bool:
        return self.order < other.order

    @property
    def order(self) -> tuple[int, str, tuple[object, ...], str]:
        return _RANKS.get(self.implementation, len(_RANKS)), self.implementation, self.version.order, self.source
