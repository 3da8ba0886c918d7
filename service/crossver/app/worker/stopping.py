"""Keeps a stop of the worker's whole process tree out of the record.

A supervisor may send SIGTERM to a worker and to every process of its cells, one after another. A script can then end
before its worker hears of the signal, and it may even exit 0, if only its child was killed. That says nothing about the
cell. A sandbox that got the signal itself raises StoppedError, and a script that shows signs of it is measured again.
Any other result is held back briefly, in case the worker is about to be stopped.
"""

import signal

from crossver.domain.outcomes.observations import Observation

AFTER_A_FAILURE = 1.0

_LONGEST_AFTER_AN_OUTCOME = 0.25
_SHARE_OF_THE_CELL = 0.25


def shows_sigterm(observation: Observation) -> bool:
    """A shell prints "Terminated" when the signal kills the command that it waits for."""
    return observation.exit_code == 128 + signal.SIGTERM or b"Terminated" in observation.stderr


def hold_seconds(seconds: float) -> float:
    """The hold is a share of the cell's time, so that quick cells stay quick."""
    return min(_LONGEST_AFTER_AN_OUTCOME, _SHARE_OF_THE_CELL * seconds)
