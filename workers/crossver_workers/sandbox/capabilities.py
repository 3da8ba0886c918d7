"""Chooses the Linux capabilities that a sandbox's command has within its own user namespace."""

from crossver.domain.reproducers.model import User
from crossver_workers.sandbox.interface import SandboxSpec

_ROOT_CAPABILITIES = (
    *("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETUID", "SETGID", "SETPCAP", "SETFCAP"),
    *("NET_BIND_SERVICE", "NET_RAW", "SYS_CHROOT", "AUDIT_WRITE"),
)
_CLUSTER_CAPABILITIES = (*_ROOT_CAPABILITIES, "SYS_ADMIN", "NET_ADMIN", "SYS_PTRACE", "SYS_NICE")
"""With `SYS_NICE`, slurmstepd can bind another user's task to its CPUs."""


def capabilities_of(spec: SandboxSpec) -> tuple[str, ...]:
    return () if spec.user is User.TESTER else _CLUSTER_CAPABILITIES if spec.hosts_cluster else _ROOT_CAPABILITIES
