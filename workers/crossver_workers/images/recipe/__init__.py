"""These files decide how every image is laid out. Changing any statement in them rebuilds every image."""

from functools import cache
from pathlib import Path

from crossver.domain.digests import Digest, canonical, digest_of

_FILES = ("bootstrap.sh", "locale.sh", "settle.sh", "coreutils.sh", "coreutils.names")
_FORMAT = 2
"""Raise this when generations change in a way that these files do not show, such as a new key with no default."""


@cache
def text_of(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def coreutils_names() -> list[str]:
    return " ".join(_statements("coreutils.names")).split()


def layout() -> Digest:
    return digest_of(canonical([_FORMAT, *map(_statements, _FILES)]))


def _statements(name: str) -> list[str]:
    """Leaves out comments, so that rewording one does not cause a rebuild."""
    return [line for line in map(str.strip, text_of(name).splitlines()) if line and not line.startswith("#")]
