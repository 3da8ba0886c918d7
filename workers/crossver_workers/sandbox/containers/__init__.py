"""Runs each cell in its own podman or docker container.

    crossver
    ├─ cleanup.sh       removes the container, even if crossver has died
    └─ podman start     (or docker start) carries stdin, stdout and stderr
       ┆
       init.sh          PID 1, in the image's own shell
       ├─ watcher.sh    reports the cell's resource use when it is polled
       └─ the spec's command

The engine may run in a virtual machine, so this package reaches a container only through the engine's client.
"""
