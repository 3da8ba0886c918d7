"""Finds the range of host ids that a sandbox's user and group ids map to. These ids also own the images."""

import grp
import os
import pwd
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from crossver.domain.errors import SandboxError
from crossver.domain.reproducers.model import User

COUNT = 65536
TESTER = 1000
"""This is the uid and gid of `tester` inside a sandbox."""
ID_OF = {User.ROOT: 0, User.TESTER: TESTER}

FOR_ROOT = 1_878_982_656
"""Root needs no subuid grant, and uses these ids.

They are the last that systemd leaves to containers, far above any account's.
"""

_UIDS, _GIDS, _NSSWITCH = Path("/etc/subuid"), Path("/etc/subgid"), Path("/etc/nsswitch.conf")
_LOWEST_GRANT = 100_000
"""useradd's grants start here too."""
_TIMEOUT_SECONDS = 60


@dataclass(frozen=True, slots=True)
class IdRange:
    """Id N in a sandbox is `uid + N` or `gid + N` on the host, for N below COUNT."""

    uid: int
    gid: int


def id_range() -> IdRange:
    uid, gid = _granted(_UIDS), _granted(_GIDS)
    if uid and gid:
        return IdRange(uid, gid)
    if os.geteuid() == 0:
        return IdRange(FOR_ROOT, FOR_ROOT)
    if service := _directory_service():
        raise SandboxError(
            f"{_user()} has no range of {COUNT} ids in {service}, which {_NSSWITCH} names for subordinate ids, "
            f"or getsubids is not installed; sandboxes need one, which FreeIPA grants with: "
            f"ipa subid-generate --owner={_user()}"
        )
    first = _first_free()
    free = f"{first}-{first + COUNT - 1}"
    raise SandboxError(
        f"{_user()} has no range of {COUNT} ids in {_UIDS} and {_GIDS}, which sandboxes need; "
        f"grant this free one: sudo usermod --add-subuids {free} --add-subgids {free} {_user()}"
    )


def _user() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


def _granted(grants: Path) -> int | None:
    names = (_user(), str(os.geteuid()))
    own = [(first, count) for name, first, count in _ranges_in(grants) if name in names]
    # newuidmap asks the service in place of the files, unless the service's plugin is missing.
    served = _served(grants) if _directory_service() else []
    return next((first for first, count in served or own if count >= COUNT), None)


def _ranges_in(grants: Path) -> list[tuple[str, int, int]]:
    found = re.findall(r"^\s*([^:\s]+):([0-9]+):([0-9]+)\s*$", _text_of(grants), re.MULTILINE)
    return [(name, int(first), int(count)) for name, first, count in found]


def _directory_service() -> str | None:
    """Returns the service that holds the ranges in place of the files, such as `sss` for SSSD."""
    named = re.search(r"^subid:[ \t]*([\w-]+)", _text_of(_NSSWITCH), re.MULTILINE | re.IGNORECASE)
    return named[1] if named and named[1] != "files" else None


def _served(grants: Path) -> list[tuple[int, int]]:
    argv = ["getsubids", *(["-g"] if grants == _GIDS else []), _user()]
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS)
    except FileNotFoundError:
        return []
    except subprocess.TimeoutExpired:
        raise SandboxError(f"`{' '.join(argv)}` did not answer within {_TIMEOUT_SECONDS} s") from None
    return [(int(first), int(count)) for first, count in re.findall(r" ([0-9]+) ([0-9]+)$", done.stdout, re.MULTILINE)]


def _first_free() -> int:
    """Finds a range that holds no id of an account, a group or another grant."""
    ids = [os.geteuid(), *(user.pw_uid for user in pwd.getpwall()), *(group.gr_gid for group in grp.getgrall())]
    granted = [(first, count) for grants in (_UIDS, _GIDS) for _, first, count in _ranges_in(grants)]
    free = _LOWEST_GRANT
    for first, count in sorted([*granted, *((each, 1) for each in ids)]):
        if first < free + COUNT:
            free = max(free, first + count)
    return free


def _text_of(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""
