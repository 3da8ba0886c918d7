"""How long a worker holds back what an attempt gave, in case it is about to be stopped.

A supervisor may send SIGTERM to a worker and to every process of its cells, one after another. A script can then end
before its worker hears of the signal, and it may even exit 0, if only its child was killed. Neither that outcome nor
that failure says anything about the cell.
"""

import signal

AFTER_A_FAILURE = 1.0

_LONGEST_AFTER_AN_OUTCOME = 0.25
_SHARE_OF_THE_CELL = 0.25


def hold_seconds(exit_code: int | None, seconds: float) -> float:
    """An outcome that shows no sign of the signal is held briefly, so that quick cells stay quick."""
    if exit_code == 128 + signal.SIGTERM:
        return AFTER_A_FAILURE
    return min(_LONGEST_AFTER_AN_OUTCOME, _SHARE_OF_THE_CELL * seconds)
