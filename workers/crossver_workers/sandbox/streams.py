"""Splits a stream from a container or a virtual machine into the command's output and the frames that init.sh wrote."""

_LONGEST_FRAME = 4096
"""A pipe keeps a write of this length in one piece."""
_MAX_ENGINE_OUTPUT = 4096


class FramedStream:
    """The command's output lies between the frames `begin` and `end`. Anything else is the engine's."""

    def __init__(self, token: str, cap: int) -> None:
        self.kept = bytearray()
        self.cut = False
        self.ended = False
        self.engine_output = b""
        self._begun = False
        self._mark = f"\x01{token} ".encode()
        self._cap = cap
        self._held = b""

    def begin(self) -> None:
        self._begun = True

    def feed(self, more: bytes) -> list[list[str]]:
        """Returns the words of each frame that is now complete. An empty `more` marks the end of the stream."""
        frames: list[list[str]] = []
        rest = self._held + more
        while (at := rest.find(self._mark)) >= 0:
            self._keep(rest[:at])
            rest = rest[at:]
            frame, whole, _ = rest[:_LONGEST_FRAME].partition(b"\n")
            if not whole and len(rest) < _LONGEST_FRAME:
                self._held = rest
                return frames
            rest = rest[len(frame) + len(whole) :]
            frames.append(words := frame[len(self._mark) :].decode(errors="replace").split(" "))
            self._begun |= words[0] == "begin"
            self.ended |= words[0] == "end"
        at = rest.rfind(self._mark[:1], -len(self._mark))
        self._held = rest[at:] if more and at >= 0 and self._mark.startswith(rest[at:]) else b""
        self._keep(rest[: len(rest) - len(self._held)])
        return frames

    def _keep(self, data: bytes) -> None:
        if self._begun and not self.ended:
            room = self._cap - len(self.kept)
            self.kept += data[:room]
            self.cut |= len(data) > room
        else:
            self.engine_output = (self.engine_output + data)[-_MAX_ENGINE_OUTPUT:]
