"""Exit codes. Users' scripts rely on them."""

from enum import IntEnum


class ExitCode(IntEnum):
    DONE = 0
    FAILED = 1
    WRONG_CALL = 2
    NOT_MEASURED = 3
    OWN_FAILURE = 4
    INTERRUPTED = 130
    BROKEN_PIPE = 141
