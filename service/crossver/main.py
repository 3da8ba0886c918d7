"""The `crossver` command."""

import gc
import sys
from contextlib import closing

from crossver.cli.root import invoke
from crossver.logs import log_for_a_command
from crossver.settings import read_settings
from crossver.wiring import Wiring

_FIRST_GC_THRESHOLD = 200_000
"""Imports make about this many objects, and keep them. At Python's 700, collecting takes a fifth of a query's time."""
_LATER_GC_THRESHOLD = 2_000
"""After start-up, collections must be frequent, or garbage piles up in a command that streams or runs for months."""


def postpone_first_collection() -> None:
    def lower_threshold(phase: str, info: object) -> None:
        if phase == "stop":
            gc.callbacks.remove(lower_threshold)
            gc.freeze()  # Later collections need not walk the imported modules again.
            gc.set_threshold(_LATER_GC_THRESHOLD)

    gc.set_threshold(_FIRST_GC_THRESHOLD)
    gc.callbacks.append(lower_threshold)


def main() -> None:
    postpone_first_collection()
    log_for_a_command()
    with closing(Wiring(read_settings())) as wiring:
        if sys.argv[1:2] in (["run"], ["ask"]):
            wiring.prepare_to_measure()
        code = invoke(wiring, sys.argv[1:])
    gc.freeze()  # Otherwise Python would collect once more as it exits.
    sys.exit(code)
