"""Tells Debian's suites from Ubuntu's, and works out what is needed to install one."""

import re
import shutil
from pathlib import Path

from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import Source
from crossver.domain.text.quoting import quoted
from crossver_workers.images.building import host

_RELEASES = Path("/usr/share/distro-info/ubuntu.csv")
"""mmdebstrap reads this file to learn that a suite is Ubuntu's, and so which mirror has it."""
_UBUNTU = ("xenial", "bionic", "focal", "jammy", "noble", "oracular", "plucky", "questing", "resolute")


def vendor_of(source: Source) -> str:
    return "ubuntu" if source.suite in (*_UBUNTU, *_listed()) or "/ubuntu" in source.mirror else "debian"


def missing_packages(source: Source) -> str:
    """Returns the packages that this machine lacks for installing the suite itself, or "" if it lacks none."""
    return " ".join(package for package, there in tools(source).items() if not there)


def tools(source: Source) -> dict[str, object]:
    """Maps each package that installs the suite to whether this machine has it, or can do without it."""
    ubuntu = vendor_of(source) == "ubuntu"
    return {
        "mmdebstrap": shutil.which("mmdebstrap", path=host.PATH),
        "ubuntu-keyring" if ubuntu else "debian-archive-keyring": keyring_of(source).exists(),
        "distro-info-data": not ubuntu or source.mirror or source.suite in _listed(),
    }


def arguments(source: Source) -> tuple[str, ...]:
    """Returns the arguments for bootstrap.sh and suite.sh."""
    if source.mirror and not re.fullmatch(r"[a-z+]+://[!-~]+", source.mirror):
        raise BuildError(f"the mirror {quoted(source.mirror)} is not an address; give one that starts with http://")
    components = "main universe" if vendor_of(source) == "ubuntu" else "main"
    return (str(keyring_of(source)), components, source.mirror, source.suite, *source.packages)


def keyring_of(source: Source) -> Path:
    return host.KEYRING.with_name(f"{vendor_of(source)}-archive-keyring.gpg")


def _listed() -> list[str]:
    lines = _RELEASES.read_text(encoding="utf-8").splitlines()[1:] if _RELEASES.exists() else []
    return [series for line in lines for series in line.split(",")[2:3]]
