"""Finds the range of host ids that a sandbox's user and group ids map to. These ids also own the images."""

import os
import pwd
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


@dataclass(frozen=True, slots=True)
class IdRange:
    """Id N in a sandbox is `uid + N` or `gid + N` on the host, for N below COUNT."""

    uid: int
    gid: int


def id_range() -> IdRange:
    uid, gid = _granted(Path("/etc/subuid")), _granted(Path("/etc/subgid"))
    if uid and gid:
        return IdRange(uid, gid)
    if os.geteuid() == 0:
        return IdRange(FOR_ROOT, FOR_ROOT)
    raise SandboxError(
        f"{_user()} has no range of {COUNT} ids in /etc/subuid and /etc/subgid, which sandboxes need; "
        f"grant a free one, as in: sudo usermod --add-subuids 200000-265535 --add-subgids 200000-265535 {_user()}"
    )


def _user() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


def _granted(grants: Path) -> int | None:
    names = (_user(), str(os.geteuid()))
    for line in grants.read_text().splitlines() if grants.exists() else ():
        match line.strip().split(":"):
            case [name, first, count] if name in names and first.isdigit() and count.isdigit() and int(count) >= COUNT:
                return int(first)
    return None
