"""Signals a process with all that it has started, as systemd does to a unit's control group."""

import os
import signal
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path


def tree_of(root):
    """The ids of the process and its descendants, parents first."""
    children = defaultdict(list)
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            children[_parent_of(stat.parent.name)].append(int(stat.parent.name))
    tree = [root]
    for pid in tree:
        tree += children[pid]
    return tree


def ancestry_of(pid, root):
    """The ids of the process, its parent and so on, up to the child of `root`."""
    return [] if pid == root else [pid, *ancestry_of(_parent_of(pid), root)]


def _parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])


def terminate(pids, pause=0.0):
    """A pause after each signal stands for a sender that shares its core."""
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        if pause:
            time.sleep(pause)
