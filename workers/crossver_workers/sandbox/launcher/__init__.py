"""The launcher is a small process that starts sandboxes, so that a cell costs neither a new Python nor a fork of one.

    crossver
    └─ launcher         serves all cells, as root of a user namespace over the id range
       └─ keeper        runs one cell at a time as its PID 1, so that everything below dies with it
          └─ bubblewrap
             └─ the spec's command

The launcher has one thread and uses only the standard library. It imports everything at its start: once it has
given up the caller's ids, it may no longer be able to read Python's own files.
"""
