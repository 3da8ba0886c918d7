"""Builds the seccomp filter that denies every sandbox the system calls that reach past namespaces."""

import errno
import os
import struct

# Each machine has the kernel's number for its ABI, and its column in the tables below.
_MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
_SOCKET = (41, 198)
_REFUSED = {
    # Keyrings are inherited from the caller, and shared by all cells with one uid.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # These calls can observe the host's kernel.
    "syslog": (103, 116),
    "perf_event_open": (298, 241),
    "bpf": (321, 280),
    # A ring can open a socket without passing this filter.
    "io_uring_setup": (425, 425),
}
_VSOCK = 40
"""This address family connects a virtual machine to its host, whatever the network namespace."""
_X32 = 0x40000000

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ABI, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _FAIL = 0x7FFF0000, 0x50000


def program() -> bytes:
    """Returns classic BPF. A denied call fails as it would on a kernel built without it, which programs expect."""
    machine = os.uname().machine
    if machine not in _MACHINES:
        raise OSError(errno.ENOTSUP, f"only {' and '.join(_MACHINES)} are supported", machine)
    abi, column = _MACHINES[machine]
    absent = _step(_RETURN, _FAIL | errno.ENOSYS)
    return b"".join(
        [
            _step(_LOAD, _ABI) + _step(_IF_EQUAL, abi, skip_if_so=1) + absent,
            _step(_LOAD, _NUMBER) + _step(_IF_AT_LEAST, _X32, skip_if_not=1) + absent,
            *(_step(_IF_EQUAL, numbers[column], skip_if_not=1) + absent for numbers in _REFUSED.values()),
            _step(_IF_EQUAL, _SOCKET[column], skip_if_not=3),
            _step(_LOAD, _FIRST_ARGUMENT) + _step(_IF_EQUAL, _VSOCK, skip_if_not=1),
            _step(_RETURN, _FAIL | errno.EAFNOSUPPORT),
            _step(_RETURN, _ALLOW),
        ]
    )


def _step(operation: int, operand: int, *, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", operation, skip_if_so, skip_if_not, operand)
