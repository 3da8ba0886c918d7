"""Splits a configuration file into logical lines and settings, by the rules of Slurm's parse_config.c."""

import re
from collections.abc import Iterator

from crossver.domain.sites.model import Line, Setting

RECORDS = ("nodename", "partitionname", "nodeset", "downnodes", "frontendname", "poweraction", "include")
"""In slurm.conf, the rest of a line that starts with one of these keys describes that one thing."""

_BEFORE_COMMENT = re.compile(r"[^#\\]*(?:\\.?[^#\\]*)*")
_SETTING = re.compile(r'\s*(([\w.]+)\s*[-*+/]?=\s*(?:"([^"]*)"|(\S+)))(?=\s|$)', re.ASCII)
_DIRECTIVE = re.compile(r"(?i)\s*((include|required|optional)\s+([^=\s](?:.*\S)?))\s*$")


def without_comment(line: str) -> str:
    """A `#` starts a comment even inside quotes, unless a backslash escapes it."""
    found = _BEFORE_COMMENT.match(line)
    return found[0].rstrip() if found and found[0] != line else line


def parse(file: str, text: str) -> Iterator[Line]:
    pieces: list[str] = []
    for number, physical in enumerate([*text.split("\n"), ""], 1):
        piece = without_comment(physical).rstrip()
        continues = (len(piece) - len(piece.rstrip("\\"))) % 2
        pieces.append(piece[:-1] if continues else piece)
        if not continues:
            first, logical = number - len(pieces) + 1, "".join(pieces)
            pieces = []
            if logical.strip():
                yield Line(file, first, logical, tuple(_settings(file, first, logical)))


def _settings(file: str, number: int, text: str) -> Iterator[Setting]:
    if found := _DIRECTIVE.match(text):
        yield Setting(found[2], found[3], file, number, text, *found.span(1))
        return
    position = 0
    while found := _SETTING.match(text, position):
        value = re.sub(r"\\(.)", r"\1", found[4] or found[3])
        yield Setting(found[2], value, file, number, text, *found.span(1))
        position = found.end()


def written(key: str, value: str) -> str:
    escaped = re.sub(r"([\\#])", r"\\\1", value)
    return f'{key}="{escaped}"' if re.search(r"\s|^$", value) else f"{key}={escaped}"


def items_of(value: str) -> list[str]:
    return [item for item in map(str.strip, value.split(",")) if item]
