"""Checks this machine for the tools that a build needs, and reads its proxy and apt settings."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from crossver.domain.errors import BuildError

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
"""The user's own PATH may lack sbin, or lead into a home that a build cannot enter."""

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

_PROGRAMS = {"unshare": "util-linux", "setpriv": "util-linux", "mount": "mount", "tar": "tar", "find": "findutils"}
_PROGRAMS_OF_USERS = {"newuidmap": "uidmap", "newgidmap": "uidmap"}
_PROXIES = ("http_proxy", "https_proxy", "no_proxy")
_NOT_ABOUT_FETCHING = re.compile(r"Acquire::(IndexTargets|Changelogs|Snapshots|cdrom|Languages)\b", re.IGNORECASE)
_RETRIES = 'Acquire::Retries "2";\n'
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def require_tools() -> None:
    programs = _PROGRAMS if os.geteuid() == 0 else _PROGRAMS | _PROGRAMS_OF_USERS
    missing = {name: package for name, package in programs.items() if not shutil.which(name, path=PATH)}
    if missing:
        packages = " ".join(dict.fromkeys(missing.values()))
        raise BuildError(
            f"this machine lacks {', '.join(missing)}; on Debian or Ubuntu: sudo apt-get install {packages}"
        )


def environment() -> dict[str, str]:
    return {"PATH": PATH, "LC_ALL": "C.UTF-8", "TZ": "UTC", **proxies()}


def proxies() -> dict[str, str]:
    names = (*_PROXIES, *map(str.upper, _PROXIES))
    return {name: os.environ[name] for name in names if name in os.environ}


def apt_settings() -> str:
    """Returns an apt.conf with the settings by which this machine reaches its mirrors. It may hold passwords."""
    if not shutil.which("apt-config", path=PATH):
        return _RETRIES
    dump = subprocess.run(
        ["apt-config", "dump", "--no-empty", "Acquire"],
        env={**os.environ, "PATH": PATH},
        capture_output=True,
        text=True,
        check=False,
    )
    if dump.returncode:
        raise BuildError(f"apt's settings cannot be read: {dump.stderr.strip()}")
    kept = [line for line in dump.stdout.splitlines() if not _NOT_ABOUT_FETCHING.match(line)]
    return _RETRIES + "".join(f"{line}\n" for line in kept)


def namespace_remedy() -> str:
    if os.geteuid() != 0 and _APPARMOR.exists() and _APPARMOR.read_text().strip() == "1":
        return f"AppArmor restricts them here; allow them with: sudo sysctl kernel.{_APPARMOR.name}=0"
    return "see that the sysctl user.max_user_namespaces is above 0, or in a container, that seccomp allows them"
