"""Chooses the Linux capabilities that a sandbox's command has within its own user namespace."""

from crossver.domain.reproducers.model import User
from crossver_workers.sandbox.interface import SandboxSpec

_ROOT_MAY = (
    *("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETUID", "SETGID", "SETPCAP", "SETFCAP"),
    *("NET_BIND_SERVICE", "NET_RAW", "SYS_CHROOT", "AUDIT_WRITE"),
)
_CLUSTER_ROOT_MAY = (*_ROOT_MAY, "SYS_ADMIN", "NET_ADMIN", "SYS_PTRACE")


def capabilities_of(plan: SandboxSpec) -> tuple[str, ...]:
    return () if plan.user is User.TESTER else _CLUSTER_ROOT_MAY if plan.hosts_cluster else _ROOT_MAY
