"""Versions, compared by component. `packaging` would drop the zero of 22.05 and put 24.11.5 after `<=24.11`."""

import re
from functools import total_ordering

# An atomic group, because Python before 3.11.5 mismatches a possessive one.
_FORM = re.compile(r"[0-9]{1,18}(?>(?:[.~_-]?[A-Za-z]+|[.~_-][0-9]{1,18}|(?<=[A-Za-z])[0-9]{1,18})*)")
_COMPONENT = re.compile(r"[0-9]+|[A-Za-z]+")
_BEFORE_RELEASE = frozenset({"dev", "alpha", "beta", "pre", "rc"})
_PACKAGE_RELEASE = re.compile(r"-0(?=pre|rc)")
"""Slurm writes a candidate as 25.11.0-0rc1. The zero is there for RPM, and would put it after 25.11.0."""
_OF_A_COMMIT = re.compile(r"(?P<reported>.+)\.r(?P<ancestors>[0-9]+)(?:\.g(?P<commit>[0-9a-f]+))?")
ANY = "?"
"""The series that holds every version: that of a source that has not said what to expect."""
_PRE_RELEASE, _END, _COMMIT, _WORD, _NUMBER = range(5)


def _rank(component: str) -> tuple[int, int, str]:
    if component.isdigit():
        return _NUMBER, int(component), ""
    word = component.lower()
    return _PRE_RELEASE if word in _BEFORE_RELEASE else _WORD, 0, word


@total_ordering
class Version:
    """A version as its binary spells it. With fewer components it also names a series: 24.11 holds 24.11.5.

    A build from git adds the count of its commit's ancestors, and the commit's id: 24.11.5.r1234.g1a2b3c4.
    """

    __slots__ = ("_components", "_hash", "_text", "commit", "order", "reported")

    def __init__(self, text: str) -> None:
        if len(text) > 64 or not (text == ANY or _FORM.fullmatch(text)):
            raise ValueError(f'"{text}" is not a version')
        self._text = text
        found = _OF_A_COMMIT.fullmatch(text)
        self.commit: str = (found["commit"] or "") if found else ""
        """The abbreviated id of the commit. It is empty unless this is the version of a build from git."""
        self.reported: str = found["reported"] if found else text
        """This is what the binary prints, without what a commit adds."""
        self._components = (
            *map(_rank, _COMPONENT.findall(_PACKAGE_RELEASE.sub("-", self.reported))),
            *([(_COMMIT, int(found["ancestors"]), "")] if found else []),
            *([(_COMMIT, 0, self.commit)] if self.commit else []),
        )
        self._hash = hash(self._components)
        self.order = (*self._components, (_END, 0, ""))

    def within(self, series: "Version") -> bool:
        return self._components[: len(series._components)] == series._components

    def __lt__(self, other: "Version") -> bool:
        return self.order < other.order

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Version) and self._components == other._components

    def __hash__(self) -> int:
        return self._hash

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Version({self._text!r})"
