"""From the bytes of crossver.toml to values that know their line. No fault echoes a URL: it may be a secret."""

import re
from dataclasses import dataclass
from typing import NoReturn

from crossver.domain.errors import InputError
from crossver.domain.reproducers.header.framing import SplitFile
from crossver.domain.toml.values import Value, parse

MAX_CONFIG_BYTES = 2**20
SECTIONS = ("source", "subject", "schedule", "notify")

_URL = re.compile(r"""(?<=://)[^\s"'][^"']*""")


@dataclass(frozen=True, slots=True)
class _Setting(Value):
    def refuse(self, message: str) -> NoReturn:
        Value.refuse(self, _URL.sub("…", message))

    def refuse_if_misplaced(self) -> None:
        if self.key in SECTIONS and len(self.path) > 1:
            self.refuse(f'"{self.key}" has fallen into the table "{self.path[0]}"; move it above the first table')


def read_document(content: bytes, where: str) -> Value:
    if len(content) > MAX_CONFIG_BYTES:
        raise InputError(f"{where}:1: the file is larger than {MAX_CONFIG_BYTES >> 20} MiB; is it the right one?")
    try:
        text = content.decode().lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{where}:{line}: the file is not UTF-8; save it as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{where}:{line}: a NUL byte, so this is binary or UTF-16; save it as UTF-8 text")
    parts = SplitFile(text, b"", text.removesuffix("\n") + "\n", opening_line=0)
    try:
        document = _Setting(parse(parts, where).raw, (), where, parts)
    except InputError as error:
        # The parser speaks of a reproducer's header, whose TOML is itself inside comments.
        fault = str(error).removeprefix(where).replace("the header", "the file").replace("a second #", "#")
        raise InputError(where + _URL.sub("…", fault)) from None
    document.allow(SECTIONS)
    return document
