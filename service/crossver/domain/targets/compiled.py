"""Reads the entries that a build adds to an image's package list about targets that no package provides."""

from collections.abc import Mapping

from crossver.domain.targets.model import Target

COMPILED = "compiled:"
"""Followed by an implementation, this names the entry that holds the version which crossver compiled."""
CODE = "source-code"
"""This names the entry that holds a digest of the compiled code, its patches and its arguments."""
LACKS = "lacks:"
"""Followed by an implementation, this names the entry that lists the optional parts which its build lacks."""


def is_compiled(target: Target, packages: Mapping[str, str]) -> bool:
    return packages.get(COMPILED + target.implementation) == str(target.version)


def lacks(target: Target, packages: Mapping[str, str]) -> list[str]:
    return packages.get(LACKS + target.implementation, "").split()
