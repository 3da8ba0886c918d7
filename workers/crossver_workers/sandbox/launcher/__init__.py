"""The launcher is a small process that starts sandboxes, so that each cell costs a fork and not a new Python.

    crossver
    └─ launcher         serves all cells, as root of a user namespace over the id range
       └─ keeper        runs one cell as its PID 1, so that everything below dies with it
          └─ bubblewrap
             └─ the spec's command

It has one thread and uses only the standard library. It imports everything at its start: once it has
given up the caller's ids, it may no longer be able to read Python's own files.
"""
