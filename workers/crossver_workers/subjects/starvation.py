"""Refuses an observation in which a time limit ran out because the host starved or paused the cell."""

from crossver.domain.errors import StarvedError
from crossver_workers.sandbox.interface import Capture

_LOST_SHARE = 0.25
"""A cell is starved if it lost more than this share of the limit that ran out."""
_LEAST_SECONDS = 0.5
"""On a busy host, merely starting a sandbox may lose nearly this much, even if its script only sleeps."""


def raise_if_starved(capture: Capture, stage: str, limit: int, what: str) -> None:
    """Takes a stage whose limit of seconds ran out, and the words that say so."""
    lost = capture.lost.get(stage, 0)
    if lost > max(_LEAST_SECONDS, _LOST_SHARE * limit):
        raise StarvedError(f"{what} while the host was too busy or paused", lost)
