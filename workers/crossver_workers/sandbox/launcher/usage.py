"""Adds up what a cell uses. The keeper's /proc holds the cell's processes and no others."""

import os
from collections.abc import Iterable
from contextlib import suppress

from crossver.domain.outcomes.observations import Limit
from crossver_workers.sandbox.interface import PROCESS_MARGIN, Caps
from crossver_workers.sandbox.launcher.mounts import DISK
from crossver_workers.sandbox.lost_time import Sample

_MAX_RUNNING = 48
"""With more running processes than this, the keeper would get too little CPU time to see their memory grow."""
_LOWEST_PRIORITY = 19
_OF_BUBBLEWRAP = 2
_RESIDENT = (b"RssAnon", b"RssShmem", b"VmSwap", b"VmPTE")
_SHARE = (b"Pss_Anon", b"Pss_Shmem", b"SwapPss")


def caps_reached(caps: Caps) -> set[Limit]:
    statuses = _statuses()
    reached = {
        Limit.MEMORY: _over_memory(statuses, caps.memory),
        Limit.PROCESSES: sum(_total(status, [b"Threads"]) for status in statuses.values())
        >= caps.processes - PROCESS_MARGIN,
        Limit.DISK: _disk_is_full(),
    }
    return {limit for limit in reached if reached[limit]}


def caps_reached_at_exit(caps: Caps) -> set[Limit]:
    """Checks the caps when the command ends. That is cheap for most commands, which leave no process behind."""
    if len(_processes()) > _OF_BUBBLEWRAP:
        return caps_reached(caps) - {Limit.MEMORY}
    return {Limit.DISK} if _disk_is_full() else set()


def scheduling() -> Sample:
    sample = Sample(len(os.sched_getaffinity(0)))
    for pid in _processes():
        sample.add_process(_read(f"/proc/{pid}/stat").decode(errors="replace"))
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{pid}/task"):
                sample.add_thread(thread, _read(f"/proc/{pid}/task/{thread}/schedstat").decode())
    return sample


def _disk_is_full() -> bool:
    disk = os.statvfs(DISK)
    return not disk.f_bavail or not disk.f_favail


def _processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def _statuses() -> dict[str, bytes]:
    statuses = {}
    running = 0
    for pid in _processes():
        folder, status = _status(pid)
        statuses[folder] = status
        if b"\nState:\tR" in status and (running := running + 1) > _MAX_RUNNING:
            _lower_priority(pid)
    return statuses


def _lower_priority(pid: int) -> None:
    with suppress(OSError):
        # Group 0 is the launcher's, which is outside the cell.
        if os.getpriority(os.PRIO_PROCESS, pid) < _LOWEST_PRIORITY and (group := os.getpgid(pid)):
            os.setpriority(os.PRIO_PGRP, group, _LOWEST_PRIORITY)


def _status(pid: int) -> tuple[str, bytes]:
    """Returns a /proc folder that shows the process's memory, and its status.

    If the main thread has exited it shows no memory, so another thread's folder is used.
    """
    process = f"/proc/{pid}"
    status = _read(f"{process}/status")
    if b"\nRssAnon:" not in status and _total(status, [b"Threads"]) > 1:
        with suppress(OSError):
            process = f"{process}/task/{os.listdir(f'{process}/task')[-1]}"
            status = _read(f"{process}/status")
    return process, status


def _over_memory(statuses: dict[str, bytes], cap: int) -> bool:
    room = (cap - _in_memory_files(statuses) - _in_segments()) // 1024
    if sum(_total(status, _RESIDENT) for status in statuses.values()) <= room:
        return False
    # That sum counts a page once for each fork that shares it. The exact sum is slow to read, so it comes second.
    for process, status in statuses.items():
        room -= _total(_read(f"{process}/smaps_rollup"), _SHARE) + _total(status, [b"VmPTE"])
        if room < 0:
            break
    return room < 0


def _in_memory_files(processes: Iterable[str]) -> int:
    sizes = {}
    for process in processes:
        with suppress(OSError):
            for descriptor in os.listdir(f"{process}/fd"):
                if os.readlink(link := f"{process}/fd/{descriptor}").startswith("/memfd:"):
                    file = os.stat(link)
                    sizes[file.st_ino] = file.st_blocks * 512
    return sum(sizes.values())


def _in_segments() -> int:
    """Counts System V shared memory that no process has attached. Attached memory is counted with its process."""
    rows = [line.split() for line in _read("/proc/sysvipc/shm").splitlines()]
    segments = (dict(zip(rows[0], row, strict=False)) for row in rows[1:])
    return sum(int(segment[b"rss"]) for segment in segments if segment[b"nattch"] == b"0")


def _total(listing: bytes, keys: Iterable[bytes]) -> int:
    values = (listing.partition(b"\n%s:" % key)[2].split(None, 1) for key in keys)
    return sum(int(value[0]) for value in values if value)


def _read(path: str) -> bytes:
    """Returns nothing if the process has already ended."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""
