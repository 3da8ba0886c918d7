"""Tells the user what to install or allow when a sandbox cannot start."""

import errno
import os
from pathlib import Path

from crossver.domain.errors import SandboxError
from crossver_workers.sandbox.launcher.replies import StartError

# Each row holds a sysctl, the value that blocks sandboxes, the value to set, and the effect of the bad value.
_SETTINGS = (
    ("user.max_user_namespaces", "0", "15000", "user namespaces are disabled"),
    ("kernel.unprivileged_userns_clone", "0", "1", "user namespaces are disabled for ordinary users"),
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0", "AppArmor restricts user namespaces"),
)
_IN_A_CONTAINER = "in a container, allow it with --security-opt "
_BY_STEP = {
    "user namespace": f"raise user.max_user_namespaces; {_IN_A_CONTAINER}seccomp=unconfined",
    "mount namespace": f"raise user.max_mnt_namespaces; {_IN_A_CONTAINER}seccomp=unconfined",
    "mount none": f"{_IN_A_CONTAINER}apparmor=unconfined",
    "mount proc": f"{_IN_A_CONTAINER}systempaths=unconfined",
    "mount sysfs": f"{_IN_A_CONTAINER}systempaths=unconfined",
    "mount overlay": (
        "it needs Linux 5.14 or later with overlayfs (sudo modprobe overlay), and CROSSVER_CACHE on a local file system"
    ),
    "pidfd_open": "it needs Linux 5.14 or later",
}
_NEED_NAMESPACES = ("user namespace", "mount none")
_REFUSALS = (os.strerror(errno.EPERM), os.strerror(errno.EACCES))
_PROFILE = "/etc/apparmor.d/bwrap-userns-restrict"


def missing(program: str, debian: str, fedora: str) -> SandboxError:
    return SandboxError(
        f"the sandbox needs {program}, which is not on PATH; "
        f"install it: sudo apt-get install {debian} (or: sudo dnf install {fedora})"
    )


def no_capabilities(cause: str) -> SandboxError:
    return SandboxError(
        f"root in the sandbox cannot use its capabilities, which setup and Slurm need: {cause}; "
        "on Ubuntu an AppArmor profile takes them, so use podman, or turn it off for all programs that use bwrap: "
        f"sudo ln -s {_PROFILE} /etc/apparmor.d/disable/ && sudo apparmor_parser -R {_PROFILE}"
    )


def explained(error: StartError, settings: Path = Path("/proc/sys")) -> SandboxError:
    # A namespace that AppArmor restricts can be made, but then refuses whichever step first needs a capability.
    if error.step in _NEED_NAMESPACES or error.cause in _REFUSALS:
        for name, bad, good, effect in _SETTINGS:
            setting = settings / name.replace(".", "/")
            if setting.exists() and setting.read_text().strip() == bad:
                return SandboxError(f"{error}; {effect} here; allow them: sudo sysctl -w {name}={good}")
    return SandboxError(f"{error}; {_BY_STEP[error.step]}" if error.step in _BY_STEP else str(error))
