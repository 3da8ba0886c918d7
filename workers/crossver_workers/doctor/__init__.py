"""Lists `doctor`'s probes of this machine. Each runs in its own process, so it may enter namespaces freely."""

from functools import partial
from pathlib import Path

from crossver.domain.doctor import RUNTIME, Probe
from crossver_workers.doctor import disk, rlimits, sandboxes
from crossver_workers.runtimes import RUNTIMES

_IN_FOLDERS = ("bwrap",)
"""Only bubblewrap keeps images as folders. A container engine stores them itself."""


def machine_probes(cache: Path, runtime: str) -> list[Probe]:
    """`runtime` is the value of CROSSVER_RUNTIME."""
    move = f"check {cache}, or set CROSSVER_CACHE to a folder on a local disk"
    kernel = "allow user namespaces on Linux 5.14 or later, or install podman or docker"
    return [
        *(
            Probe(name, partial(sandboxes.starts, name), f"check that {name} itself works", (name,))
            for name in RUNTIMES
            if name != "vm"
        ),
        Probe("vm", partial(sandboxes.virtual_machine, cache), "check that QEMU itself works", ("vm",)),
        Probe(
            RUNTIME, partial(sandboxes.chosen, runtime, cache), "fix one of the sandboxes, or correct CROSSVER_RUNTIME"
        ),
        Probe("image builder", partial(sandboxes.builder, runtime, cache), "fix one of the sandboxes"),
        Probe("user namespaces", sandboxes.user_namespaces, kernel, _IN_FOLDERS),
        Probe("subuid range", sandboxes.subuid_range, "check /etc/subuid and /etc/subgid", _IN_FOLDERS),
        Probe("overlay", partial(sandboxes.overlay, cache), move, _IN_FOLDERS),
        Probe(rlimits.NAME, partial(rlimits.inherited, runtime, cache), "fix one of the sandboxes"),
        Probe("cache's disk", partial(disk.space, cache), move),
        Probe("atomic rename", partial(disk.rename, cache), move),
        Probe("hard links", partial(disk.links, cache), move, _IN_FOLDERS),
        Probe("chown", partial(disk.ownership, cache), move, _IN_FOLDERS),
        Probe("exec", partial(disk.execution, cache), f"mount it without noexec; {move}", _IN_FOLDERS),
        Probe("locking", partial(disk.locking, cache), f"on Lustre, mount with -o flock; else {move}"),
    ]
