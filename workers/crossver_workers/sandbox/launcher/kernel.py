"""Wraps the system calls that some versions or builds of Python lack."""

import ctypes
import os
import signal
import struct

_NEW_MOUNTS, _NEW_IPC, NEW_USERS, NEW_PIDS, _NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x20000000, 0x40000000
READ_ONLY, NO_SETUID, NO_DEVICES, NO_EXEC, BIND, RECURSIVE, PRIVATE = 1, 2, 4, 8, 0x1000, 0x4000, 0x40000

_OPEN_TREE, _MOVE_MOUNT, _PIDFD_OPEN, _CLONE3 = 428, 429, 434, 435
_WORK_DIRECTORY, _CLONE_TREE, _FROM_DESCRIPTOR = ctypes.c_long(-100), 1, 4
_SET_REAL_IDS = {"x86_64": (114, 113), "aarch64": (143, 145)}
"""These are the numbers of setregid and setreuid."""
_UNCHANGED = 0xFFFFFFFF
_DETACH, _OWN_FOLDERS = 2, 0x200
_SET_PDEATHSIG, _SET_DUMPABLE, _SET_SECCOMP, _FILTER_MODE = 1, 4, 22, 2

# PyDLL keeps the interpreter's lock through a call, so both sides of a clone come back holding it.
_libc = ctypes.PyDLL(None, use_errno=True)
_mount, _prctl, _syscall, _unshare = _libc.mount, _libc.prctl, _libc.syscall, _libc.unshare
_mount.argtypes = (ctypes.c_char_p, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_ulong, ctypes.c_char_p)
_prctl.argtypes = (ctypes.c_int, ctypes.c_ulong, ctypes.c_void_p, ctypes.c_ulong, ctypes.c_ulong)
_syscall.argtypes = (ctypes.c_long, ctypes.c_void_p, ctypes.c_ulong)
_any_syscall = _libc["syscall"]


def _checked(result: int, action: str) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), action)
    return result


def unshare_users() -> None:
    _checked(_unshare(NEW_USERS), "user namespace")


def unshare_mounts() -> None:
    _checked(_unshare(_NEW_MOUNTS), "mount namespace")


def unshare_folders() -> None:
    """Gives this thread a work directory, a root and a umask of its own."""
    _checked(_unshare(_OWN_FOLDERS), "unshare")


def unshare_ipc() -> None:
    _checked(_unshare(_NEW_IPC), "IPC namespace")


def set_real_ids(number: int) -> None:
    """Changes the real uid and gid of this thread alone, where the C library would change those of every thread."""
    for call in _SET_REAL_IDS[os.uname().machine]:
        _checked(_syscall(call, number, _UNCHANGED), "change of user")


def detach(target: str) -> None:
    _checked(_libc.umount2(target.encode(), _DETACH), "umount")


def unshare_network() -> None:
    _checked(_unshare(_NEW_NETWORK), "network namespace")


def fork_into(namespaces: int) -> int:
    """Works like `os.fork`, but the child can be PID 1 of a new namespace. The caller must have only one thread."""
    arguments = struct.pack("8Q", namespaces, 0, 0, 0, signal.SIGCHLD, 0, 0, 0)
    return _checked(_syscall(_CLONE3, arguments, len(arguments)), "user namespace")


def mount(kind: str, target: str, flags: int = 0, options: str = "") -> None:
    _checked(_mount(kind.encode(), target.encode(), kind.encode(), flags, options.encode()), f"mount {kind}")


def bind(source: str, target: str) -> None:
    _checked(_mount(source.encode(), target.encode(), None, BIND, None), f"mount {target}")


def clone_mount(folder: str) -> int:
    """Returns a descriptor of a bind mount of the folder, which is attached nowhere."""
    flags = ctypes.c_long(_CLONE_TREE | os.O_CLOEXEC)
    return _checked(_any_syscall(ctypes.c_long(_OPEN_TREE), _WORK_DIRECTORY, folder.encode(), flags), "mount clone")


def attach(mount: int, target: str) -> None:
    arguments = ctypes.c_long(mount), b"", _WORK_DIRECTORY, target.encode(), ctypes.c_long(_FROM_DESCRIPTOR)
    _checked(_any_syscall(ctypes.c_long(_MOVE_MOUNT), *arguments), f"mount {target}")


def open_process(pid: int) -> int:
    """Returns a descriptor that becomes readable when the process ends."""
    return _checked(_syscall(_PIDFD_OPEN, pid, 0), "pidfd_open")


def die_with_parent() -> None:
    _checked(_prctl(_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0), "prctl")


def own_proc_files() -> None:
    """Takes back this process's files in /proc.

    A change of uid gives them to the host's root, including its children's id maps.
    """
    _checked(_prctl(_SET_DUMPABLE, 1, 0, 0, 0), "prctl")


def filter_calls(program: bytes) -> None:
    instructions = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    _checked(_prctl(_SET_SECCOMP, _FILTER_MODE, header, 0, 0), "seccomp")
