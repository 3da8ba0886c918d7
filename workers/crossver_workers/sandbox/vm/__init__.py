"""Runs each cell in a virtual machine of its own, which is restored from a snapshot of a booted kernel.

    crossver
    ├─ sh               kills QEMU when crossver ends
    └─ QEMU
       ┆
       init.sh          PID 1 of the guest, in a static BusyBox
       ├─ watcher.awk   reports the cell's resource use when it is polled
       └─ cell.sh       PID 1 of the cell's own namespaces
          └─ the spec's command

The guest has read-only disks and serial ports, and nothing else. A cell's root controls its kernel, so the host bounds
whatever comes through those ports.
"""
