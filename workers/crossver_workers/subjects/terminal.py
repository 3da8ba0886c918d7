"""Reads the observation of a script that terminal.pl ran on a pseudo-terminal."""

import re
from dataclasses import replace

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import Observation

_UNSEEN = re.compile(r"\x1b\[\?[\d;]+[hl]|[\0\x04]")
"""A terminal shows nothing for these: switches of its modes, such as bash makes at each prompt, NUL and Ctrl-D."""
_ERASE_TO_END = ("\x1b[K", "\x1b[0K")
_PIECE = re.compile(r"\r|\x1b\[0?K|(?:\x1b\[[\d;]*m)+[^\r\x1b]?|.")
"""A colour is kept with the character after it, because it takes no column."""


def as_shown(observation: Observation) -> Observation:
    """Raises SandboxError if the script got no terminal."""
    if not observation.status.script_ran:
        return observation
    # The script's own errors go to its terminal, so these are crossver's.
    if observation.stderr:
        cause = observation.stderr[:1000].decode(errors="replace").strip()
        raise SandboxError(
            f"the script cannot have a terminal: {cause}; that needs perl with its POSIX module, "
            'so add packages = "perl" to the header, or perl to the source'
        )
    return replace(observation, stdout=shown_text(observation.stdout))


def shown_text(output: bytes) -> bytes:
    """Returns the lines that a terminal is left with. Colours, and escapes that this does not know, stay as text."""
    lines = _UNSEEN.sub("", output.decode(errors="surrogateescape")).split("\n")
    return "\n".join(_overwritten(line.rstrip("\r")) for line in lines).encode(errors="surrogateescape")


def _overwritten(line: str) -> str:
    shown: list[str] = []
    column = 0
    for piece in _PIECE.findall(line):
        if piece == "\r":
            column = 0
        elif piece in _ERASE_TO_END:
            del shown[column:]
        else:
            shown[column : column + 1] = [piece]
            column += 1
    return "".join(shown)
